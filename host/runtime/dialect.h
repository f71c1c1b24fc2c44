#pragma once

#include "host/options/provider_options.h"
#include "host/report/json.h"
#include "host/runtime/requests.h"
#include "soc_configs/loader/soc_config.h"

namespace npusim {

// The options that a family's own tools take. All of it may throw InputError.
class Dialect {
 public:
  virtual ~Dialect() = default;

  virtual const Hardware& hardware() const = 0;
  // Its vendor's runtime, which decides a Python session's providers and delegates.
  virtual std::string runtime_name() const { return ""; }
  // Of the keys of --option that are this family's. With none it has all that no other claims.
  virtual std::string provider_prefix() const = 0;
  // For one of its own SoCs. Returns the most calibration samples to use.
  virtual size_t apply(const ModelRequest& model, ProviderOptions& provider, const Graph& graph,
                       const SocConfig& target, CompileOptions& options,
                       Diagnostics& notes) const = 0;
  // The reverse, for the numbers' settings: moves those that it has names for into `file`.
  virtual void spell(CompileOptions& /*options*/, Json& /*file*/) const {}
  // For any other: its tools of which some option was given in vain.
  virtual std::vector<std::string> tools_addressed(const ModelRequest& model,
                                                   const ProviderOptions& provider) const = 0;
  // What its compiler would say of a stream for one of its own. Without a board that is null.
  virtual Diagnostics check(const CompileRequest& request, const SocConfig* board,
                            const Stream& stream, const Report& report) const;

  // Whether the options stand in for a board, and what they have the compiler aim at.
  virtual bool names_target(const ModelRequest& /*model*/) const { return false; }
  virtual std::optional<SocConfig> target(const ModelRequest& /*model*/,
                                          const SocConfig* /*board*/) const {
    return std::nullopt;
  }
};

const std::vector<const Dialect*>& dialects();  // In the order in which they claim keys.

}  // namespace npusim
