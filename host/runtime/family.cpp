#include "host/runtime/family.h"

#include <utility>

namespace npusim {
namespace {

struct VendorTools {
  std::vector<const Dialect*> dialects;
  std::vector<const VendorFiles*> files;
  std::vector<const VendorCommands*> commands;
};

VendorTools& vendor_tools() {
  static VendorTools registered;
  static bool filled = false;
  if (!std::exchange(filled, true)) register_built_in_vendor_tools();
  return registered;
}

}  // namespace

void register_family(const Family& family) {
  register_hardware(family.hardware);
  register_engines(family.hardware, family.add_engines);
  register_compiler({&family.hardware, &family.toolchain, &family.backend});
  register_vendor_tools(family.dialect, family.files, family.commands);
}

void register_vendor_tools(const Dialect* dialect, const VendorFiles* files,
                           const VendorCommands* commands) {
  VendorTools& tools = vendor_tools();
  // One that has no prefix takes whatever keys are left, and so comes last.
  if (dialect != nullptr) {
    tools.dialects.insert(
        dialect->provider_prefix().empty() ? tools.dialects.end() : tools.dialects.begin(),
        dialect);
  }
  if (files != nullptr) tools.files.push_back(files);
  if (commands != nullptr) tools.commands.push_back(commands);
}

const std::vector<const Dialect*>& dialects() { return vendor_tools().dialects; }
const std::vector<const VendorFiles*>& vendor_files() { return vendor_tools().files; }
const std::vector<const VendorCommands*>& vendor_commands() { return vendor_tools().commands; }

}  // namespace npusim
