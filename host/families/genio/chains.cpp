#include "host/families/genio/chains.h"

#include <algorithm>

namespace npusim {
namespace {

constexpr size_t kMaxStages = 6;        // The hardware's eight, less a load and a store.
constexpr int kMaxSecondInputs = 2;     // What the second buffer's load stage brings in.
constexpr int64_t kMaxFusedWindow = 3;  // Larger pools would recompute too many shared rows.

bool starts_chain(const Node& node) {
  const OpKind kind = kind_of(node.op);
  return kind == OpKind::convolution || kind == OpKind::matrix || kind == OpKind::pool ||
         (kind == OpKind::elementwise && node.op != Op::copy);
}

bool pool_fits(const Node& head, const Node& pool) {
  const Dims kernel = pool.attributes.ints("kernel");
  return head.op == Op::conv && head.channels_first == pool.channels_first &&
         std::ranges::max(kernel) <= kMaxFusedWindow &&
         std::ranges::max(pool.ints("pads")) < std::ranges::min(kernel);
}

}  // namespace

size_t chain_length(const Plan& plan, const Uses& uses, size_t first) {
  const Graph& graph = plan.graph;
  const Node& head = graph.nodes[first];
  if (!starts_chain(head) || plan.placements[first].bridge) return 1;
  const Dims& shape = graph.type(head.outputs[0]).shape;

  size_t length = 1;
  int second_inputs = 0;
  int last_reader = 0;  // Of any value inside the chain.
  for (size_t index = first + 1; index < std::min(first + kMaxStages, graph.nodes.size());
       ++index) {
    const Node& node = graph.nodes[index];
    const Placement& placement = plan.placements[index];
    const bool is_pool = kind_of(node.op) == OpKind::pool && pool_fits(head, node);
    const bool follows =
        kind_of(node.op) == OpKind::elementwise && graph.type(node.outputs[0]).shape == shape;
    if (!placement.offloaded() || placement.bridge || !(is_pool || follows)) break;

    bool chained = false;
    for (const ValueId input : node.inputs) {
      if (input == kAbsent) continue;
      const bool inside = uses.producer[input] >= static_cast<int>(first);
      chained = chained || inside;
      if (!inside && !graph.is_constant(input)) ++second_inputs;
    }
    // What passes within a chain never reaches memory, so an output of the model must end one.
    const ValueId passed = graph.nodes[index - 1].outputs[0];
    const std::vector<int>& readers = uses.consumers[passed];
    if (!chained || second_inputs > kMaxSecondInputs || readers.empty() || uses.escapes[passed])
      break;
    last_reader = std::max(last_reader, std::ranges::max(readers));
    if (last_reader <= static_cast<int>(index)) length = index - first + 1;
    if (is_pool) break;
  }
  return length;
}

}  // namespace npusim
