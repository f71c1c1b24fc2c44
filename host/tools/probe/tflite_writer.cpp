#include <schema_generated.h>

#include <algorithm>
#include <stdexcept>

#include "host/tools/probe/probe_model.h"

namespace npusim {
namespace {

class TfliteWriter {
 public:
  explicit TfliteWriter(const ProbeModel& model)
      : is_image_(model.layers[0].kind == ProbeLayer::conv) {
    buffers_.push_back(tflite::CreateBuffer(builder_));  // The first is empty, by convention.
    activation(model.input);
    for (const ProbeLayer& layer : model.layers) activation(layer.output);
    for (const ProbeLayer& layer : model.layers) write(layer);
  }

  std::string file() {
    constexpr uint32_t kSchemaVersion = 3;
    const std::vector<int32_t> inputs = {0}, outputs = {last_result()};
    const std::vector subgraphs = {
        tflite::CreateSubgraphDirect(builder_, &tensors_, &inputs, &outputs, &operators_)};
    tflite::FinishModelBuffer(builder_, tflite::CreateModelDirect(builder_, kSchemaVersion, &codes_,
                                                                  &subgraphs, &buffers_));
    return {reinterpret_cast<const char*>(builder_.GetBufferPointer()), builder_.GetSize()};
  }

 private:
  using Builtin = tflite::Builtin;

  int32_t last_result() const { return static_cast<int32_t>(operators_.size()); }

  void write(const ProbeLayer& layer) {
    const int32_t x = last_result(), other = static_cast<int32_t>(layer.other);
    const int64_t width = layer.input.back(), features = layer.output.back();
    switch (layer.kind) {
      case ProbeLayer::conv:
        return convolve(layer, x);
      case ProbeLayer::dense:
        return add(
            Builtin::FULLY_CONNECTED, {x, weights({features, width}, width), bias(features)},
            tflite::CreateFullyConnectedOptions(builder_, tflite::Activation::NONE, 0, true));
      case ProbeLayer::scores:
        return add(Builtin::BATCH_MATMUL, {x, x},
                   tflite::CreateBatchMatMulOptions(builder_, false, true));
      case ProbeLayer::matmul:
        return add(Builtin::BATCH_MATMUL, {x, other}, tflite::CreateBatchMatMulOptions(builder_));
      case ProbeLayer::add:
        return add(Builtin::ADD, {x, other}, tflite::CreateAddOptions(builder_));
      case ProbeLayer::mul:
        return add(Builtin::MUL, {other, x}, tflite::CreateMulOptions(builder_));
      case ProbeLayer::sigmoid:
        return add(Builtin::LOGISTIC, {x});
      case ProbeLayer::gelu:
        return add(Builtin::GELU, {x}, tflite::CreateGeluOptions(builder_));
      case ProbeLayer::softmax:
        return add(Builtin::SOFTMAX, {x}, tflite::CreateSoftmaxOptions(builder_, 1));
      case ProbeLayer::concat:
        return add(
            Builtin::CONCATENATION, {x, x},
            tflite::CreateConcatOptions(builder_, static_cast<int32_t>(layer.input.size()) - 1));
      case ProbeLayer::transpose:
        return add(Builtin::TRANSPOSE, {x, integers({0, 2, 1})});
      case ProbeLayer::reshape:
        return add(Builtin::RESHAPE, {x, integers(layer.output)});
      default:
        throw std::logic_error("a probe's layer has no form in TFLite");
    }
  }

  void convolve(const ProbeLayer& layer, int32_t x) {
    constexpr auto kSame = tflite::Padding::SAME;
    constexpr auto kRelu = tflite::Activation::RELU;
    const int64_t side = layer.kernel, depth = layer.input[1], channels = layer.output[1];
    const auto stride = static_cast<int32_t>(layer.stride);
    if (layer.groups > 1) {
      return add(Builtin::DEPTHWISE_CONV_2D,
                 {x, weights({1, side, side, channels}, side * side), bias(channels)},
                 tflite::CreateDepthwiseOptions(builder_, kSame, stride, stride, 1, kRelu));
    }
    add(Builtin::CONV_2D,
        {x, weights({channels, side, side, depth}, side * side * depth), bias(channels)},
        tflite::CreateConvOptions(builder_, kSame, stride, stride, kRelu));
  }

