#pragma once

#include <string>

#include "host/graph/graph.h"

namespace npusim {

// The value of one of the facts that operator limits test, such as "kernel" or "depthwise". Any
// other name reads the attribute of that name.
std::string node_fact(const Graph& graph, const Node& node, std::string_view name);
std::vector<std::string> node_fact_names();  // With the attributes'.

// The last axis is at place 1. The vendors give a short shape leading axes of size 1.
int64_t extent_from_end(const Dims& shape, int64_t place);
int64_t count_wide_axes(const Dims& shape);  // Those of a size other than 1.

// A fact's value, as the rules spell it.
namespace fact_words {
inline std::string text(bool value) { return value ? "yes" : "no"; }
inline std::string text(int64_t value) { return std::to_string(value); }
}  // namespace fact_words

}  // namespace npusim
