#include "host/compiler/families.h"

#include <algorithm>

namespace npusim {
namespace {

std::vector<FamilyCompiler>& registered_compilers() {
  static std::vector<FamilyCompiler> all;
  return all;
}

const FamilyCompiler& compiler_of(const SocConfig& target) {
  const auto found =
      std::ranges::find(family_compilers(), target.hardware(), &FamilyCompiler::hardware);
  if (found == family_compilers().end())
    throw std::logic_error("no compiler is registered for " + target.name);
  return *found;
}

}  // namespace

const std::vector<FamilyCompiler>& family_compilers() { return registered_compilers(); }
void register_compiler(const FamilyCompiler& family) { registered_compilers().push_back(family); }
const Toolchain& toolchain_of(const SocConfig& target) { return *compiler_of(target).toolchain; }
const Backend& backend_of(const SocConfig& target) { return *compiler_of(target).backend; }

}  // namespace npusim
