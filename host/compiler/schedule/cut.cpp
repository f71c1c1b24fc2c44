#include "host/compiler/schedule/cut.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "support/arithmetic.h"

namespace npusim {
namespace {

constexpr int kChannelAxis = 3;

void narrow(Box& box, int axis, int64_t begin, int64_t size) {
  box.begin[axis] = begin;
  box.size[axis] = size;
}

void follow(Box& box, int axis, const Box& out, int out_axis) {
  narrow(box, axis, out.begin[out_axis], out.size[out_axis]);
}

// Finds the rows and columns under a sliding window. What lies outside the tensor becomes padding.
void cut_window(Stage& stage, const Dims& kernel, const Box& out, Box& in) {
  const Dims strides = stage.ints("strides");
  const Dims dilations = stage.ints("dilations");
  Dims pads = stage.ints("pads");
  Dims counted = stage.attributes.ints("counted_pads");
  follow(in, 0, out, 0);
  for (int i = 0; i < 2; ++i) {
    const int64_t extent = in.size[1 + i];
    const int64_t start = out.begin[1 + i] * strides[i] - pads[i];
    const int64_t length = (out.size[1 + i] - 1) * strides[i] + (kernel[i] - 1) * dilations[i] + 1;
    const int64_t begin = std::clamp<int64_t>(start, 0, extent);
    const int64_t end = std::clamp(start + length, begin, extent);
    narrow(in, 1 + i, begin, end - begin);
    pads[i] = std::clamp<int64_t>(begin - start, 0, length);
    pads[2 + i] = length - pads[i] - (end - begin);
    if (counted.empty()) continue;
    counted[i] = std::min(counted[i], pads[i]);
    counted[2 + i] =
        std::clamp<int64_t>(extent + counted[2 + i] - std::max(end, start), 0, pads[2 + i]);
  }
  stage.attributes.set("pads", pads);
  if (!counted.empty()) stage.attributes.set("counted_pads", counted);
}

// Finds the rows and columns that spread into `out`. The pads crop the rest of what they reach.
void cut_spread(Stage& stage, const Dims& kernel, const Box& out, Box& in) {
  const Dims strides = stage.ints("strides");
  const Dims dilations = stage.ints("dilations");
  Dims pads = stage.ints("pads");
  follow(in, 0, out, 0);
  for (int i = 0; i < 2; ++i) {
    const int64_t start = out.begin[1 + i] + pads[i];
    const int64_t reach = (kernel[i] - 1) * dilations[i] + 1;
    const int64_t first =
        std::clamp<int64_t>(ceil_div(start - reach + 1, strides[i]), 0, in.size[1 + i] - 1);
    const int64_t last =
        std::clamp((start + out.size[1 + i] - 1) / strides[i], first, in.size[1 + i] - 1);
    narrow(in, 1 + i, first, last - first + 1);
    pads[i] = start - first * strides[i];
    pads[2 + i] = (last - first) * strides[i] + reach - pads[i] - out.size[1 + i];
  }
  stage.attributes.set("pads", pads);
}

void cut_output_channels(const Stage& stage, const Box& out, std::vector<Box>& in) {
  for (size_t input = kWeights; input < std::min<size_t>(in.size(), kPartial); ++input) {
    if (stage.inputs[input].present()) narrow(in[input], 0, out.begin.back(), out.size.back());
  }
}

void cut_conv(Stage& stage, const Box& out, std::vector<Box>& in) {
  const Dims& weights = stage.inputs[kWeights].shape;
  (stage.op == Op::conv ? cut_window : cut_spread)(stage, {weights[1], weights[2]}, out, in[kData]);
  cut_output_channels(stage, out, in);
  const int64_t width = weights[0] / stage.groups();
  const int64_t groups = std::max<int64_t>(out.size.back() / width, 1);
  const int64_t depth = weights[3] * stage.packing();
  narrow(in[kData], kChannelAxis, out.begin.back() / width * depth, groups * depth);
  stage.attributes.set_int("groups", groups);
}

void cut_resize(Stage& stage, const Box& out, Box& in) {
  const Dims whole_in = {in.size[1], in.size[2]};
  const Dims& whole_out = stage.outputs[0].shape;
  for (int axis = 1; axis <= 2; ++axis) {
    // The margin covers every way of aligning the two grids, and a neighbour to interpolate with.
    const double ratio = static_cast<double>(in.size[axis]) / static_cast<double>(whole_out[axis]);
    const auto source = [&](int64_t at) { return std::llround(static_cast<double>(at) * ratio); };
    const int64_t margin = 2 + std::llround(ratio);
    const int64_t begin = std::max<int64_t>(source(out.begin[axis]) - margin, 0);
    const int64_t end =
        std::min<int64_t>(source(out.begin[axis] + out.size[axis]) + margin, in.size[axis]);
    narrow(in, axis, begin, end - begin);
  }
  follow(in, 0, out, 0);
  follow(in, kChannelAxis, out, kChannelAxis);
  stage.attributes.set("input_size", whole_in)
      .set("input_origin", Dims{in.begin[1], in.begin[2]})
      .set("output_origin", Dims{out.begin[1], out.begin[2]})
      .set("tile_size", Dims{out.size[1], out.size[2]});
}

// Along each axis, counted from the last, an input either matches the output or is needed whole.
void cut_matching_axes(const Stage& stage, const Box& out, std::vector<Box>& in) {
  const Dims& shape = stage.outputs[0].shape;
  for (Box& box : in) {
    const auto skipped = static_cast<int>(std::ssize(shape) - std::ssize(box.size));
    for (int axis = std::max(-skipped, 0); axis < std::ssize(box.size); ++axis) {
      if (box.size[axis] == shape[axis + skipped]) follow(box, axis, out, axis + skipped);
    }
  }
}

// Each factor needs the whole of the axis that is summed over.
void cut_matmul(const Stage& stage, const Box& out, std::vector<Box>& in) {
  const int64_t depth = in[0].size.back();
  cut_matching_axes(stage, out, in);
  narrow(in[0], stage.inputs[0].rank() - 1, 0, depth);
  narrow(in[1], stage.inputs[1].rank() - 2, 0, depth);
}

// The indices' axes stand in the output where the table's own axis did. That axis stays whole.
void cut_gather(const Stage& stage, const Box& out, Box& table, Box& indices) {
  const auto axis = static_cast<int>(stage.attributes.integer("axis"));
  const auto batch = static_cast<int>(stage.ints("batch_dims")[0]);
  const int picked = stage.inputs[1].rank() - batch;
  for (int i = 0; i < stage.inputs[0].rank(); ++i) {
    if (i != axis) follow(table, i, out, i < axis ? i : i + picked - 1);
  }
  for (int i = 0; i < batch + picked; ++i)
    follow(indices, i, out, i < batch ? i : i - batch + axis);
}

// Adjusts the stage's attributes to `out` and returns the part of each input that it then reads.
std::vector<Box> cut_inputs(Stage& stage, const Box& out) {
  std::vector<Box> in;
  in.reserve(stage.inputs.size());
  for (const Operand& input : stage.inputs) in.push_back(Box::whole(input.shape));
  switch (kind_of(stage.op)) {
    case OpKind::convolution:
      cut_conv(stage, out, in);
      break;
    case OpKind::matrix:
      if (stage.op == Op::matmul) {
        cut_matmul(stage, out, in);
        break;
      }
      for (int axis = 0; axis + 1 < std::ssize(out.size); ++axis)
        follow(in[kData], axis, out, axis);
      cut_output_channels(stage, out, in);
      break;
    case OpKind::pool:
      cut_window(stage, stage.attributes.ints("kernel"), out, in[0]);
      follow(in[0], kChannelAxis, out, kChannelAxis);
      break;
    case OpKind::resize:
      cut_resize(stage, out, in[0]);
      break;
    default:
      if (stage.op == Op::gather) {
        cut_gather(stage, out, in[0], in[1]);
        break;
      }
      cut_matching_axes(stage, out, in);
  }
  return in;
}

void apply(const Box& box, Operand& operand) {
  for (int axis = 0; axis < operand.rank(); ++axis) {
    operand.slice(axis, box.begin[axis], box.size[axis]);
  }
  if (operand.region.space == Space::chain) operand = {View(operand.type()), operand.region};
}

bool divisible(const Stage& stage, int axis) {
  switch (kind_of(stage.op)) {
    case OpKind::along_axis:
      return axis != stage.attributes.integer("axis");
    case OpKind::movement:
      return stage.op == Op::concat && stage.inputs.size() == 1;
    case OpKind::other:
      return stage.op == Op::gather;
    default:
      return stage.outputs.size() == 1;
  }
}

DataType sum_type(const Stage& stage) {
  const DataType data = stage.inputs[kData].dtype;
  if (is_float(data)) return DataType::fp32;
  const bool narrow = size_of(data) == 1 && size_of(stage.inputs[kWeights].dtype) == 1;
  return narrow ? DataType::int32 : DataType::int64;
}

}  // namespace

bool divisible(const Chain& chain, int axis) {
  return std::ranges::all_of(chain, [&](const Stage& stage) { return divisible(stage, axis); });
}

int64_t group_width(const Chain& chain) {
  return result_of(chain).shape.back() / chain[0].groups();
}

Chain cut(const Chain& chain, const Box& box, Box* read) {
  Chain tile = chain;
  if (read == nullptr && box.size == result_of(chain).shape) return tile;
  std::map<int32_t, Box> chained;
  for (auto stage = tile.rbegin(); stage != tile.rend(); ++stage) {
    Operand& output = stage->outputs[0];
    const Box out = output.in_memory() ? box : chained.at(output.region.index);
    const std::vector<Box> in = cut_inputs(*stage, out);
    apply(out, output);
    for (size_t i = 0; i < in.size(); ++i) {
      Operand& input = stage->inputs[i];
      if (!input.present()) continue;
      if (!input.in_memory()) chained[input.region.index] = in[i];
      apply(in[i], input);
    }
    if (read != nullptr && !in.empty()) *read = in[0];
  }
  return tile;
}

int64_t depth_of(const Chain& chain) {
  const Stage& head = chain[0];
  if (head.op == Op::matmul) {
    // Plain wide integers have no wider type for their sums.
    const Operand& data = head.inputs[kData];
    return is_float(data.dtype) || size_of(data.dtype) <= 2 ? data.shape.back() : 1;
  }
  const bool splits = head.op == Op::fully_connected || (head.op == Op::conv && head.groups() == 1);
  return splits ? head.inputs[kWeights].shape.back() : 1;
}

Chain cut_depth(const Chain& tile, int64_t begin, int64_t count) {
  const bool last = begin + count == depth_of(tile);
  Chain part = last ? tile : Chain{tile[0]};
  Stage& head = part[0];
  for (const ConvInput input : {kData, kWeights}) {
    const int64_t each = input == kData ? head.packing() : 1;
    const int from_end = input == kWeights && head.op == Op::matmul ? 2 : 1;
    head.inputs[input].slice(head.inputs[input].rank() - from_end, begin * each, count * each);
  }
  const Operand sums(View({sum_type(head), head.outputs[0].shape}), kPartialSums);
  head.inputs.resize(kPartial + 1);
  if (begin > 0) head.inputs[kPartial] = sums;
  if (!last) {
    head.inputs[kBias] = head.inputs[kScales] = {};
    head.attributes.erase("clamp");
    head.outputs[0] = sums;
  }
  return part;
}

}  // namespace npusim
