#include <numeric>

#include "host/tools/optimize/rewrites/rewrites.h"

namespace npusim::optimize {
namespace {

// Four dimensions with a batch of 1, which keep one axis of a shape apart.
struct AroundAxis {
  Dims shape;
  int64_t axis = 0;
};

AroundAxis around_axis(const Dims& shape, int64_t axis) {
  const int64_t outer = product({shape.begin(), shape.begin() + axis});
  const int64_t inner = product({shape.begin() + axis + 1, shape.end()});
  if (inner == 1) return {{1, 1, outer, shape[axis]}, 3};
  return {{1, outer, shape[axis], inner}, 2};
}

// `x` has `shape`, or is a reshape of it. The result is in four dimensions.
Name sliced_in_4d(Editor& editor, const Name& x, const Dims& shape, int64_t axis, int64_t begin,
                  int64_t count) {
  const AroundAxis view = around_axis(shape, axis);
  return editor.slice(editor.reshape(x, view.shape), view.axis, begin, begin + count);
}

bool split_in_4d(Editor& editor, const NodeProto& node) {
  const Dims& shape = editor.shape(node.input(0));
  const int64_t axis = from_front(int_of(node, "axis", 0), std::ssize(shape));
  const AroundAxis view = around_axis(shape, axis);
  const Name whole = editor.reshape(node.input(0), view.shape);
  int64_t begin = 0;
  for (int index = 0; index < node.output_size(); ++index) {
    if (!editor.knows(node.output(index))) return false;
    const Dims& part = editor.shape(node.output(index));
    if (part[axis] == 0) return false;
    editor.finish(editor.reshape(editor.slice(whole, view.axis, begin, begin + part[axis]), part),
                  index);
    begin += part[axis];
  }
  return true;
}

// Neighbouring axes merge where each operand either spans both or repeats along both.
bool merge_elementwise_axes(Editor& editor, const NodeProto& node) {
  const Dims& result = editor.shape(node.output(0));
  const int operands = is(node, {"Clip"}) ? 1 : node.input_size();
  std::vector<Dims> merged(operands);
  std::vector<bool> previous;
  for (int64_t axis = 0; axis < std::ssize(result); ++axis) {
    if (result[axis] == 1) continue;
    std::vector<bool> spans;
    for (int index = 0; index < operands; ++index) {
      const Dims& shape = editor.shape(node.input(index));
      const int64_t own = axis + std::ssize(shape) - std::ssize(result);
      spans.push_back(own >= 0 && shape[own] != 1);
    }
    for (int index = 0; index < operands; ++index) {
      if (spans != previous) merged[index].push_back(1);
      if (spans[index]) merged[index].back() *= result[axis];
    }
    previous = spans;
  }
  if (merged[0].size() >= result.size()) return false;
  Names inputs(node.input().begin(), node.input().end());
  for (int index = 0; index < operands; ++index) {
    Dims& shape = merged[index];
    if (shape.size() < 4) shape.insert(shape.begin(), 4 - shape.size(), 1);
    Name& input = inputs[index];
    // Large integers would not survive the way through doubles.
    input = editor.is_constant(input) && is_float(editor.dtype(input))
                ? editor.constant(editor.numbers(input), product(shape) == 1 ? Dims() : shape,
                                  editor.dtype(input))
                : editor.reshape(input, shape);
  }
  return editor.finish(editor.reshape(editor.add_like(node, inputs).output(0), result));
}

// Axes that stay neighbours merge. If over four remain, they move in several steps.
bool merge_transposed_axes(Editor& editor, const NodeProto& node) {
  const Dims& shape = editor.shape(node.input(0));
  Dims wanted(shape.size());
  std::iota(wanted.rbegin(), wanted.rend(), 0);
  wanted = ints_of(node, "perm", wanted);
  std::erase_if(wanted, [&](int64_t axis) { return shape[axis] == 1; });
  Dims order = wanted;
  std::ranges::sort(order);
  const auto elements = [&](auto first, auto last) {
    return std::accumulate(first, last, int64_t{1},
                           [&](int64_t count, int64_t axis) { return count * shape[axis]; });
  };
  Name x = node.input(0);
  // Each step brings the next run of axes forward, past those that are not yet placed.
  while (order != wanted) {
    const auto [place, next] = std::ranges::mismatch(order, wanted);
    const auto first = std::ranges::find(order, *next);
    const auto last = std::mismatch(first, order.end(), next, wanted.end()).first;
    Dims view = {elements(order.begin(), place), elements(place, first), elements(first, last),
                 elements(last, order.end())};
    const bool moves_last = view[3] == 1;
    if (moves_last) std::rotate(view.begin(), view.begin() + 3, view.end());
    NodeProto& step = editor.add("Transpose", {editor.reshape(x, view)});
    set_ints(step, "perm", moves_last ? Dims{0, 1, 3, 2} : Dims{0, 2, 1, 3});
    x = step.output(0);
    std::rotate(place, first, last);
  }
  return editor.finish(editor.reshape(x, editor.shape(node.output(0))));
}

// Softmax, Concat, and reductions over one axis.
bool merge_around_axis(Editor& editor, const NodeProto& node, int64_t axis) {
  const Dims& first = editor.shape(node.input(0));
  axis = from_front(axis, std::ssize(first));
  const AroundAxis view = around_axis(first, axis);
  if (first.size() == 4 && axis >= 2) return false;
  Names inputs;
  for (int index = 0; index < (is(node, {"Concat"}) ? node.input_size() : 1); ++index) {
    const Name& input = node.input(index);
    inputs.push_back(editor.reshape(input, around_axis(editor.shape(input), axis).shape));
  }
  Name result;
  if (node.op_type().starts_with("Reduce")) {
    result = editor.reduce(node.op_type(), inputs[0], {view.axis});
  } else {
    NodeProto& narrow = editor.add_like(node, inputs);
    set_int(narrow, "axis", view.axis);
    result = narrow.output(0);
  }
  return editor.finish(editor.reshape(result, editor.shape(node.output(0))));
}

}  // namespace

bool gather_to_slice(Editor& editor, const NodeProto& node) {
  if (!is(node, {"Gather"}) || editor.is_constant(node.input(0))) return false;
  const std::vector<double> indices = editor.numbers(node.input(1));
  if (indices.empty()) return false;
  const Dims& shape = editor.shape(node.input(0));
  const int64_t axis = from_front(int_of(node, "axis", 0), std::ssize(shape));
  const int64_t begin = from_front(std::llround(indices[0]), shape[axis]);
  for (int64_t index = 0; index < std::ssize(indices); ++index) {
    if (from_front(std::llround(indices[index]), shape[axis]) != begin + index) return false;
  }
  if (begin < 0 || begin + std::ssize(indices) > shape[axis]) return false;
  const Name part = sliced_in_4d(editor, node.input(0), shape, axis, begin, std::ssize(indices));
  return editor.finish(editor.reshape(part, editor.shape(node.output(0))));
}

bool slice_in_4d(Editor& editor, const NodeProto& node) {
  if (!is(node, {"Slice", "Split"})) return false;
  Name x = node.input(0);
  Dims shape = editor.shape(x);
  const bool fits = shape.size() == 4 && shape[0] == 1;
  if (is(node, {"Split"})) return !fits && split_in_4d(editor, node);
  const std::optional<Dims> starts = editor.list(node, "starts", 1);
  if (!starts) return false;
  Dims leading(starts->size());
  std::iota(leading.begin(), leading.end(), 0);
  const Dims ones(starts->size(), 1);
  const std::optional<Dims> axes = editor.list(node, "axes", 3, leading),
                            steps = editor.list(node, "steps", 4, ones);
  if (!axes || !steps || !editor.list(node, "ends", 2) || (fits && steps == ones)) return false;
  const Dims& result = editor.shape(node.output(0));
  for (size_t index = 0; index < axes->size(); ++index) {
    const int64_t axis = from_front((*axes)[index], std::ssize(shape));
    const int64_t step = (*steps)[index], extent = shape[axis], count = result[axis];
    const int64_t begin = std::clamp<int64_t>(from_front((*starts)[index], extent), 0, extent);
    if (step == 1) {
      if (count != extent) x = sliced_in_4d(editor, x, shape, axis, begin, count);
    } else {
      // Every step-th place is one column of the axis, once that is folded into rows of `step`.
      if (step < 1 || step > extent || count * step != extent) return false;
      Dims folded = shape;
      folded[axis] = step;
      folded.insert(folded.begin() + axis, count);
      x = sliced_in_4d(editor, x, folded, axis + 1, begin, 1);
    }
    shape[axis] = count;
  }
  return editor.finish(editor.reshape(x, result));
}

bool reduce_rank(Editor& editor, const NodeProto& node) {
  if (is(node, {"Concat"})) return merge_around_axis(editor, node, int_of(node, "axis", 0));
  if (is(node, {"Softmax"})) {
    // Before opset 13 it runs over all axes from the given one on.
    const int rank = editor.rank(node.input(0));
    const int64_t axis = from_front(int_of(node, "axis", editor.opset() < 13 ? 1 : -1), rank);
    return (editor.opset() >= 13 || axis == rank - 1) && merge_around_axis(editor, node, axis);
  }
  if (std::max(editor.rank(node.input(0)), editor.rank(node.output(0))) <= 4) return false;
  if (is(node, {"ReduceMean", "ReduceSum", "ReduceMax", "ReduceMin"})) {
    const Dims axes = editor.list(node, "axes", 1).value_or(Dims());
    return axes.size() == 1 && merge_around_axis(editor, node, axes[0]);
  }
  if (is(node, {"Transpose"})) return merge_transposed_axes(editor, node);
  return is(node, {"Add", "Sub",  "Mul",     "Div",         "Pow",       "Min",  "Max",
                   "Abs", "Neg",  "Sqrt",    "Exp",         "Log",       "Relu", "LeakyRelu",
                   "Elu", "Clip", "Sigmoid", "HardSigmoid", "HardSwish", "Tanh", "Gelu"}) &&
         merge_elementwise_axes(editor, node);
}

bool reduce_along_height(Editor& editor, const NodeProto& node) {
  if (!is(node, {"ReduceMin", "ReduceMax"}) || int_of(node, "keepdims", 1) == 0) return false;
  const int rank = editor.rank(node.input(0));
  const Dims axes = editor.list(node, "axes", 1).value_or(Dims());
  if (rank < 2 || axes.size() != 1 || from_front(axes[0], rank) != rank - 1) return false;
  Dims order(rank);
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[rank - 2], order[rank - 1]);
  const auto turned = [&](const Name& x) {
    NodeProto& turn = editor.add("Transpose", {x});
    set_ints(turn, "perm", order);
    return turn.output(0);
  };
  return editor.finish(turned(editor.reduce(node.op_type(), turned(node.input(0)), {rank - 2})));
}

}  // namespace npusim::optimize
