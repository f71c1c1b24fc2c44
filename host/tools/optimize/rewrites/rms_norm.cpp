#include "host/tools/optimize/rewrites/rewrites.h"

namespace npusim::optimize {
namespace {

// sqrt(mean(x * x) + epsilon)
struct RootMeanSquare {
  Name x, epsilon;
  Dims axes;
};

std::optional<Name> squared_in(Editor& editor, const Name& square) {
  const NodeProto* node = editor.writer(square, {"Pow", "Mul"});
  if (node == nullptr) return std::nullopt;
  const bool squares =
      is(*node, {"Pow"}) ? editor.scalar(node->input(1)) == 2 : node->input(0) == node->input(1);
  return squares && editor.knows(node->input(0)) ? std::optional(node->input(0)) : std::nullopt;
}

std::optional<RootMeanSquare> under_root(Editor& editor, const Name& radicand) {
  const NodeProto* sum = editor.writer(radicand, {"Add"});
  for (int side = 0; sum != nullptr && side < 2; ++side) {
    const NodeProto* mean = editor.writer(sum->input(side), {"ReduceMean"});
    if (mean == nullptr || int_of(*mean, "keepdims", 1) == 0) continue;
    const std::optional<Name> x = squared_in(editor, mean->input(0));
    const std::optional<Dims> axes = editor.list(*mean, "axes", 1);
    if (!x || !axes || axes->empty() || !editor.scalar(sum->input(1 - side))) continue;
    // Layer normalisation becomes one layer, which keeps its sums wide.
    const NodeProto* centred = editor.writer(*x, {"Sub"});
    if (centred != nullptr && editor.writer(centred->input(1), {"ReduceMean"}) != nullptr) continue;
    return RootMeanSquare{*x, sum->input(1 - side), *axes};
  }
  return std::nullopt;
}

Name plain_root(Editor& editor, const RootMeanSquare& rms) {
  const Name mean = editor.reduce("ReduceMean", editor.emit("Mul", {rms.x, rms.x}), rms.axes);
  return editor.emit("Sqrt", {editor.emit("Add", {mean, rms.epsilon})});
}

// Each row is divided by its own peak, since a fixed factor would flush quiet rows to zero.
Name rescaled_root(Editor& editor, const RootMeanSquare& rms) {
  const Name peak = editor.reduce("ReduceMax", editor.emit("Abs", {rms.x}), rms.axes);
  const Name scale = editor.clip(peak, 1, HUGE_VAL, editor.dtype(rms.x));
  const Name x = editor.emit("Div", {rms.x, scale});
  const Name epsilon = editor.emit("Div", {editor.emit("Div", {rms.epsilon, scale}), scale});
  return editor.emit("Mul", {plain_root(editor, {x, epsilon, rms.axes}), scale});
}

bool spell_out_with(Editor& editor, const NodeProto& node, decltype(plain_root) root) {
  if (!is(node, {"RMSNormalization", "SimplifiedLayerNormalization"}) || node.output_size() != 1)
    return false;
  const Name& x = node.input(0);
  if (editor.dtype(x) != DataType::fp32 || editor.dtype(node.input(1)) != DataType::fp32)
    return false;
  RootMeanSquare rms{x, editor.number(real_of(node, "epsilon", 1e-5F), DataType::fp32), {}};
  const int rank = editor.rank(x);
  for (int64_t axis = from_front(int_of(node, "axis", -1), rank); axis < rank; ++axis)
    rms.axes.push_back(axis);
  const Name normal = editor.emit("Div", {x, root(editor, rms)});
  return editor.finish(editor.emit("Mul", {normal, node.input(1)}));
}

}  // namespace

bool rescale_rms_norm(Editor& editor, const NodeProto& node) {
  if (editor.circumstances().integers) return false;
  if (spell_out_with(editor, node, rescaled_root)) return true;
  const std::optional<double> power = is(node, {"Sqrt"})  ? 0.5
                                      : is(node, {"Pow"}) ? editor.scalar(node.input(1))
                                                          : std::nullopt;
  if (!power || std::abs(*power) != 0.5) return false;
  const std::optional<RootMeanSquare> rms = under_root(editor, node.input(0));
  if (!rms) return false;
  const Name root = rescaled_root(editor, *rms);
  return editor.finish(
      *power > 0 ? root : editor.emit("Div", {editor.number(1, editor.dtype(rms->x)), root}));
}

bool spell_out_rms_norm(Editor& editor, const NodeProto& node) {
  return spell_out_with(editor, node, plain_root);
}

}  // namespace npusim::optimize
