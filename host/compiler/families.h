#pragma once

// The compiler's part of the registry of families.

#include "host/compiler/backend.h"
#include "host/compiler/toolchain.h"

namespace npusim {

struct FamilyCompiler {
  const Hardware* hardware;
  const Toolchain* toolchain;
  const Backend* backend;
};

const std::vector<FamilyCompiler>& family_compilers();
void register_compiler(const FamilyCompiler& family);

const Toolchain& toolchain_of(const SocConfig& target);
const Backend& backend_of(const SocConfig& target);

}  // namespace npusim
