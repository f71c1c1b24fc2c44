#pragma once

#include "host/compiler/options.h"
#include "host/graph/graph.h"

namespace npusim::optimize {

// Inputs that the model can take: token ids within their table, masks with some padding at the end
// of each row, and normally distributed floats with this `deviation`.
Sample seeded_inputs(const Graph& graph, uint32_t seed, double deviation = 1);

}  // namespace npusim::optimize
