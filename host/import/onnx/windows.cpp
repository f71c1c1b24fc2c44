#include "host/import/onnx/windows.h"

#include <algorithm>

#include "host/import/lowerings.h"
#include "support/arithmetic.h"

namespace npusim::onnx_import {
namespace {

// Ceil mode adds a last, partial window, unless that would start past the input.
int64_t ceil_mode_padding(const WindowAxis& axis, int64_t extent) {
  const int64_t room = axis.padded(extent) - axis.reach();
  if (room <= -axis.stride) return 0;  // Even rounded up, there is no window.
  const int64_t last_start = round_up(std::max<int64_t>(room, 0), axis.stride);
  return last_start < axis.pad_begin + extent ? last_start - room : 0;
}

// What a transposed convolution crops, which is negative where it extends its output.
void set_transposed_pads(const GivenAttributes& given, const Dims& shape,
                         std::vector<WindowAxis>& window) {
  const size_t axes = window.size();
  const Dims extra = given.bounded_ints("output_padding", axes, 0, 0);
  Dims wanted = given.ints("output_shape");
  if (!wanted.empty())
    wanted = given.bounded_ints("output_shape", wanted.size() == axes + 2 ? axes + 2 : axes, 0);
  const std::string_view automatic = given.word("auto_pad", "NOTSET");
  for (size_t i = 0; i < axes; ++i) {
    WindowAxis& axis = window[i];
    axis.pad_end -= extra[i];
    if (wanted.empty() && !automatic.starts_with("SAME")) continue;
    const int64_t spread = (shape[2 + i] - 1) * axis.stride + axis.reach();
    const int64_t size =
        wanted.empty() ? shape[2 + i] * axis.stride : wanted[wanted.size() + i - axes];
    const int64_t total = std::max<int64_t>(spread + extra[i] - size, 0);
    axis.pad_begin = automatic == "SAME_UPPER" ? total / 2 : total - total / 2;
    axis.pad_end = spread - size - axis.pad_begin;
  }
}

Dims pads_of(const WindowAxis& rows, const WindowAxis& columns) {
  return {rows.pad_begin, columns.pad_begin, rows.pad_end, columns.pad_end};
}

// The window's axes `row` and `row` + 1.
Attributes with_window(const OperatorImporter& node, Op op, Attributes settings,
                       const WindowAxes& window, size_t row) {
  const WindowAxis &rows = window.axes[row], &columns = window.axes[row + 1];
  const bool counts_all = settings.has("counted_pads");
  settings.set("strides", Dims{rows.stride, columns.stride})
      .set("dilations", Dims{rows.dilation, columns.dilation})
      .set("pads", pads_of(rows, columns));
  if (counts_all) {
    settings.set("counted_pads", pads_of(rows, columns));
  } else if (op == Op::avg_pool && node.attributes.flag("count_include_pad")) {
    settings.set("counted_pads", pads_of(window.declared[row], window.declared[row + 1]));
  }
  if (!has_weights(op)) settings.set("kernel", Dims{rows.kernel, columns.kernel});
  return settings;
}

void prepend_unit_axis(WindowAxes& window) {
  window.axes.emplace(window.axes.begin());
  window.declared.emplace(window.declared.begin());
}

// A maximum or a mean over a box is one over its planes, and then one across them.
ValueId pool_volume(OperatorImporter& node, Op op, ValueId input, WindowAxes window,
                    const Attributes& settings, const OutputSpec& result) {
  for (size_t i = 0; op == Op::avg_pool && i < window.axes.size(); ++i) {
    // ONNX's own case and onnxruntime divide such a window by different counts.
    if (window.axes[i].dilation > 1 && window.axes[i].pad_end > window.declared[i].pad_end &&
        node.attributes.flag("count_include_pad"))
      unsupported("count_include_pad for a dilated 3-D window that ceil_mode adds");
  }
  const Dims shape = node.shape(input);
  const ValueId planes =
      node.emit(op, {node.reshape(input, {shape[0], shape[1] * shape[2], shape[3], shape[4]})},
                with_window(node, op, settings, window, 1));
  const int64_t height = node.shape(planes)[2], width = node.shape(planes)[3];
  window.axes[1] = window.declared[1] = {};
  const ValueId boxes =
      node.emit(op, {node.reshape(planes, {shape[0], shape[1], shape[2], height * width})},
                with_window(node, op, settings, window, 0), result);
  return node.reshape(boxes, {shape[0], shape[1], node.shape(boxes)[2], height, width});
}

// Each plane of the output is an image of a batch, with the planes that it reads as channels.
ValueId convolve_volume(OperatorImporter& node, Op op, Values inputs, const WindowAxes& window,
                        const Attributes& settings, const OutputSpec& result) {
  const ValueId taps =
      (op == Op::conv ? windows_along : spread_along)(node, inputs[kData], 2, window.axes[0]);
  const Dims shape = node.shape(taps);  // [N, C, planes, taps, H, W]
  inputs[kData] = node.reshape(node.transpose(taps, {0, 2, 1, 3, 4, 5}),
                               {shape[0] * shape[2], shape[1] * shape[3], shape[4], shape[5]});
  const ValueId planes =
      node.emit(op, std::move(inputs), with_window(node, op, settings, window, 1), result);
  const Dims plane = node.shape(planes);
  return node.transpose(node.reshape(planes, {shape[0], shape[2], plane[1], plane[2], plane[3]}),
                        {0, 2, 1, 3, 4});
}

}  // namespace

WindowAxes window_axes(const OperatorImporter& node, Op op, const Dims& shape, const Dims& kernel) {
  const GivenAttributes& given = node.attributes;
  const size_t axes = kernel.size();
  const Dims strides = given.bounded_ints("strides", axes, 1, 1);
  const Dims dilations = given.bounded_ints("dilations", axes, 1, 1);
  Dims pads = given.bounded_ints("pads", 2 * axes, 0, 0);
  const std::string_view automatic = given.word("auto_pad", "NOTSET");
  given.choice("auto_pad", {"NOTSET", "", "VALID", "SAME_UPPER", "SAME_LOWER"});
  if (automatic == "VALID") pads.assign(2 * axes, 0);
  const bool ceil_mode = !has_weights(op) && given.flag("ceil_mode");
  WindowAxes window;
  for (size_t i = 0; i < axes; ++i) {
    WindowAxis axis{kernel[i], strides[i], dilations[i], pads[i], pads[axes + i]};
    const int64_t total = same_padding(shape[2 + i], kernel[i], strides[i], dilations[i]);
    if (automatic.starts_with("SAME")) {
      axis.pad_begin = automatic == "SAME_LOWER" ? total - total / 2 : total / 2;
      axis.pad_end = total - axis.pad_begin;
    }
    window.declared.push_back(axis);
    if (ceil_mode && !automatic.starts_with("SAME"))
      axis.pad_end += ceil_mode_padding(axis, shape[2 + i]);
    window.axes.push_back(axis);
  }
  if (op == Op::conv_transpose) set_transposed_pads(given, shape, window.axes);
  return window;
}

Dims kernel_of(const OperatorImporter& node, const Dims& weights) {
  if (weights.size() < 3) invalid("its weights have the shape {}", to_string(weights));
  Dims kernel(weights.begin() + 2, weights.end());
  if (node.attributes.ints("kernel_shape", kernel) != kernel) {
    invalid("its kernel_shape differs from its weights' {}", to_string(kernel));
  }
  return kernel;
}

ValueId emit_windowed(OperatorImporter& node, Op op, Values inputs, const Dims& kernel,
                      Attributes settings, OutputSpec result) {
  const size_t axes = kernel.size();
  if (axes > 3) unsupported("a window over {} axes", axes);
  if (axes == 0) invalid("it has no kernel shape");
  require_rank(node.type(inputs[0]), static_cast<int>(axes) + 2, "input");
  WindowAxes window = window_axes(node, op, node.shape(inputs[0]), kernel);
  if (axes != 2) result.name.clear();
  if (axes == 3) {
    return has_weights(op) ? convolve_volume(node, op, std::move(inputs), window, settings, result)
                           : pool_volume(node, op, inputs[0], window, settings, result);
  }
  if (axes == 1) {
    prepend_unit_axis(window);
    inputs[0] = node.reshape(inputs[0], unsqueezed(node.shape(inputs[0]), {2}));
  }
  const ValueId value =
      node.emit(op, std::move(inputs), with_window(node, op, std::move(settings), window, 0),
                std::move(result));
  return axes == 1 ? node.reshape(value, squeezed(node.shape(value), {2})) : value;
}

}  // namespace npusim::onnx_import
