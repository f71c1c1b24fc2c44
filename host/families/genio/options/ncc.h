#pragma once

#include "host/compiler/options.h"
#include "host/options/command_line.h"
#include "soc_configs/loader/soc_config.h"

namespace npusim {

// The options of MediaTek's compiler, ncc-tflite.
struct NccOptions {
  std::string arch, edma;
  std::optional<int64_t> level, cores, l1_kibibytes;
  bool relax_fp32 = false, suppress_input = false, suppress_output = false, disallow_bridge = false;

  void declare(const Options& options);
  bool operator==(const NccOptions&) const = default;

  // What to compile for. `board` may be null if --arch was given. Throws InputError.
  SocConfig target(const SocConfig* board) const;
  void apply(CompileOptions& options) const;
  bool lists_only_the_mdla() const;  // --arch has no target for the nodes that an MDLA refuses.
};

// Those that only `compile` has.
struct NccCompileOptions {
  bool arch_only = false, shows_extensions = false;

  bool operator==(const NccCompileOptions&) const = default;
};

std::vector<std::string> arch_names();

}  // namespace npusim
