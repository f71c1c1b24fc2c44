#include "host/tools/optimize/rewrites/rewrites.h"

namespace npusim::optimize {
namespace {

// A 2-D window with one stride, no dilation and stated pads.
struct PlainWindow {
  Dims kernel, pads;  // The pads are top, left, bottom and right.
  int64_t stride = 1;

  bool padded() const { return pads != Dims(4, 0); }
};

std::optional<PlainWindow> plain_window(const NodeProto& node, const Dims& kernel) {
  const Dims strides = ints_of(node, "strides", {1, 1});
  const std::string padding = text_of(node, "auto_pad", "NOTSET");
  if (kernel.size() != 2 || strides.size() != 2 || strides[0] != strides[1] ||
      ints_of(node, "dilations", {1, 1}) != Dims{1, 1} || node.output_size() != 1 ||
      (padding != "NOTSET" && padding != "VALID")) {
    return std::nullopt;
  }
  return PlainWindow{kernel, ints_of(node, "pads", Dims(4, 0)), strides[0]};
}

NodeProto& with_window(NodeProto& node, const PlainWindow& window) {
  erase_attribute(node, "auto_pad");
  set_ints(node, "kernel_shape", window.kernel);
  set_ints(node, "strides", {window.stride, window.stride});
  set_ints(node, "pads", window.pads);
  return node;
}

// An odd side is padded with zeros, which a factor then makes up for.
bool halve_before_global_pool(Editor& editor, const Name& x) {
  const Dims& shape = editor.shape(x);
  if (shape.size() != 4 || shape[2] < 2 || shape[3] < 2) return false;
  const PlainWindow window{{2, 2}, {0, 0, shape[2] % 2, shape[3] % 2}, 2};
  NodeProto& half = with_window(editor.add("AveragePool", {x}), window);
  set_int(half, "count_include_pad", 1);
  const Name mean = editor.emit("GlobalAveragePool", {half.output(0)});
  if (!window.padded()) return editor.finish(mean);
  const double factor =
      static_cast<double>((shape[2] + window.pads[2]) * (shape[3] + window.pads[3])) /
      static_cast<double>(shape[2] * shape[3]);
  return editor.finish(editor.emit("Mul", {mean, editor.number(factor, editor.dtype(x))}));
}

Name with_unit_height(Editor& editor, const Name& weights) {
  if (!editor.is_constant(weights)) return editor.reshape(weights, {0, 0, 1, -1});
  Dims shape = editor.shape(weights);
  shape.insert(shape.begin() + 2, 1);
  return editor.constant(editor.numbers(weights), shape, editor.dtype(weights));
}

}  // namespace

bool window_to_2d(Editor& editor, const NodeProto& node) {
  const bool convolves = is(node, {"Conv"});
  if (!(convolves || is(node, {"MaxPool", "AveragePool"})) || editor.rank(node.input(0)) != 3 ||
      node.output_size() != 1) {
    return false;
  }
  Names inputs(node.input().begin(), node.input().end());
  inputs[0] = editor.reshape(inputs[0], {0, 0, 1, -1});
  if (convolves) inputs[1] = with_unit_height(editor, inputs[1]);
  NodeProto& flat = editor.add_like(node, inputs);
  for (const char* name : {"kernel_shape", "dilations"}) {
    if (const Dims given = ints_of(node, name); !given.empty()) set_ints(flat, name, {1, given[0]});
  }
  // One row gives one row at any stride, so both can be equal.
  if (const Dims given = ints_of(node, "strides"); !given.empty())
    set_ints(flat, "strides", {given[0], given[0]});
  const Dims pads = ints_of(node, "pads", {0, 0});
  if (attribute(node, "pads") != nullptr) set_ints(flat, "pads", {0, pads[0], 0, pads[1]});
  // A pool's window is square on some accelerators, and rows of padding change no maximum.
  const int64_t width = ints_of(node, "kernel_shape", {1})[0];
  if (is(node, {"MaxPool"}) && plain_window(flat, {1, width}) &&
      int_of(node, "ceil_mode", 0) == 0) {
    with_window(flat, {{width, width},
                       {(width - 1) / 2, pads[0], width / 2, pads[1]},
                       ints_of(node, "strides", {1})[0]});
  }
  return editor.finish(editor.reshape(flat.output(0), {0, 0, -1}));
}

bool pad_depthwise_kernel(Editor& editor, const NodeProto& node) {
  if (!is(node, {"Conv"}) || int_of(node, "group", 1) == 1 || !editor.is_constant(node.input(1)))
    return false;
  const Dims shape = editor.shape(node.input(1));
  std::optional<PlainWindow> window = plain_window(node, {shape.begin() + 2, shape.end()});
  if (!window || shape[1] != 1) return false;
  const int64_t height = shape[2], width = shape[3];
  const int64_t side = std::max<int64_t>(std::max(height, width) | 1, 3);
  if (height == side && width == side) return false;
  const int64_t top = (side - height) / 2, left = (side - width) / 2;
  const std::vector<double> weights = editor.numbers(node.input(1));
  std::vector<double> padded(shape[0] * side * side);
  for (int64_t row = 0; row < shape[0] * height; ++row) {
    std::copy_n(weights.begin() + row * width, width,
                padded.begin() + (row / height * side + top + row % height) * side + left);
  }
  const Dims more = {top, left, side - height - top, side - width - left};
  std::ranges::transform(window->pads, more, window->pads.begin(), std::plus());
  window->kernel = {side, side};
  with_window(editor.keep(), *window)
      .set_input(1,
                 editor.constant(padded, {shape[0], 1, side, side}, editor.dtype(node.input(1))));
  return true;
}

bool split_pool(Editor& editor, const NodeProto& node) {
  Name x = node.input(0);
  if (is(node, {"GlobalAveragePool"})) return halve_before_global_pool(editor, x);
  if (!is(node, {"MaxPool", "AveragePool"})) return false;
  std::optional<PlainWindow> rest = plain_window(node, ints_of(node, "kernel_shape"));
  if (!rest) return false;
  if (is(node, {"AveragePool"}) && !rest->padded() && editor.peek_shape(x)[2] == rest->kernel[0] &&
      editor.peek_shape(x)[3] == rest->kernel[1]) {
    editor.shape(x);  // At another size the window would not be the whole plane.
    return editor.finish(editor.emit("GlobalAveragePool", {x}));
  }
  if (rest->kernel[0] != rest->kernel[1]) return false;
  int64_t side = rest->kernel[0];
  while (side > 3 && side % 2 == 0 && rest->stride % 2 == 0 && !rest->padded() &&
         int_of(node, "ceil_mode", 0) == 0) {
    x = with_window(editor.add(node.op_type(), {x}), {{2, 2}, Dims(4, 0), 2}).output(0);
    side /= 2;
    rest->stride /= 2;
  }
  // Overlapping windows would weigh an average unevenly.
  while (side > 3 && is(node, {"MaxPool"}) && std::ranges::max(rest->pads) <= side / 2) {
    PlainWindow stage{{3, 3}, {}, 1};
    for (int64_t& pad : rest->pads) pad -= stage.pads.emplace_back(std::min<int64_t>(pad, 1));
    x = with_window(editor.add("MaxPool", {x}), stage).output(0);
    side -= 2;
  }
  // A last window that overhangs might now start in the padding, and so be left out.
  if (int_of(node, "ceil_mode", 0) != 0 && std::ranges::max(rest->pads) + rest->stride > side)
    return false;
  rest->kernel = {side, side};
  return x != node.input(0) &&
         editor.finish(with_window(editor.add_like(node, {x}), *rest).output(0));
}

bool pool_as_conv(Editor& editor, const NodeProto& node) {
  if (!is(node, {"AveragePool"}) || int_of(node, "ceil_mode", 0) != 0) return false;
  const std::optional<PlainWindow> window = plain_window(node, ints_of(node, "kernel_shape"));
  if (!window || (window->padded() && int_of(node, "count_include_pad", 0) == 0)) return false;
  const Name& x = node.input(0);
  const Dims shape = {editor.shape(x)[1], 1, window->kernel[0], window->kernel[1]};
  const std::vector<double> weights(product(shape),
                                    1 / static_cast<double>(product(window->kernel)));
  NodeProto& conv = editor.add("Conv", {x, editor.constant(weights, shape, editor.dtype(x))});
  set_int(conv, "group", shape[0]);
  return editor.finish(with_window(conv, *window).output(0));
}

bool mean_as_pool(Editor& editor, const NodeProto& node) {
  const Name& x = node.input(0);
  if (!is(node, {"ReduceMean"}) || !is_float(editor.dtype(x))) return false;
  Dims axes = editor.list(node, "axes", 1).value_or(Dims());
  for (int64_t& axis : axes) axis = from_front(axis, editor.rank(x));
  std::ranges::sort(axes);
  if (axes.empty() || axes.back() - axes.front() + 1 != std::ssize(axes)) return false;
  if (editor.rank(x) == 4 && axes == Dims{2, 3}) {
    const Name mean = editor.emit("GlobalAveragePool", {x});
    return editor.finish(int_of(node, "keepdims", 1) != 0 ? mean : editor.reshape(mean, {0, -1}));
  }
  const Dims& shape = editor.shape(x);
  const int64_t outer = product({shape.begin(), shape.begin() + axes.front()});
  const int64_t inner = product({shape.begin() + axes.back() + 1, shape.end()});
  const int64_t count = product(shape) / (outer * inner);
  Name rows = x;
  if (inner > 1) {
    NodeProto& turned = editor.add("Transpose", {editor.reshape(x, {1, outer, count, inner})});
    set_ints(turned, "perm", {0, 1, 3, 2});
    rows = turned.output(0);
  }
  const int64_t height = axes.size() > 1 ? shape[axes.front()] : 1;
  const Name planes = editor.reshape(rows, {1, outer * inner, height, count / height});
  return editor.finish(
      editor.reshape(editor.emit("GlobalAveragePool", {planes}), editor.shape(node.output(0))));
}

}  // namespace npusim::optimize
