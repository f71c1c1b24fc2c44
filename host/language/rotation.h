#pragma once

// The rotary position embedding, by the rules of transformers.

#include <string>

#include "firmware/ops/attributes.h"

namespace npusim {

class Config;

struct Rotation {
  Reals frequencies;  // Radians per token, for each pair that a head turns.
  double gain = 1;    // Of the sines and cosines.
  // Two rules change the frequencies once the text is longer than `trained_tokens`.
  int64_t trained_tokens = INT64_MAX;
  Reals long_frequencies;     // Of longrope.
  double dynamic_factor = 0;  // Of dynamic.
  std::string unsupported;    // Names a setting for which there are no frequencies.

  Reals frequencies_for(int64_t text_tokens) const;
};

// For the layers of a `kind` of model that have a window, or for the others. Throws InputError.
Rotation read_rotation(const Config& config, const std::string& kind, int64_t head_depth,
                       bool sliding);

}  // namespace npusim
