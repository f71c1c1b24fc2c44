#pragma once

#include "soc_configs/loader/soc_config.h"
#include "support/diagnostic.h"

namespace npusim {

// The options of MediaTek's runtime, neuronrt, that `run` has no others for.
struct NeuronrtOptions {
  std::string device, stream;

  bool operator==(const NeuronrtOptions&) const = default;
  std::string path_to_run(const std::string& model) const;  // Throws InputError.
};

// The same, for the one that changes the SoC.
struct NeuronrtBoost {
  std::optional<int64_t> boost;

  bool operator==(const NeuronrtBoost&) const = default;
  void set_clock(SocConfig& soc, Diagnostics& notes) const;
};

}  // namespace npusim
