#pragma once

#include "host/options/command_line.h"
#include "host/runtime/requests.h"
#include "soc_configs/loader/soc_config.h"

namespace npusim {

// For a family whose tools have command lines of their own. It is asked whatever the SoC, and all
// of it may throw InputError.
class VendorCommands {
 public:
  virtual ~VendorCommands() = default;
  virtual void translate(std::vector<std::string>& words, Diagnostics& notes) const = 0;
  virtual void declare(const Options& options, ModelRequest& model) const = 0;
  virtual void declare(const Options& options, RunRequest& request) const = 0;
  virtual void declare(const Options& options, CompileRequest& request) const = 0;
  virtual void adjust(const SocRequest& request, SocConfig& soc, Diagnostics& notes) const = 0;
  virtual void settle(RunRequest& request) const = 0;  // Puts npusim's options in place of its own.
  // For options that ask a question, and need no model. Any text is all that there is to say.
  virtual std::optional<std::string> answer(const CompileRequest& request,
                                            Diagnostics& notes) const = 0;
};

const std::vector<const VendorCommands*>& vendor_commands();

}  // namespace npusim
