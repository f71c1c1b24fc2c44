// A softmax's mask takes its size from each row's own scores, so no score can outgrow it.

#include "host/tools/optimize/rewrites/rewrites.h"
#include "host/tools/optimize/value_bounds.h"

namespace npusim::optimize {
namespace {

// exp(-kGap) is 0 in fp32. The headroom keeps the gap from being rounded away beside large scores.
constexpr double kGap = 104, kHeadroom = 1.125;
// In fp32, a score that is added to a mask up to the first size keeps three decimals. From the
// second size on, it is lost.
constexpr double kKeepsScores = 2e4, kLosesScores = 1e30;

// A mask of one size.
struct RowMask {
  Name places;  // 1 where a score is masked, and otherwise 0.
  double value = 0;
  bool may_fill_a_row = true;
};

bool fills_a_row(const std::vector<double>& places, const Dims& shape) {
  const int64_t width = shape.empty() ? 1 : shape.back();
  for (auto row = places.begin(); row != places.end(); row += width) {
    if (std::count(row, row + width, 1.0) == width) return true;
  }
  return false;
}

// The number that a constant holds throughout.
std::optional<double> uniform_value(Editor& editor, const Name& name) {
  const std::vector<double> values = editor.peek(name);
  if (values.empty() || std::ranges::count(values, values[0]) != std::ssize(values))
    return std::nullopt;
  return values[0];
}

std::optional<double> mask_value(Editor& editor, const Name& name) {
  const std::optional<double> value = uniform_value(editor, name);
  return value && *value <= -kLeastMask ? value : std::nullopt;
}

RowMask chosen_by(Editor& editor, const Name& condition, bool masks_true, double value,
                  DataType dtype) {
  if (editor.is_constant(condition)) {
    std::vector<double> places = editor.numbers(condition);
    for (double& place : places) place = (place != 0) == masks_true ? 1 : 0;
    const Dims& shape = editor.shape(condition);
    return {editor.constant(places, shape, dtype), value, fills_a_row(places, shape)};
  }
  return {editor.emit("Where", {condition, editor.number(masks_true ? 1 : 0, dtype),
                                editor.number(masks_true ? 0 : 1, dtype)}),
          value};
}

std::optional<RowMask> constant_mask(Editor& editor, const Name& name) {
  std::vector<double> places = editor.numbers(name);
  if (places.empty()) return std::nullopt;
  const double value = std::ranges::min(places);
  for (double& place : places) {
    if (value > -kLeastMask || (place != 0 && place != value)) return std::nullopt;
    place = place == 0 ? 0 : 1;
  }
  const Dims& shape = editor.shape(name);
  return RowMask{editor.constant(places, shape, editor.dtype(name)), value,
                 fills_a_row(places, shape)};
}

// For a node that brings a mask's value in, as a product or as a choice between it and 0.
std::optional<RowMask> mask_made_by(Editor& editor, const NodeProto& node) {
  if (!is(node, {"Mul", "Where"})) return std::nullopt;
  const int first = is(node, {"Mul"}) ? 0 : 1;
  for (int side = 0; side < 2; ++side) {
    const std::optional<double> value = mask_value(editor, node.input(first + side));
    if (!value) continue;
    const Name& other = node.input(first + 1 - side);
    if (is(node, {"Mul"})) {
      if (std::isinf(*value) || !is_binary(editor, other)) return std::nullopt;
      return RowMask{other, *value};
    }
    // Where(Cast(x), mask, x) gives x only where that is 0.
    const NodeProto* cast = editor.writer(node.input(0), {"Cast"});
    if (uniform_value(editor, other) == 0 ||
        (side == 0 && cast != nullptr && cast->input(0) == other)) {
      return chosen_by(editor, node.input(0), side == 0, *value, editor.dtype(node.output(0)));
    }
  }
  return std::nullopt;
}

// For a tensor that holds only 0 and one mask's value.
std::optional<RowMask> additive_mask(Editor& editor, Name name) {
  if (editor.is_constant(name)) return constant_mask(editor, name);
  std::vector<const NodeProto*> moves;
  const NodeProto* node = editor.writer(name);
  for (; node != nullptr && has_input(*node, 0) && editor.knows(node->input(0));
       node = editor.writer(name)) {
    if (only_moves_values(*node)) {
      moves.push_back(node);
    } else if (!is(*node, {"Cast"}) || editor.dtype(node->input(0)) != editor.dtype(name)) {
      break;
    }
    name = node->input(0);
  }
  std::optional<RowMask> mask = node != nullptr ? mask_made_by(editor, *node) : std::nullopt;
  if (!mask || moves.empty()) return mask;
  // The moves need all of the axes, which a constant operand may have given the mask.
  const Name& source = is(*node, {"Where"}) ? node->input(0) : mask->places;
  if (!editor.knows(source) || editor.peek_shape(source) != editor.peek_shape(name))
    return std::nullopt;
  for (auto move = moves.rbegin(); move != moves.rend(); ++move) {
    Names inputs((*move)->input().begin(), (*move)->input().end());
    inputs[0] = mask->places;
    *mask = {editor.add_like(**move, inputs).output(0), mask->value};
  }
  return mask;
}

// `replaces` tells that the mask takes a score's place, and is not added to it.
Name masked_scores(Editor& editor, const Name& scores, const RowMask& mask, bool replaces) {
  const DataType dtype = editor.dtype(scores);
  const Dims last = {editor.rank(scores) - 1};
  const auto with = [&](const std::string& op, const Name& x, double number) {
    return editor.emit(op, {x, editor.number(number, dtype)});
  };
  const Name kept = replaces
                        ? editor.emit("Mul", {scores, with("Add", with("Mul", mask.places, -1), 1)})
                        : scores;
  Name reach = editor.emit("Relu", {with("Mul", editor.reduce("ReduceMin", kept, last), -1)});
  if (!replaces)
    reach =
        editor.emit("Add", {reach, editor.emit("Relu", {editor.reduce("ReduceMax", kept, last)})});
  Name depth = with("Add", with("Mul", reach, -kHeadroom), -kGap);
  // Scores can outgrow a small mask in the original, and so they must here.
  if (mask.value > -kLosesScores) depth = editor.clip(depth, mask.value, HUGE_VAL, dtype);
  return editor.emit("Add", {kept, editor.emit("Mul", {mask.places, depth})});
}

}  // namespace

bool tame_mask(Editor& editor, const NodeProto& node) {
  if (!is(node, {"Softmax"}) || editor.is_constant(node.output(0))) return false;
  const int rank = editor.rank(node.input(0));
  const NodeProto* join = editor.writer(node.input(0), {"Add", "Where"});
  if (join == nullptr ||
      from_front(int_of(node, "axis", editor.opset() < 13 ? 1 : -1), rank) != rank - 1) {
    return false;
  }
  const bool chooses = is(*join, {"Where"});
  const int first = chooses ? 1 : 0;
  for (int side = 0; side < 2; ++side) {
    const Name &scores = join->input(first + 1 - side), &other = join->input(first + side);
    if (!editor.knows(scores) || editor.peek_shape(scores) != editor.peek_shape(node.input(0)) ||
        holds_mask(editor, scores)) {
      continue;
    }
    std::optional<RowMask> mask;
    if (!chooses) {
      mask = additive_mask(editor, other);
    } else if (const std::optional<double> value = mask_value(editor, other)) {
      mask = chosen_by(editor, join->input(0), side == 0, *value, editor.dtype(scores));
    }
    if (!mask) continue;
    const bool replaces = chooses || mask->value <= -kLosesScores;
    // A wholly masked row would give NaN, or whatever the rounding leaves of its scores.
    if (mask->may_fill_a_row &&
        (std::isinf(mask->value) || (!replaces && mask->value < -kKeepsScores))) {
      return false;
    }
    const Name tamed = masked_scores(editor, scores, *mask, replaces);
    editor.keep().set_input(0, tamed);
    return true;
  }
  return false;
}

}  // namespace npusim::optimize
