#include "host/tools/optimize/tidy.h"

#include <algorithm>
#include <map>

namespace npusim::optimize {
namespace {

template <typename List, typename Predicate>
void erase_where(List& list, Predicate unwanted) {
  int kept = 0;
  for (int index = 0; index < list.size(); ++index) {
    if (!unwanted(list.Get(index))) list.SwapElements(kept++, index);
  }
  list.DeleteSubrange(kept, list.size() - kept);
}

std::set<std::string> initializer_names(const onnx::GraphProto& graph) {
  std::set<std::string> names;
  for (const onnx::TensorProto& tensor : graph.initializer()) names.insert(tensor.name());
  return names;
}

}  // namespace

std::set<std::string> escaping_names(const onnx::GraphProto& graph) {
  std::set<std::string> names;
  for (const auto& output : graph.output()) names.insert(output.name());
  for (const NodeProto& outer : graph.node()) {
    for (const NodeProto* node : with_nested(outer)) {
      if (node != &outer) names.insert(node->input().begin(), node->input().end());
      for (const onnx::AttributeProto& given : node->attribute()) {
        for (const auto& output : given.g().output()) names.insert(output.name());
      }
    }
  }
  return names;
}

void bypass_aliases(onnx::GraphProto& graph, const std::set<std::string>& aliases) {
  const std::set<std::string> escaping = escaping_names(graph);
  std::set<std::string> written;
  std::map<std::string, std::string> renamed;
  const auto resolved = [&](std::string name) {
    while (renamed.contains(name)) name = renamed.at(name);
    return name;
  };
  for (NodeProto& node : *graph.mutable_node()) {
    if (is(node, {"Identity"}) && aliases.contains(node.output(0))) {
      const std::string source = resolved(node.input(0)), alias = node.output(0);
      if (!escaping.contains(alias)) {
        renamed[alias] = source;
        node.clear_output();
      } else if (written.contains(source) && !escaping.contains(source)) {
        renamed[source] = alias;
        node.clear_output();
      }
    }
    written.insert(node.output().begin(), node.output().end());
  }
  for (NodeProto& node : *graph.mutable_node()) {
    for (std::string& name : *node.mutable_input()) name = resolved(name);
    for (std::string& name : *node.mutable_output()) name = resolved(name);
  }
}

void drop_unused(onnx::GraphProto& graph) {
  std::set<std::string> needed = escaping_names(graph);
  const auto is_needed = [&](const NodeProto& node) {
    return std::ranges::any_of(node.output(), [&](const std::string& name) {
      return !name.empty() && needed.contains(name);
    });
  };
  for (auto node = graph.node().rbegin(); node != graph.node().rend(); ++node) {
    if (is_needed(*node)) needed.insert(node->input().begin(), node->input().end());
  }
  const std::set<std::string> constants = initializer_names(graph);
  const auto unneeded = [&](const auto& named) { return !needed.contains(named.name()); };
  erase_where(*graph.mutable_node(), std::not_fn(is_needed));
  erase_where(*graph.mutable_initializer(), unneeded);
  erase_where(*graph.mutable_value_info(), unneeded);
  erase_where(*graph.mutable_input(), [&](const onnx::ValueInfoProto& input) {
    return constants.contains(input.name()) && unneeded(input);
  });
}

void allow_plain_initializers(onnx::ModelProto& model) {
  if (model.ir_version() >= 4) return;
  model.set_ir_version(4);
  const std::set<std::string> constants = initializer_names(model.graph());
  erase_where(*model.mutable_graph()->mutable_input(),
              [&](const onnx::ValueInfoProto& input) { return constants.contains(input.name()); });
}

}  // namespace npusim::optimize
