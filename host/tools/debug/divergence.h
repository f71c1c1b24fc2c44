#pragma once

#include "firmware/stream.h"

namespace npusim {

// Runs both streams without timing, and names the first command of `suspect` whose result is not
// that of `good`. Throws Error if either cannot run.
Diagnostic find_divergence(const Stream& suspect, const Stream& good,
                           const std::vector<Tensor>& inputs);

}  // namespace npusim
