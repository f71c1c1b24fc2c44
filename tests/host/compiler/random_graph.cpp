#include "tests/host/compiler/random_graph.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "host/graph/builder.h"

namespace npusim {
namespace {

class Generator {
 public:
  Generator(uint32_t seed, GraphTraits traits)
      : traits_(traits),
        random_(seed),
        channels_first_(chance(2)),
        dtype_(traits.floats ? DataType::fp32
               : chance(2)   ? DataType::int8
                             : DataType::uint8) {}

  RandomModel make(int layers) {
    const TensorType type{
        dtype_, shape(chance(6) ? 2 : 1, between(1, 40), between(1, 40), between(1, 70)), quant()};
    maps_ = graph_.inputs = {graph_.add_value("x", type)};
    while (std::ssize(graph_.nodes) < layers) {
      const ValueId x = chance(4) ? maps_[between(0, std::ssize(maps_) - 1)] : maps_.back();
      try {
        const ValueId y = traits_.windows_only ? add_window_layer(x) : add_layer(x);
        if (graph_.type(y).rank() == 4 && graph_.type(y).elements() < 200'000) maps_.push_back(y);
      } catch (const InvalidOperation&) {
        // Such as a window that is larger than its input: another layer is tried.
      }
    }
    const Uses uses(graph_);
    for (const Node& node : graph_.nodes) {
      if (uses.consumers[node.outputs[0]].empty() || (traits_.inner_outputs && chance(3)))
        graph_.outputs.push_back(node.outputs[0]);
    }
    return {graph_, {noise(type)}};
  }

 private:
  int64_t between(int64_t lowest, int64_t highest) {
    return lowest + static_cast<int64_t>(random_() % (highest - lowest + 1));
  }
  bool chance(int one_in) { return between(1, one_in) == 1; }
  int channel_axis() const { return channels_first_ ? 1 : 3; }
  int row_axis() const { return channels_first_ ? 2 : 1; }
  Dims shape(int64_t n, int64_t h, int64_t w, int64_t c) const {
    return channels_first_ ? Dims{n, c, h, w} : Dims{n, h, w, c};
  }
  Quantization quant() {
    if (traits_.floats) return {};
    return {0.02F + 0.001F * static_cast<float>(between(0, 9)),
            static_cast<int32_t>(between(-20, 20)) + (dtype_ == DataType::uint8 ? 128 : 0)};
  }
  Tensor noise(const TensorType& type, float largest_float = 2) {
    Tensor tensor = Tensor::allocate(type);
    if (traits_.floats) {
      std::generate_n(tensor.as<float>(), type.elements(), [&] {
        return largest_float * static_cast<float>(between(-1000, 1000)) / 1000;
      });
    } else {
      std::generate_n(tensor.as<uint8_t>(), type.bytes(), [&] { return random_(); });
    }
    return tensor;
  }

  ValueId add(Op op, std::vector<ValueId> inputs, Attributes attributes, bool rescales) {
    Node node{{op, std::move(attributes), channels_first_ ? Rounding::onnx : Rounding::tflite}};
    node.inputs = std::move(inputs);
    node.channels_first = channels_first_ && is_spatial(op);
    const auto index = static_cast<int>(graph_.nodes.size());
    const std::string name = "node" + std::to_string(index);
    node.origins = {{name, op == Op::tile ? "Expand" : std::string(name_of(op)), index}};
    return add_node(graph_, node,
                    {rescales ? OutputSpec{name, dtype_, quant()} : OutputSpec{name}})[0];
  }

  ValueId add_product(Op op, ValueId x, const Dims& weights, const Attributes& attributes) {
    // This scale keeps the sums from saturating, which would hide mistakes.
    const int64_t terms = product(weights) / weights[0];
    const float scale = 0.012F / std::sqrt(static_cast<float>(terms));
    if (traits_.floats) {
      return add(op,
                 {x, graph_.add_constant("weights", noise({dtype_, weights}, 128 * scale)),
                  graph_.add_constant("bias", noise({dtype_, {weights[0]}}))},
                 attributes, true);
    }
    const int32_t zero_point = dtype_ == DataType::uint8 ? 125 : 0;
    Tensor bias = Tensor::allocate({DataType::int32, {weights[0]}});
    std::generate_n(bias.as<int32_t>(), weights[0], [&] { return between(-2000, 2000); });
    return add(op,
               {x, graph_.add_constant("weights", noise({dtype_, weights, {scale, zero_point}})),
                graph_.add_constant("bias", bias)},
               attributes, true);
  }

  Attributes window(const Dims& kernel) {
    if (traits_.often_unpadded && chance(2))
      return Attributes().set("strides", Dims(2, between(1, 3))).set("pads", Dims(4, 0));
    const int64_t stride = chance(3) ? 2 : 1;
    return Attributes()
        .set("strides", Dims{stride, chance(8) ? 3 : stride})
        .set("pads", Dims{between(0, kernel[0] - 1), between(0, kernel[1] - 1),
                          between(0, kernel[0] - 1), between(0, kernel[1] - 1)});
  }

  ValueId add_conv(ValueId x, int64_t groups, int64_t width) {
    const int64_t side = chance(2) ? 3 : between(1, 5);
    const Dims kernel = {side, chance(5) ? between(1, 4) : side};
    const int64_t dilation = chance(6) ? 2 : 1;
    const int64_t depth = graph_.type(x).shape[channel_axis()] / groups;
    return add_product(
        Op::conv, x, shape(groups * width, kernel[0], kernel[1], depth),
        window(kernel).set_int("groups", groups).set("dilations", Dims(2, dilation)));
  }

  ValueId add_spread(ValueId x) {
    const int64_t side = between(2, 4);
    const Dims pads = {between(0, 1), between(0, 1), between(-1, 1), between(-1, 1)};
    return add_product(Op::conv_transpose, x,
                       shape(between(1, 40), side, side, graph_.type(x).shape[channel_axis()]),
                       Attributes().set("strides", Dims(2, chance(4) ? 3 : 2)).set("pads", pads));
  }

  ValueId add_pad(ValueId x) {
    Attributes attributes;
    for (const char* side : {"before", "after"}) {
      attributes.set(side, shape(0, between(0, 2), between(0, 2), chance(4) ? 3 : 0));
    }
    return add(Op::pad, {x}, attributes.set("mode", chance(3) ? "reflect" : "constant"), false);
  }

  ValueId add_pool(ValueId x) {
    const Dims kernel(2, between(2, 3));
    Attributes attributes = window(kernel).set("kernel", kernel);
    if (chance(2)) return add(Op::max_pool, {x}, attributes, false);
    if (channels_first_) attributes.set("counted_pads", attributes.ints("pads"));
    return add(Op::avg_pool, {x}, attributes, false);
  }

  ValueId add_slice(ValueId x) {
    Dims begins(4, 0), steps(4, 1), sizes = graph_.type(x).shape;
    const int64_t axis = between(1, 3);
    begins[axis] = between(0, sizes[axis] / 2);
    steps[axis] = chance(4) ? 2 : 1;
    sizes[axis] = (sizes[axis] - begins[axis] + steps[axis] - 1) / steps[axis];
    return add(Op::slice, {x},
               Attributes().set("begins", begins).set("steps", steps).set("sizes", sizes), false);
  }

  ValueId add_window_layer(ValueId x) {
    switch (between(0, 7)) {
      case 0:
      case 1:
        return add_pool(x);
      case 2:
        return add(Op::relu, {x}, {}, false);
      case 3:
        return chance(2) ? add(Op::sigmoid, {x}, {}, true)
                         : add(Op::add, {x, twin_of(x)}, {}, true);
      case 4:
        return add_conv(x, graph_.type(x).shape[channel_axis()], 1);
      default:
        return add_conv(x, 1, between(1, 40));
    }
  }

  // The first map of that shape, which may be the same one.
  ValueId twin_of(ValueId x) const {
    return *std::ranges::find_if(
        maps_, [&](ValueId map) { return graph_.type(map).shape == graph_.type(x).shape; });
  }

  ValueId add_layer(ValueId x) {
    const Dims in = graph_.type(x).shape;
    const int64_t channels = in[channel_axis()];
    const ValueId twin = twin_of(x);
    const Dims plane = {row_axis(), row_axis() + 1};
    switch (between(0, 24)) {
      case 0:
        return add_conv(x, channels, chance(4) ? 2 : 1);
      case 1:
        return add_conv(x, channels % 2 == 0 ? 2 : 1, between(1, 40));
      case 2:
        return add_pool(x);
      case 3:
        return add(chance(2) ? Op::add : Op::mul, {x, twin}, {}, true);
      case 4:
        return add(Op::mul,
                   {x, add(Op::reduce_mean, {x},
                           Attributes().set("axes", plane).set_int("keep_dims", 1), true)},
                   {}, true);
      case 5:
        return add(Op::relu, {x}, {}, false);
      case 6:
        return add(Op::concat, {x, twin},
                   Attributes().set_int("axis", chance(3) ? between(1, 3) : channel_axis()), false);
      case 7:
        return add_slice(x);
      case 8:
        return add(Op::resize, {x},
                   Attributes()
                       .set("mode", chance(2) ? "nearest" : "linear")
                       .set("size", Dims{2 * in[plane[0]], 2 * in[plane[1]]}),
                   false);
      case 9:
        return add(Op::transpose, {x},
                   Attributes().set("order", chance(2) ? Dims{0, 2, 3, 1} : Dims{0, 2, 1, 3}),
                   false);
      case 10: {
        const Dims rows = {in[0] * in[1], in[2] * in[3]};
        const ValueId flat = add(Op::reshape, {x}, Attributes().set("shape", rows), false);
        return add_product(Op::fully_connected, flat, {between(1, 100), rows[1]}, {});
      }
      case 11:
        return add(
            Op::sub,
            {x, graph_.add_constant("offsets", noise({dtype_, shape(1, 1, 1, channels), quant()}))},
            {}, true);
      case 12:
        return add_spread(x);
      case 13:
        return add_pad(x);
      case 14: {
        const std::array moves = {Op::depth_to_space, Op::space_to_depth, Op::batch_to_space,
                                  Op::space_to_batch};
        return add(moves[between(0, 3)], {x}, Attributes().set("block", Dims{2, between(1, 2)}),
                   false);
      }
      case 15:
        return add(
            Op::matmul,
            {x, add(Op::transpose, {twin}, Attributes().set("order", Dims{0, 1, 3, 2}), false)}, {},
            true);
      case 16: {
        const std::array functions = {Op::sigmoid, Op::tanh, Op::hard_swish, Op::abs};
        return add(functions[between(0, 3)], {x}, {}, true);
      }
      case 17:
        return add(Op::layer_norm, {x}, Attributes().set_int("axis", 3).set_real("epsilon", 1e-3),
                   true);
      case 18:
        return add(Op::reduce_max, {x}, Attributes().set_int("axes", 2).set_int("keep_dims", 1),
                   false);
      case 19:
        return add(Op::tile, {x},
                   Attributes().set("repeats", shape(1, between(1, 3), 1, between(1, 2))), false);
      default:
        return add_conv(x, 1, between(1, 90));
    }
  }

  GraphTraits traits_;
  std::mt19937 random_;
  bool channels_first_;
  DataType dtype_;
  Graph graph_;
  std::vector<ValueId> maps_;
};

}  // namespace

RandomModel random_model(uint32_t seed, int layers, GraphTraits traits) {
  return Generator(seed, traits).make(layers);
}

}  // namespace npusim
