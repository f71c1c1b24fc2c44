#include "host/tools/optimize/editor.h"

#include <fmt/core.h>

#include <cmath>

#include "host/tools/optimize/tidy.h"
#include "models/datapath/datapath.h"

namespace npusim::optimize {

Editor::Editor(const onnx::ModelProto& model, const Graph& whole,
               const Circumstances& circumstances)
    : model_(model), circumstances_(circumstances), escaping_(escaping_names(model.graph())) {
  for (const NodeProto& node : model.graph().node()) {
    bool from_shape = is(node, {"Shape", "Size", "EyeLike"}) || with_nested(node).size() > 1;
    for (const Name& input : node.input()) {
      readers_.emplace(input, &node);
      from_shape |= from_shapes_.contains(input);
    }
    for (const Name& output : node.output()) {
      if (output.empty()) continue;
      writers_[output] = &node;
      if (from_shape) from_shapes_.insert(output);
    }
    for (const NodeProto* inner : with_nested(node)) {
      taken_.insert(inner->name());
      taken_.insert(inner->output().begin(), inner->output().end());
    }
  }
  for (const onnx::TensorProto* tensor : tensors_of(model)) taken_.insert(tensor->name());
  for (const auto& input : model.graph().input()) taken_.insert(input.name());
  index_values(whole);
}

void Editor::index_values(const Graph& whole) {
  for (const Value& each : whole.values) values_[each.name] = &each;
  // The importer lays functions and bodies out in line, so their names may hide the graph's own.
  for (const onnx::FunctionProto& function : model_.functions()) {
    for (const NodeProto& node : function.node()) {
      for (const Name& output : node.output()) values_.erase(output);
    }
  }
  for (const NodeProto& node : model_.graph().node()) {
    for (const NodeProto* inner : with_nested(node)) {
      if (inner == &node) continue;
      for (const Name& output : inner->output()) values_.erase(output);
    }
  }
}

const NodeProto* Editor::writer(const Name& name) const {
  const auto found = writers_.find(name);
  return found == writers_.end() ? nullptr : found->second;
}

const NodeProto* Editor::writer(const Name& name,
                                std::initializer_list<std::string_view> ops) const {
  const NodeProto* node = writer(name);
  return node != nullptr && is(*node, ops) ? node : nullptr;
}

std::vector<const NodeProto*> Editor::readers(const Name& name) const {
  std::vector<const NodeProto*> nodes;
  for (auto [at, end] = readers_.equal_range(name); at != end; ++at) nodes.push_back(at->second);
  return nodes;
}

bool Editor::knows(const Name& name) const {
  const auto found = values_.find(name);
  return !name.empty() && found != values_.end() && !found->second->extent &&
         found->second->bounds == kAbsent && !found->second->type.quantized();
}

const Dims& Editor::shape(const Name& name) {
  asked_shapes_ |= !is_constant(name) || from_shapes_.contains(name);
  return peek_shape(name);
}

std::vector<double> Editor::peek(const Name& name) const {
  if (!is_constant(name)) return {};
  const Tensor reals = converted(value(name).constant.value(), DataType::fp64);
  return {reals.as<double>(), reals.as<double>() + reals.elements()};
}

std::vector<double> Editor::numbers(const Name& name) {
  asked_shapes_ |= is_constant(name) && from_shapes_.contains(name);
  return peek(name);
}

std::optional<double> Editor::scalar(const Name& name) {
  if (!is_constant(name) || value(name).type.elements() != 1) return std::nullopt;
  return numbers(name)[0];
}

std::optional<Dims> Editor::list(const NodeProto& node, std::string_view name, int input,
                                 const Dims& fallback) {
  if (!has_input(node, input)) return ints_of(node, name, fallback);
  if (!is_constant(node.input(input))) return std::nullopt;
  constexpr double kBeyondAnyExtent = 0x1p62;  // Slices end at INT64_MAX, which no double holds.
  Dims values;
  for (const double each : numbers(node.input(input)))
    values.push_back(static_cast<int64_t>(std::clamp(each, -kBeyondAnyExtent, kBeyondAnyExtent)));
  return values;
}

Name Editor::fresh(const std::string& role) {
  const std::string stem = fmt::format("{}/{}", label_of(*current_), role);
  Name name = stem;
  for (int count = 2; !taken_.insert(name).second; ++count)
    name = fmt::format("{}_{}", stem, count);
  return name;
}

Name Editor::store(const Tensor& tensor) {
  return constants_.emplace_back(tensor_proto(fresh("constant"), tensor)).name();
}

Name Editor::constant(const std::vector<double>& values, const Dims& shape, DataType dtype) {
  const Tensor reals = Tensor::allocate({DataType::fp64, shape});
  std::ranges::copy(values, reals.as<double>());
  return store(converted(reals, dtype));
}

Name Editor::integers(const Dims& values) {
  const Tensor tensor = Tensor::allocate({DataType::int64, {std::ssize(values)}});
  std::ranges::copy(values, tensor.as<int64_t>());
  return store(tensor);
}

NodeProto& Editor::add(const std::string& op, const Names& inputs) {
  NodeProto& node = nodes_.emplace_back();
  node.set_op_type(op);
  node.set_name(fresh(op));
  node.add_output(node.name());
  for (const Name& input : inputs) node.add_input(input);
  return node;
}

NodeProto& Editor::add_like(const NodeProto& node, const Names& inputs) {
  NodeProto& added = add(node.op_type(), inputs);
  *added.mutable_attribute() = node.attribute();
  return added;
}

Name Editor::reshape(const Name& name, const Dims& shape) {
  if (knows(name) && peek_shape(name) == shape) return name;
  return emit("Reshape", {name, integers(shape)});
}

Name Editor::slice(const Name& name, int64_t axis, int64_t begin, int64_t end) {
  if (opset() >= 10)
    return emit("Slice", {name, integers({begin}), integers({end}), integers({axis})});
  NodeProto& node = add("Slice", {name});
  set_ints(node, "starts", {begin});
  set_ints(node, "ends", {end});
  set_ints(node, "axes", {axis});
  return node.output(0);
}

Name Editor::clip(const Name& name, double lowest, double highest, DataType dtype) {
  NodeProto& node = add("Clip", {name});
  if (opset() < 11) {
    if (std::isfinite(lowest)) set_real(node, "min", static_cast<float>(lowest));
    if (std::isfinite(highest)) set_real(node, "max", static_cast<float>(highest));
  } else {
    node.add_input(std::isfinite(lowest) ? number(lowest, dtype) : "");
    if (std::isfinite(highest)) node.add_input(number(highest, dtype));
  }
  return node.output(0);
}

Name Editor::reduce(const std::string& op, const Name& name, const Dims& axes) {
  if (opset() >= (op == "ReduceSum" ? 13 : 18)) return emit(op, {name, integers(axes)});
  NodeProto& node = add(op, {name});
  set_ints(node, "axes", axes);
  return node.output(0);
}

bool Editor::finish(const Name& result, int output) {
  const Name& wanted = current_->output(output);
  if (nodes_.size() == first_own_ || nodes_.back().output(0) != result) {
    add("Identity", {result});
    aliases_.insert(wanted);
  }
  nodes_.back().set_output(0, wanted);
  if (output == 0) nodes_.back().set_name(current_->name());  // Options may name it.
  return true;
}

NodeProto& Editor::keep() { return nodes_.emplace_back(*current_); }

bool Editor::offer(const NodeProto& node, const Rewrite& rewrite) {
  const auto usable = [&](const Name& name) {
    return name.empty() || (knows(name) && value(name).type.elements() > 0) || is_constant(name);
  };
  if (!has_input(node, 0) || node.output_size() == 0 || !knows(node.output(0)) ||
      !std::ranges::all_of(node.input(), usable) || !usable(node.output(0))) {
    return false;
  }
  current_ = &node;
  first_own_ = nodes_.size();
  asked_shapes_ = false;
  if (!rewrite.apply(*this, node)) {
    nodes_.resize(first_own_);
    return false;
  }
  needs_shapes_ |= asked_shapes_;
  return true;
}

std::shared_ptr<onnx::ModelProto> Editor::edited() const {
  auto model = std::make_shared<onnx::ModelProto>(model_);
  onnx::GraphProto& graph = *model->mutable_graph();
  graph.clear_node();
  for (const NodeProto& node : nodes_) *graph.add_node() = node;
  for (const onnx::TensorProto& tensor : constants_) *graph.add_initializer() = tensor;
  drop_unused(graph);
  bypass_aliases(graph, aliases_);
  drop_unused(graph);
  allow_plain_initializers(*model);
  return model;
}

}  // namespace npusim::optimize
