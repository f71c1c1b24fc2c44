#include "models/cost/work.h"

#include <algorithm>

#include "models/cost/cycles.h"
#include "support/arithmetic.h"

namespace npusim {
namespace {

int fastest_axis(const View& view) {
  int fastest = -1;
  for (int axis = 0; axis < view.rank(); ++axis) {
    if (view.shape[axis] > 1 && (fastest < 0 || view.strides[axis] <= view.strides[fastest])) {
      fastest = axis;
    }
  }
  return fastest;
}

// Each step, one after the other, passes one row through all of the gates' weights.
Product recurrent_product(const Stage& stage) {
  const size_t matrices = stage.op == Op::recurrent ? 2 : 8;
  int64_t weights = 0;
  for (size_t input = 1; input <= matrices && input < stage.inputs.size(); ++input) {
    if (stage.inputs[input].present()) weights += stage.inputs[input].elements();
  }
  const int64_t features = std::max<int64_t>(stage.inputs[0].shape.back(), 1);
  return {.batch = stage.inputs[0].elements() / features,
          .output_channels = ceil_div(weights, features),
          .input_channels = features};
}

}  // namespace

bool is_recurrent(const Stage& stage) {
  return stage.op == Op::recurrent || stage.op == Op::tflite_lstm;
}

bool is_product(const Stage& stage) {
  return kind_of(stage.op) == OpKind::convolution || kind_of(stage.op) == OpKind::matrix;
}

Product product_of(const Stage& stage) {
  if (is_recurrent(stage)) return recurrent_product(stage);
  const Dims& in = stage.inputs[kData].shape;
  const Dims& weights = stage.inputs[kWeights].shape;
  const Operand& out = stage.outputs[0];
  if (stage.op == Op::matmul) {
    return {.batch = product(Dims(out.shape.begin(), out.shape.end() - 2)),
            .width = out.shape[out.rank() - 2],
            .output_channels = out.shape.back(),
            .input_channels = in.back(),
            .input_width = out.shape[out.rank() - 2]};
  }
  if (!is_spatial(stage.op)) {
    const int64_t columns = out.rank() > 0 ? std::max<int64_t>(out.shape.back(), 1) : 1;
    const int64_t rows = out.elements() / columns;
    return {.width = rows,
            .output_channels = columns,
            .input_channels = in.back(),
            .input_width = rows};
  }
  const int64_t groups = stage.groups();
  // A transposed convolution applies its kernel once per input pixel.
  const Dims& pixels = stage.op == Op::conv ? out.shape : in;
  return {.batch = pixels[0],
          .height = pixels[1],
          .width = pixels[2],
          .groups = groups,
          .output_channels = out.shape[3] / groups,
          .input_channels = in[3] / groups,
          .kernel_height = weights[1],
          .kernel_width = weights[2],
          .stride = stage.op == Op::conv ? stage.integer("strides") : 1,
          .input_width = in[2]};
}

int64_t mac_count(const Stage& stage) {
  return is_product(stage) || is_recurrent(stage) ? product_of(stage).macs() : 0;
}

int64_t element_bytes(const Stage& stage) {
  if (is_product(stage)) {
    return std::max(size_of(stage.inputs[kData].dtype), size_of(stage.inputs[kWeights].dtype));
  }
  const int64_t written = stage.outputs.empty() ? 1 : size_of(stage.outputs[0].dtype);
  if (stage.inputs.empty()) return written;
  const int64_t read = size_of(stage.inputs[0].dtype);
  return stage.op == Op::convert ? std::max(read, written) : read;
}

size_t mac_precision(const Stage& product) {
  const int64_t bytes = element_bytes(product);
  return bytes > 2 ? 3 : is_float(product.inputs[kData].dtype) ? 2 : bytes - 1;
}

VectorWork vector_work(const Stage& stage) {
  if (stage.outputs.empty() || is_product(stage)) return {};
  const int64_t written = stage.outputs[0].elements();
  const int64_t read = stage.inputs.empty() ? 0 : stage.inputs[0].elements();
  switch (kind_of(stage.op)) {
    case OpKind::pool:
      return {written * product(stage.attributes.ints("kernel"))};
    case OpKind::resize:
      return {written * (stage.word("mode") == "nearest" ? 1 : 4)};
    case OpKind::along_axis:  // A pass for a maximum or a mean, one for a sum, and one to scale.
      return {3 * written, is_transcendental(stage.op) ? written : 0};
    case OpKind::elementwise:
      return is_transcendental(stage.op) ? VectorWork{0, written} : VectorWork{written};
    case OpKind::movement:
      return {written};
    default:
      // It compares each score with the threshold. A region's bin mostly has 2 x 2 samples.
      if (stage.op == Op::non_max_suppression) return {stage.inputs[1].elements() + written};
      if (stage.op == Op::find_boxes) return {written, read};
      if (stage.op == Op::roi_align) return {written * 16};
      if (stage.op == Op::grid_sample) {
        return {written * (stage.word("mode") == "nearest" ? 1 : 4)};
      }
      return {is_gather(stage.op) ? written : std::max(read, written)};
  }
}

std::string_view kind_of_work(const Stage& stage) {
  switch (kind_of(stage.op)) {
    case OpKind::convolution:
      if (stage.op == Op::conv_transpose) return "transposed convolution";
      return product_of(stage).depthwise() ? "depthwise"
             : stage.groups() > 1          ? "grouped convolution"
                                           : "convolution";
    case OpKind::matrix:
      return stage.op == Op::matmul        ? "attention"
             : product_of(stage).width > 1 ? "matrix product"
                                           : "fully connected";
    case OpKind::elementwise:
      return is_transcendental(stage.op) ? "table" : stage.op == Op::copy ? "copy" : "elementwise";
    case OpKind::movement:
      return "copy";
    case OpKind::pool:
      return "pool";
    case OpKind::reduction:
      return "reduction";
    case OpKind::along_axis:
      return "normalization";
    default:
      return name_of(stage.op);
  }
}

bool reorders(const View& from, const View& to) {
  return from.rank() == to.rank() && fastest_axis(from) != fastest_axis(to);
}

}  // namespace npusim
