#pragma once

// A tensor whose size depends on the data has a count beside it. The nodes that keep the count, and
// that blank the unused places, list the file's node as their origin but are not its arithmetic.

#include "host/graph/graph.h"

namespace npusim {

// Whether the node comes from one that computes real numbers along an axis of such a size.
bool has_reals_of_open_size(const Graph& graph, const Node& node);
// Whether it works out only how much of that axis is in use.
bool keeps_count(const Graph& graph, const Node& node);

}  // namespace npusim
