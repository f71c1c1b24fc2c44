#pragma once

// What the importers of both formats share.

#include <functional>
#include <map>

#include "host/graph/graph_builder.h"
#include "host/import/import.h"

namespace npusim {

// In a file, with its branches and functions laid out in line.
constexpr int64_t kMaxModelNodes = 200'000;
// Of all a file's records, such as nodes, tensors, attributes and names. Each takes far more bytes
// in memory than in the file.
constexpr int64_t kMaxModelRecords = 30 * kMaxModelNodes;
void check_node_count(int64_t nodes);

// Lowers one node of a model file to nodes of the graph.
class NodeImporter : public GraphBuilder {
 public:
  using GraphBuilder::GraphBuilder;

  // Runs `lower`, naming the node in what it throws.
  void named_in_errors(const std::function<void()>& lower) const;

  // It also follows the sizes that depend on the data.
  Values emit_several(Node node, const std::vector<OutputSpec>& results) override;

  WrittenNode::Operand operand(ValueId value) const {
    if (value == kAbsent) return {};
    return {type(value), is_constant(value)};
  }
  const std::optional<Extent>& extent(ValueId value) const { return graph_.values[value].extent; }
  void set_extent(ValueId value, std::optional<Extent> extent) {
    graph_.values[value].extent = extent;
  }
  ValueId bounds(ValueId sizes) const { return graph_.values[sizes].bounds; }
  void set_bounds(ValueId sizes, ValueId bounds) { graph_.values[sizes].bounds = bounds; }
  void release(ValueId constant) {
    graph_.values[constant].constant.reset();
  }                                            // Nothing will read it.
  const Node* writer_of(ValueId value) const;  // Null for a constant or an input.
  // Tells the user something about the node, once for each `code`.
  void note(const char* code, const std::string& what, const std::string& fix);
  Tensor tensor(ValueId value) const;  // Throws Unsupported unless it is a constant.
  // These throw Unsupported unless the value is a constant, which must be a short list.
  Dims ints(ValueId value) const;
  Reals reals(ValueId value) const;
  // How many of first, first + step, ... lie before `end`. Each of the three is one constant
  // number.
  int64_t range_length(ValueId first, ValueId end, ValueId step) const;

 private:
  Tensor list(ValueId value, DataType dtype) const;
};

// An input's shape as the user gave it, or as its file has it, or else as declared. A dynamic
// extent that nothing settles stays -1.
Dims known_input_shape(size_t index, const std::string& name, Dims declared,
                       const ImportOptions& options);
std::string open_shape_text(const std::string& input, const std::string& shape);
// Throws one InputError for all those texts, if there are any.
void reject_open_shapes(const std::vector<std::string>& open);
void check_input_names(const Graph& graph, const ImportOptions& options,
                       std::vector<std::string> dimensions = {});

// Throws one Rejection for them all, if there are any. With the `wiring` in which their indices
// count, it says where to cut the model.
void reject_unknown_operators(const std::vector<Origin>& unknown, const std::string& file,
                              const Wiring* wiring);

}  // namespace npusim
