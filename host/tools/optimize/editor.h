#pragma once

#include <deque>

#include "host/tools/optimize/protos.h"
#include "host/tools/optimize/rewrite.h"

namespace npusim::optimize {

using Name = std::string;  // Of a tensor.
using Names = std::vector<Name>;

// What a rewrite sees of a model, and how it builds a node's replacement. Questions are about the
// model as it was before any replacement.
class Editor {
 public:
  Editor(const onnx::ModelProto& model, const Graph& whole, const Circumstances& circumstances);

  const Circumstances& circumstances() const { return circumstances_; }
  int64_t opset() const { return opset_of(model_); }

  // Null unless one of `ops` writes it.
  const NodeProto* writer(const Name& name, std::initializer_list<std::string_view> ops) const;
  const NodeProto* writer(const Name& name) const;
  std::vector<const NodeProto*> readers(const Name& name) const;
  bool escapes(const Name& name) const { return escaping_.contains(name); }  // Or a body reads it.

  bool knows(const Name& name) const;  // Its type and its static shape.
  DataType dtype(const Name& name) const { return value(name).type.dtype; }
  int rank(const Name& name) const { return value(name).type.rank(); }
  bool is_constant(const Name& name) const { return knows(name) && value(name).constant; }
  // A replacement that has asked these may hold only for the present input shapes.
  const Dims& shape(const Name& name);
  std::vector<double> numbers(const Name& name);  // Empty unless it is constant.
  std::optional<double> scalar(const Name& name);
  // An attribute in older opsets, and an input in newer ones. Nothing if it varies.
  std::optional<Dims> list(const NodeProto& node, std::string_view name, int input,
                           const Dims& fallback = {});
  // For questions whose answer is the same at all input shapes, though it is computed from them.
  std::vector<double> peek(const Name& name) const;
  const Dims& peek_shape(const Name& name) const { return value(name).type.shape; }

  Name constant(const std::vector<double>& values, const Dims& shape, DataType dtype);
  Name number(double value, DataType dtype) { return constant({value}, {}, dtype); }
  Name integers(const Dims& values);
  NodeProto& add(const std::string& op, const Names& inputs);
  NodeProto& add_like(const NodeProto& node, const Names& inputs);  // With its attributes.
  Name emit(const std::string& op, const Names& inputs) { return add(op, inputs).output(0); }
  Name reshape(const Name& name, const Dims& shape);
  Name slice(const Name& name, int64_t axis, int64_t begin, int64_t end);
  Name clip(const Name& name, double lowest, double highest, DataType dtype);
  Name reduce(const std::string& op, const Name& name, const Dims& axes);  // Keeps the axes.
  // Makes `result` an output of the node that is being replaced. Always true.
  bool finish(const Name& result, int output = 0);
  NodeProto& keep();  // The node itself as its replacement, to be changed.

  // These drive it: every node is offered or passed, in order.
  bool offer(const NodeProto& node, const Rewrite& rewrite);
  void pass(const NodeProto& node) { nodes_.push_back(node); }
  bool needs_shapes() const { return needs_shapes_; }
  std::shared_ptr<onnx::ModelProto> edited() const;

 private:
  const Value& value(const Name& name) const { return *values_.at(name); }
  void index_values(const Graph& whole);
  Name fresh(const std::string& role);
  Name store(const Tensor& tensor);

  const onnx::ModelProto& model_;
  const Circumstances& circumstances_;
  std::map<Name, const Value*> values_;
  std::map<Name, const NodeProto*> writers_;
  std::multimap<Name, const NodeProto*> readers_;
  std::set<Name> escaping_, from_shapes_, taken_;

  const NodeProto* current_ = nullptr;
  size_t first_own_ = 0;  // In `nodes_`, of the replacement that is being built.
  bool asked_shapes_ = false, needs_shapes_ = false;
  std::deque<NodeProto> nodes_;
  std::vector<onnx::TensorProto> constants_;
  std::set<Name> aliases_;  // Outputs of the Identity nodes that stand for dropped nodes.
};

}  // namespace npusim::optimize
