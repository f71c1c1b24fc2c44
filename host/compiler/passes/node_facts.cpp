#include "host/compiler/passes/node_facts.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <map>

#include "host/compiler/passes/calibration.h"

namespace npusim {
namespace {

// A node, with its spatial tensors seen as [N, H, W, C].
struct Subject {
  const Graph& graph;
  const Node& node;

  Dims shape(ValueId value) const {
    const Dims& s = graph.type(value).shape;
    return node.channels_first && s.size() == 4 ? Dims{s[0], s[2], s[3], s[1]} : s;
  }
  Dims in() const { return shape(node.inputs[0]); }
  Dims out() const { return shape(node.outputs[0]); }
  Dims pair(const char* name) const { return node.attributes.ints(name, {1, 1}); }
  Dims pads() const { return node.attributes.ints("pads", {0, 0, 0, 0}); }
  int64_t groups() const { return node.groups(); }
  Dims kernel() const {
    if (kind_of(node.op) != OpKind::convolution) return pair("kernel");
    const Dims weights = shape(node.inputs[kWeights]);
    return {weights[1], weights[2]};
  }
  bool tflite() const { return node.rounding == Rounding::tflite; }
  std::string source() const { return node.origins.empty() ? "" : node.origins[0].op; }
  // Whether the file has its window over one axis, to which the importer added a height of 1.
  bool one_dimensional() const {
    const WrittenNode* written = node.origins.empty() ? nullptr : node.origins[0].written.get();
    return written != nullptr && !written->inputs.empty() && written->inputs[0].type.rank() == 3;
  }
  int64_t axis() const {
    return node.attributes.integer(node.attributes.has("axes") ? "axes" : "axis");
  }
  // What a pool, or a mean that stands for a global one, covers of each channel.
  int64_t plane() const {
    return is_spatial(node.op) ? in()[1] * in()[2]
                               : product(in()) / std::max<int64_t>(product(out()), 1);
  }
  bool global() const {
    if (!is_spatial(node.op)) return source().ends_with("GlobalAveragePool");
    return kernel() == Dims{in()[1], in()[2]} && std::ranges::max(pads()) == 0;
  }
  bool pads_plane() const {
    const Dims from = in(), to = out();
    for (int axis = 0; axis < std::ssize(from); ++axis) {
      const int64_t from_end = std::ssize(from) - axis - (tflite() ? 1 : 0);
      if (from[axis] != to[axis] && from_end != 1 && from_end != 2) return false;
    }
    return true;
  }
  int64_t variable_inputs() const {
    return std::ranges::count_if(
        node.inputs, [&](ValueId input) { return input != kAbsent && !graph.is_constant(input); });
  }
  // Whether a TFLite mean covers all between the batch and the channels, and nothing else.
  bool averages_plane() const {
    const Dims from = in(), axes = node.attributes.ints("axes");
    for (int axis = 0; axis < std::ssize(from); ++axis) {
      const bool spatial = axis > 0 && axis + 1 < std::ssize(from);
      if (from[axis] > 1 && spatial != (std::ranges::count(axes, axis) > 0)) return false;
    }
    return true;
  }
  bool slope_by_channel() const {
    const Dims slope = shape(node.inputs[1]);
    const auto spans = [&](int64_t from_end) {
      return from_end > 0 && from_end <= std::ssize(slope) &&
             slope.end()[-from_end] == product(slope);
    };
    return product(slope) == 1 || spans(3) || spans(std::ssize(in()) - 1);
  }
  // Where a transpose puts an axis of its input.
  int64_t place_of(int64_t axis) const {
    const Dims order = node.attributes.ints("order");
    return std::ranges::find(order, axis) - order.begin();
  }
  // A letter for each operand and for the result: s for signed codes, u for unsigned, f for floats.
  std::string signs() const {
    std::string letters;
    for (const ValueId value : {node.inputs[0], node.inputs[1], node.outputs[0]}) {
      const DataType dtype = graph.type(value).dtype;
      letters += is_float(dtype) ? 'f' : code_range(dtype).lowest < 0 ? 's' : 'u';
    }
    return letters;
  }
  bool data_is_zeros() const {
    const std::optional<Tensor>& data = graph.values[node.inputs[0]].constant;
    return data && range_of(*data).magnitude() == 0;
  }
  template <typename Measure>
  int64_t most(Measure measure) const {
    int64_t result = 0;
    for (const auto* values : {&node.inputs, &node.outputs}) {
      for (const ValueId value : *values) {
        if (value == kAbsent || graph.is_constant(value)) continue;
        result = std::max<int64_t>(result, measure(graph.type(value)));
      }
    }
    return result;
  }
};

int64_t largest(std::span<const int64_t> dims) { return dims.empty() ? 1 : std::ranges::max(dims); }

using fact_words::text;
using T = const TensorType&;

int64_t inner_extent(T type) { return largest(std::span(type.shape).subspan(type.rank() > 1)); }
int64_t plain_integer_bits(T type) {
  return is_float(type.dtype) || type.quantized() ? 0 : 8 * size_of(type.dtype);
}
bool is_offset_16_bit(T type) {
  return type.quantized() && (type.dtype == DataType::uint16 ||
                              (type.dtype == DataType::int16 && type.quant.zero_point != 0));
}

using Fact = std::string (*)(const Subject&);
using S = const Subject&;

const std::map<std::string_view, Fact>& facts() {
  static const std::map<std::string_view, Fact> kFacts = {
      {"rank", [](S s) { return text(s.most([](T t) { return t.rank(); })); }},
      {"largest_extent", [](S s) { return text(s.most([](T t) { return largest(t.shape); })); }},
      {"largest_inner_extent", [](S s) { return text(s.most(inner_extent)); }},
      {"plain_integer_bits", [](S s) { return text(s.most(plain_integer_bits)); }},
      {"offset_16_bits", [](S s) { return text(s.most(is_offset_16_bit) > 0); }},
      {"weight_bits",
       [](S s) { return text(8 * int64_t{size_of(s.graph.type(s.node.inputs[kWeights]).dtype)}); }},
      {"signs", [](S s) { return s.signs(); }},
      {"constant_weights", [](S s) { return text(s.graph.is_constant(s.node.inputs[kWeights])); }},
      {"kernel", [](S s) { return text(largest(s.kernel())); }},
      {"stride", [](S s) { return text(largest(s.pair("strides"))); }},
      {"dilation", [](S s) { return text(largest(s.pair("dilations"))); }},
      {"stride_h", [](S s) { return text(s.pair("strides")[0]); }},
      {"stride_w", [](S s) { return text(s.pair("strides")[1]); }},
      {"dilation_h", [](S s) { return text(s.pair("dilations")[0]); }},
      {"dilation_w", [](S s) { return text(s.pair("dilations")[1]); }},
      {"pad", [](S s) { return text(largest(s.pads())); }},
      {"one_dimensional", [](S s) { return text(s.one_dimensional()); }},
      {"equal_strides", [](S s) { return text(s.pair("strides")[0] == s.pair("strides")[1]); }},
      {"window",
       [](S s) {
         const Dims strides = s.pair("strides");
         return fmt::format("{}s{}", to_string(s.kernel()),
                            strides[0] == strides[1] ? text(strides[0]) : to_string(strides));
       }},
      {"patchify", [](S s) { return text(s.kernel() == s.pair("strides")); }},
      {"depthwise", [](S s) { return text(s.groups() > 1 && s.groups() == s.in().back()); }},
      {"moves", [](S s) { return text(kind_of(s.node.op) == OpKind::movement); }},
      {"grouped", [](S s) { return text(s.groups() > 1); }},
      {"global", [](S s) { return text(s.global()); }},
      {"plane", [](S s) { return text(s.plane()); }},
      {"averages_plane", [](S s) { return text(s.averages_plane()); }},
      {"batch", [](S s) { return text(s.most([](T t) { return extent_from_end(t.shape, 4); })); }},
      {"output_channels", [](S s) { return text(s.out().back()); }},
      {"channels_first", [](S s) { return text(s.node.channels_first); }},
      {"shortest_output_side", [](S s) { return text(std::min(s.out()[1], s.out()[2])); }},
      {"slope_by_channel", [](S s) { return text(s.slope_by_channel()); }},
      {"batch_goes_to", [](S s) { return text(s.place_of(0)); }},
      {"width_goes_to", [](S s) { return text(s.place_of(std::ssize(s.in()) - 1)); }},
      {"width_stays",
       [](S s) { return text(s.place_of(std::ssize(s.in()) - 1) == std::ssize(s.in()) - 1); }},
      {"data_rank", [](S s) { return text(std::ssize(s.in())); }},
      {"data_is_zeros", [](S s) { return text(s.data_is_zeros()); }},
      {"update_channels", [](S s) { return text(extent_from_end(s.shape(s.node.inputs[2]), 3)); }},
      {"update_slice_rank",
       [](S s) {
         return text(std::ssize(s.in()) - extent_from_end(s.shape(s.node.inputs[1]), 1));
       }},
      {"input_channels", [](S s) { return text(s.in().back()); }},
      {"pad_within_input",
       [](S s) { return text(std::max(s.pads()[1], s.pads()[3]) <= s.in()[2]); }},
      {"stride_within_kernel",
       [](S s) {
         return text(s.pair("strides")[0] <= s.kernel()[0] &&
                     s.pair("strides")[1] <= s.kernel()[1]);
       }},
      {"format", [](S s) { return std::string(s.tflite() ? "tflite" : "onnx"); }},
      {"source", [](S s) { return s.source(); }},
      {"quantized", [](S s) { return text(s.graph.type(s.node.inputs[0]).quantized()); }},
      {"wide_axes", [](S s) { return text(s.most([](T t) { return count_wide_axes(t.shape); })); }},
      {"variable_inputs", [](S s) { return text(s.variable_inputs()); }},
      {"variable_data", [](S s) { return text(!s.graph.is_constant(s.node.inputs[0])); }},
      {"at_port",
       [](S s) {
         return text(std::ranges::count(s.graph.inputs, s.node.inputs[0]) +
                         std::ranges::count(s.graph.outputs, s.node.outputs[0]) >
                     0);
       }},
      {"axis_from_end", [](S s) { return text(std::ssize(s.in()) - s.axis()); }},
      {"reduced_axes", [](S s) { return text(std::ssize(s.node.attributes.ints("axes"))); }},
      {"index_rank", [](S s) { return text(std::ssize(s.shape(s.node.inputs[1]))); }},
      {"outer_elements",
       [](S s) {
         Dims outer = s.in();
         outer.resize(s.axis());
         return text(product(outer));
       }},
      {"step",
       [](S s) {
         const Dims steps = s.node.attributes.ints("steps");
         const auto other = std::ranges::find_if(steps, [](int64_t step) { return step != 1; });
         return text(other == steps.end() ? int64_t{1} : *other);
       }},
      {"fills_zeros",
       [](S s) {
         const Attributes& given = s.node.attributes;
         return text(given.word("mode", "constant") == "constant" && given.real("value") == 0);
       }},
      {"pads_plane", [](S s) { return text(s.pads_plane()); }},
      {"approximate",
       [](S s) { return std::string(s.node.attributes.word("approximate", "none")); }},
      {"clamp_spans_zero",
       [](S s) {
         const Reals clamp = s.node.attributes.reals("clamp", {0, 1});
         return text(clamp[0] <= 0 && clamp[1] > 0);
       }},
      {"sampling",
       [](S s) {
         const Attributes& given = s.node.attributes;
         const std::string_view grid = given.word("coordinates", "half_pixel");
         return given.word("mode") == "linear"
                    ? fmt::format("linear {}", grid)
                    : fmt::format("nearest {} {}", grid,
                                  given.word("nearest", "round_prefer_floor"));
       }},
      {"power_of_two_upscale",
       [](S s) {
         const int64_t factor = s.out()[1] / std::max<int64_t>(s.in()[1], 1);
         return text(std::has_single_bit<uint64_t>(factor) && s.out()[1] == factor * s.in()[1] &&
                     s.out()[2] == factor * s.in()[2]);
       }},
  };
  return kFacts;
}

}  // namespace

int64_t extent_from_end(const Dims& shape, int64_t place) {
  return place <= std::ssize(shape) ? shape.end()[-place] : 1;
}

int64_t count_wide_axes(const Dims& shape) {
  return std::ssize(shape) - std::ranges::count(shape, 1);
}

std::vector<std::string> node_fact_names() {
  std::vector<std::string> names = attribute_names();
  for (const auto& [name, fact] : facts()) names.emplace_back(name);
  return names;
}

std::string node_fact(const Graph& graph, const Node& node, std::string_view name) {
  if (const auto found = facts().find(name); found != facts().end()) {
    return found->second({graph, node});
  }
  return std::string(node.attributes.word(name, text(node.attributes.integer(name))));
}

}  // namespace npusim
