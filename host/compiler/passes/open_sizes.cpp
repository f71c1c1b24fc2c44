#include "host/compiler/passes/open_sizes.h"

#include <algorithm>

namespace npusim {
namespace {

bool holds_reals(const TensorType& type) {
  return type.dtype == DataType::fp16 || type.dtype == DataType::fp32 || type.quantized();
}

}  // namespace

bool has_reals_of_open_size(const Graph& graph, const Node& node) {
  if (node.origins.empty() || !node.origins[0].written) return false;
  const Origin& origin = node.origins[0];
  const auto starts_real = [](const std::vector<WrittenNode::Operand>& operands) {
    return !operands.empty() && holds_reals(operands[0].type);
  };
  if (!starts_real(origin.written->inputs) || !starts_real(origin.written->outputs)) return false;
  const auto is_open = [&](ValueId value) {
    return value != kAbsent && graph.values[value].extent.has_value();
  };
  return std::ranges::any_of(graph.nodes, [&](const Node& other) {
    return !other.origins.empty() && other.origins[0].index == origin.index &&
           std::ranges::any_of(other.inputs, is_open);
  });
}

bool keeps_count(const Graph& graph, const Node& node) {
  return !holds_reals(graph.type(node.outputs[0])) && has_reals_of_open_size(graph, node);
}

}  // namespace npusim
