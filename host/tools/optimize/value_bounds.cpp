#include "host/tools/optimize/value_bounds.h"

#include <algorithm>
#include <cmath>

#include "support/text.h"

namespace npusim::optimize {
namespace {

struct Bounds {
  double lowest = -HUGE_VAL, highest = HUGE_VAL;
  bool whole = false;  // All values are integers.

  bool binary() const { return whole && lowest >= 0 && highest <= 1; }
};

constexpr Bounds kBinary{0, 1, true}, kNotNegative{0};

class BoundsFinder {
 public:
  explicit BoundsFinder(const Editor& editor) : editor_(editor) {}

  Bounds of(const Name& name) {
    constexpr int kDeepest = 32;
    if (const auto known = known_.find(name); known != known_.end()) return known->second;
    if (!editor_.knows(name) || depth_ == kDeepest) return {};
    ++depth_;
    const Bounds found = derive(name);
    --depth_;
    return known_[name] = found;
  }

 private:
  Bounds derive(const Name& name) {
    if (editor_.is_constant(name)) {
      Bounds found{HUGE_VAL, -HUGE_VAL, true};
      for (const double value : editor_.peek(name)) {
        if (std::isnan(value)) return {};
        found = {std::min(found.lowest, value), std::max(found.highest, value),
                 found.whole && value == std::floor(value)};
      }
      return found;
    }
    if (editor_.dtype(name) == DataType::boolean) return kBinary;
    if (const NodeProto* node = editor_.writer(name)) return of_result(*node);
    const bool is_mask = lower_case(name).find("mask") != std::string::npos;
    return is_mask && !is_float(editor_.dtype(name)) ? kBinary : Bounds();
  }

  Bounds of_result(const NodeProto& node) {
    if (is(node, {"Abs", "Relu", "Exp", "Sigmoid", "Softplus", "Softmax", "ReduceL1", "ReduceL2",
                  "ReduceSumSquare"}) ||
        (is(node, {"Mul"}) && node.input(0) == node.input(1) && !of(node.input(0)).binary()) ||
        (is(node, {"Pow"}) && editor_.peek(node.input(1)) == std::vector{2.0})) {
      return kNotNegative;
    }
    if (!has_input(node, 0)) return {};
    const Bounds a = of(node.input(0));
    if (only_moves_values(node)) return a;
    if (is(node, {"Cast", "CastLike"})) return a.binary() ? a : Bounds();
    if (is(node, {"ReduceMean", "ReduceMax", "ReduceMin"})) return {a.lowest, a.highest};
    if (is(node, {"ReduceSum", "CumSum"})) return a.lowest >= 0 ? kNotNegative : Bounds();
    if (is(node, {"Sqrt"})) return a.lowest >= 0 ? Bounds{std::sqrt(a.lowest)} : Bounds();
    if (is(node, {"Clip"})) {
      const double floor =
          has_input(node, 1) ? of(node.input(1)).lowest : real_of(node, "min", -HUGE_VALF);
      const double ceiling =
          has_input(node, 2) ? of(node.input(2)).lowest : real_of(node, "max", HUGE_VALF);
      return {std::min(std::max(a.lowest, floor), ceiling)};
    }
    if (!is(node, {"Add", "Sub", "Mul", "Max"}) || node.input_size() != 2) return {};
    const Bounds b = of(node.input(1));
    const bool whole = a.whole && b.whole;
    if (is(node, {"Add"})) return {a.lowest + b.lowest, a.highest + b.highest, whole};
    if (is(node, {"Sub"})) return {a.lowest - b.highest, a.highest - b.lowest, whole};
    if (is(node, {"Max"}))
      return {std::max(a.lowest, b.lowest), std::max(a.highest, b.highest), whole};
    if (a.binary() && b.binary()) return kBinary;
    return a.lowest >= 0 && b.lowest >= 0 ? kNotNegative : Bounds();
  }

  const Editor& editor_;
  std::map<Name, Bounds> known_;
  int depth_ = 0;
};

bool may_be_zero(const Editor& editor, const Name& name) {
  if (editor.is_constant(name)) return std::ranges::count(editor.peek(name), 0.0) > 0;
  const Bounds bounds = BoundsFinder(editor).of(name);
  return !(bounds.lowest > 0 || bounds.highest < 0);
}

}  // namespace

bool only_moves_values(const NodeProto& node) {
  return is(node, {"Identity", "Reshape", "Flatten", "Squeeze", "Unsqueeze", "Expand", "Tile",
                   "Slice", "Gather", "Transpose"}) ||
         (is(node, {"Resize"}) && text_of(node, "mode", "nearest") == "nearest" &&
          text_of(node, "coordinate_transformation_mode") != "tf_crop_and_resize");
}

bool is_binary(const Editor& editor, const Name& name) {
  return BoundsFinder(editor).of(name).binary();
}

bool may_be_undefined(const Editor& editor, const NodeProto& node) {
  const auto bounds = [&](int input) { return BoundsFinder(editor).of(node.input(input)); };
  if (is(node, {"Div", "Mod"})) return may_be_zero(editor, node.input(1));
  if (is(node, {"Reciprocal"})) return may_be_zero(editor, node.input(0));
  if (is(node, {"Sqrt"})) return !(bounds(0).lowest >= 0);
  if (is(node, {"Log"})) return !(bounds(0).lowest > 0);
  if (is(node, {"Pow"})) {
    const Bounds base = bounds(0), exponent = bounds(1);
    return !(base.lowest > 0 || (exponent.lowest >= 0 && (exponent.whole || base.lowest >= 0)));
  }
  // Of bodies, functions and other domains nothing is known. Exponentials overflow early.
  return is(node, {"Acos", "Asin", "Acosh", "Atanh", "Exp", "Sinh", "Cosh", "LpNormalization",
                   "ReduceLogSum", "ReduceLogSumExp"}) ||
         !is(node, {node.op_type()}) || with_nested(node).size() > 1;
}

}  // namespace npusim::optimize