  template <typename Table>
  void add(Builtin op, const std::vector<int32_t>& inputs, flatbuffers::Offset<Table> options) {
    add(op, inputs, tflite::OptionsTraits<Table>::enum_value, options.Union());
  }
  void add(Builtin op, const std::vector<int32_t>& inputs,
           tflite::Options kind = tflite::Options::NONE, flatbuffers::Offset<void> options = 0) {
    const auto index = static_cast<uint32_t>(std::ranges::find(used_, op) - used_.begin());
    if (index == used_.size()) {
      used_.push_back(op);
      const auto in_a_byte = std::min(op, Builtin::PLACEHOLDER_FOR_GREATER_OP_CODES);
      const int32_t version = op == Builtin::FULLY_CONNECTED ? 5 : 1;  // For `keep_dims`.
      codes_.push_back(tflite::CreateOperatorCode(builder_, static_cast<int8_t>(in_a_byte), 0,
                                                  version, static_cast<int32_t>(op)));
    }
    const std::vector<int32_t> outputs = {last_result() + 1};
    operators_.push_back(
        tflite::CreateOperatorDirect(builder_, index, &inputs, &outputs, kind, options));
  }

  int32_t tensor(const Dims& shape, tflite::ElementType type, size_t buffer) {
    const std::vector<int32_t> extents(shape.begin(), shape.end());
    const std::string name = "t" + std::to_string(tensors_.size());
    tensors_.push_back(tflite::CreateTensorInfoDirect(builder_, &extents, type,
                                                      static_cast<uint32_t>(buffer), name.c_str()));
    return static_cast<int32_t>(tensors_.size()) - 1;
  }
  void activation(const Dims& shape) {
    tensor(is_image_ ? Dims{1, shape[2], shape[3], shape[1]} : shape, tflite::ElementType::FLOAT32,
           0);
  }
  template <typename Value>
  int32_t constant(const Dims& shape, tflite::ElementType type, const std::vector<Value>& values) {
    constexpr size_t kAlignment = 16;
    const size_t bytes = values.size() * sizeof(Value);
    builder_.ForceVectorAlignment(bytes, 1, kAlignment);
    buffers_.push_back(tflite::CreateBuffer(
        builder_, builder_.CreateVector(reinterpret_cast<const uint8_t*>(values.data()), bytes)));
    return tensor(shape, type, buffers_.size() - 1);
  }
  int32_t weights(const Dims& shape, int64_t fan_in) {
    return constant(shape, tflite::ElementType::FLOAT32,
                    probe_weights(product(shape), fan_in, std::ssize(buffers_)));
  }
  int32_t bias(int64_t count) {
    return constant({count}, tflite::ElementType::FLOAT32, std::vector<float>(count, 0.1F));
  }
  int32_t integers(const Dims& values) {
    return constant({std::ssize(values)}, tflite::ElementType::INT32,
                    std::vector<int32_t>(values.begin(), values.end()));
  }

  bool is_image_;  // Its channels then come last.
  flatbuffers::FlatBufferBuilder builder_;
  std::vector<flatbuffers::Offset<tflite::Buffer>> buffers_;
  std::vector<flatbuffers::Offset<tflite::TensorInfo>> tensors_;
  std::vector<flatbuffers::Offset<tflite::Operator>> operators_;
  std::vector<flatbuffers::Offset<tflite::OperatorCode>> codes_;
  std::vector<Builtin> used_;  // In the order of `codes_`.
};

}  // namespace

bool suits_tflite(const ProbeModel& model) {
  return std::ranges::all_of(
      model.layers, [](const ProbeLayer& layer) { return layer.kind < ProbeLayer::grouped_conv; });
}

std::string tflite_file_of(const ProbeModel& model) { return TfliteWriter(model).file(); }

}  // namespace npusim
