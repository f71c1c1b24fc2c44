#include <numbers>

#include "host/tools/optimize/rewrites/rewrites.h"

namespace npusim::optimize {
namespace {

constexpr double kGeluCubic = 0.044715;

// Arithmetic with numbers of one type.
struct Terms {
  Editor& editor;
  DataType dtype;

  Name times(const Name& x, double factor) const {
    return factor == 1 ? x : editor.emit("Mul", {x, editor.number(factor, dtype)});
  }
  Name plus(const Name& x, double term) const {
    return editor.emit("Add", {x, editor.number(term, dtype)});
  }
  Name with_alpha(const std::string& op, const Name& x, float alpha) const {
    NodeProto& node = editor.add(op, {x});
    set_real(node, "alpha", alpha);
    return node.output(0);
  }
};

// In the order in which PyTorch writes it, which is the one that vendors' compilers look for.
Name spelled_gelu(Editor& editor, const Name& x, bool around_tanh) {
  const Terms terms{editor, editor.dtype(x)};
  Name gate;
  if (around_tanh) {
    const Name cube = editor.emit("Mul", {x, editor.emit("Mul", {x, x})});
    const Name cubic = editor.emit("Add", {x, terms.times(cube, kGeluCubic)});
    gate =
        editor.emit("Tanh", {terms.times(cubic, std::numbers::sqrt2 * std::numbers::inv_sqrtpi)});
  } else {
    gate = editor.emit("Erf",
                       {editor.emit("Div", {x, editor.number(std::numbers::sqrt2, terms.dtype)})});
  }
  return terms.times(editor.emit("Mul", {x, terms.plus(gate, 1)}), 0.5);
}

bool is_around_tanh(const NodeProto& gelu) { return text_of(gelu, "approximate") == "tanh"; }

}  // namespace

bool fold_bound(Editor& editor, const NodeProto& node) {
  if (!is(node, {"Min", "Max"}) || !is_float(editor.dtype(node.output(0)))) return false;
  for (int side = 0; node.input_size() == 2 && side < 2; ++side) {
    const Name& x = node.input(side);
    const std::optional<double> bound = editor.scalar(node.input(1 - side));
    if (!bound || !std::isfinite(*bound) || editor.rank(x) != editor.rank(node.output(0))) continue;
    if (is(node, {"Min"})) return editor.finish(editor.clip(x, -HUGE_VAL, *bound, editor.dtype(x)));
    return editor.finish(*bound == 0 ? editor.emit("Relu", {x})
                                     : editor.clip(x, *bound, HUGE_VAL, editor.dtype(x)));
  }
  return false;
}

// x * Tanh(Softplus(x)) is Mish. An older opset lacks it, so there the gate is written around
// s = Sigmoid(-x), as (1 - s * s) / (1 + s * s).
bool fold_mish(Editor& editor, const NodeProto& node) {
  if (!is(node, {"Mul"})) return false;
  for (int side = 0; side < 2; ++side) {
    const Name& x = node.input(side);
    const NodeProto* gate = editor.writer(node.input(1 - side), {"Tanh"});
    const NodeProto* soft = gate != nullptr ? editor.writer(gate->input(0), {"Softplus"}) : nullptr;
    if (soft == nullptr || soft->input(0) != x) continue;
    if (editor.opset() >= 18) return editor.finish(editor.emit("Mish", {x}));
    const Terms terms{editor, editor.dtype(x)};
    const Name s = editor.emit("Sigmoid", {terms.times(x, -1)});
    const Name square = editor.emit("Mul", {s, s});
    const Name ratio =
        editor.emit("Div", {terms.plus(terms.times(square, -1), 1), terms.plus(square, 1)});
    return editor.finish(editor.emit("Mul", {x, ratio}));
  }
  return false;
}

bool spell_out_activation(Editor& editor, const NodeProto& node) {
  const Name& x = node.input(0);
  const Terms terms{editor, editor.dtype(x)};
  if (is(node, {"Gelu"})) return editor.finish(spelled_gelu(editor, x, is_around_tanh(node)));
  if (is(node, {"HardSwish"}))
    return editor.finish(editor.emit("Mul", {x, terms.with_alpha("HardSigmoid", x, 1.0F / 6)}));
  if (is(node, {"Swish"})) {
    const Name gate = editor.emit("Sigmoid", {terms.times(x, real_of(node, "alpha", 1))});
    return editor.finish(editor.emit("Mul", {x, gate}));
  }
  if (is(node, {"Selu"})) {
    const Name elu = terms.with_alpha("Elu", x, real_of(node, "alpha", 1.67326319F));
    return editor.finish(terms.times(elu, real_of(node, "gamma", 1.05070102F)));
  }
  if (is(node, {"Celu"}) && real_of(node, "alpha", 1) > 0) {
    const double alpha = real_of(node, "alpha", 1);
    return editor.finish(terms.times(editor.emit("Elu", {terms.times(x, 1 / alpha)}), alpha));
  }
  if (is(node, {"Softsign"}))
    return editor.finish(editor.emit("Div", {x, terms.plus(editor.emit("Abs", {x}), 1)}));
  if (is(node, {"Softplus"})) {
    // Exp sees nothing positive, so it cannot overflow.
    const Name decay = editor.emit("Exp", {terms.times(editor.emit("Abs", {x}), -1)});
    const Name bend = editor.emit("Log", {terms.plus(decay, 1)});
    return editor.finish(editor.emit("Add", {editor.emit("Relu", {x}), bend}));
  }
  return false;
}

bool spell_out_arithmetic(Editor& editor, const NodeProto& node) {
  const Name& x = node.input(0);
  const Terms terms{editor, editor.dtype(x)};
  if (!is_float(terms.dtype)) return false;
  if (is(node, {"Neg"})) return editor.finish(terms.times(x, -1));
  if (is(node, {"Sub"}))
    return editor.finish(editor.emit("Add", {x, terms.times(node.input(1), -1)}));
  return is(node, {"Pow"}) && editor.scalar(node.input(1)) == 2 &&
         editor.rank(x) == editor.rank(node.output(0)) && editor.finish(editor.emit("Mul", {x, x}));
}

bool swap_gelu(Editor& editor, const NodeProto& node) {
  const Name& x = node.input(0);
  if (is(node, {"Gelu"})) return editor.finish(spelled_gelu(editor, x, !is_around_tanh(node)));
  if (!is(node, {"Erf"})) return false;
  // GELU's own approximation, in terms of x / sqrt(2).
  const Terms terms{editor, editor.dtype(x)};
  const Name cube = editor.emit("Mul", {x, editor.emit("Mul", {x, x})});
  const Name cubic = editor.emit("Add", {x, terms.times(cube, 2 * kGeluCubic)});
  return editor.finish(editor.emit("Tanh", {terms.times(cubic, 2 * std::numbers::inv_sqrtpi)}));
}

}  // namespace npusim::optimize
