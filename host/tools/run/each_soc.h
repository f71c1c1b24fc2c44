#pragma once

#include <nlohmann/json.hpp>
#include "host/tools/run/run.h"

namespace npusim {

struct EachSocResult : Outcome {
  std::vector<std::string> names;
  std::vector<Json> reports;  // Each as `npusim run --json` writes it, and with its `status`.
};

// Times the model on each SoC of a list such as "tda4vm,am62a" or "all", in processes of their own.
EachSocResult run_on_each_soc(RunRequest request);

}  // namespace npusim
