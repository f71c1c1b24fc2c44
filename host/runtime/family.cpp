#include "host/runtime/family.h"

#include "host/compiler/families.h"

namespace npusim {
namespace {

struct VendorTools {
  std::vector<const Dialect*> dialects;
  std::vector<const VendorFiles*> files;
  std::vector<const VendorCommands*> commands;
};

VendorTools& vendor_tools() {
  static VendorTools registered;
  return registered;
}

}  // namespace

void register_family(const Family& family) {
  register_hardware(family.hardware);
  register_engines(family.hardware, family.add_engines);
  register_compiler({&family.hardware, &family.toolchain, &family.backend});
  auto& [dialects, files, commands] = vendor_tools();
  // One that has no prefix takes whatever keys are left, and so comes last.
  if (const Dialect* dialect = family.dialect)
    dialects.insert(dialect->provider_prefix().empty() ? dialects.end() : dialects.begin(),
                    dialect);
  if (family.files != nullptr) files.push_back(family.files);
  if (family.commands != nullptr) commands.push_back(family.commands);
}

const std::vector<const Dialect*>& dialects() { return vendor_tools().dialects; }
const std::vector<const VendorFiles*>& vendor_files() { return vendor_tools().files; }
const std::vector<const VendorCommands*>& vendor_commands() { return vendor_tools().commands; }

}  // namespace npusim
