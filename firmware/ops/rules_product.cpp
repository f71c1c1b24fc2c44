#include "firmware/ops/rules.h"
#include "firmware/ops/window.h"

namespace npusim {
namespace {

// Sums of 16-bit products stay exact in a double up to this many terms.
constexpr int64_t kMaxIntegerTerms = int64_t{1} << 21;

bool is_narrow_integer(DataType dtype) {
  return dtype >= DataType::int8 && dtype <= DataType::uint16;
}

void check_optional_inputs(const Signature& signature, const Dims& result) {
  const Dims channels = {result.back()};
  for (const ConvInput input : {kBias, kScales, kZeroPoints, kPartial}) {
    const Dims& wanted = input == kPartial ? result : channels;
    if (signature.has(input) && signature.inputs[input].shape != wanted) {
      invalid("input {} must have the shape {}, not {}", static_cast<int>(input), to_string(wanted),
              to_string(signature.inputs[input].shape));
    }
  }
}

int64_t checked_packing(const Signature& signature) {
  const int64_t packing = weights_per_byte(signature.attributes);
  if (packing > 1 && signature.inputs[kWeights].dtype != DataType::int8)
    invalid("only int8 weights can be packed");
  return packing;
}

void check_filters(const Signature& signature, int64_t packing) {
  const TensorType& data = signature.inputs[kData];
  const TensorType& weights = signature.inputs[kWeights];
  require_rank(data, 4, "input");
  require_rank(weights, 4, "weight tensor");
  const int64_t groups = bounded_ints(signature.attributes, "groups", 1, 1, 1)[0];
  if (weights.shape[0] % groups != 0 || weights.shape[3] * packing * groups != data.shape[3]) {
    invalid("{} filters of {} channels in {} groups do not suit {} input channels",
            weights.shape[0], weights.shape[3], groups, data.shape[3]);
  }
}

}  // namespace

int64_t weights_per_byte(const Attributes& attributes) {
  const int64_t packing = attributes.integer("weights_per_byte", 1);
  if (packing != 1 && packing != 2) invalid("a byte holds 1 or 2 weights, not {}", packing);
  return packing;
}

std::vector<Dims> conv_shape(const Signature& signature) {
  check_filters(signature, checked_packing(signature));
  const Dims& weights = signature.inputs[kWeights].shape;
  const Window window = window_of(signature.attributes, weights[1], weights[2]);
  const Dims shape = windowed_shape(window, signature.inputs[kData], weights[0]);
  check_optional_inputs(signature, shape);
  return {shape};
}

std::vector<Dims> conv_transpose_shape(const Signature& signature) {
  check_filters(signature, 1);
  const Dims& weights = signature.inputs[kWeights].shape;
  const Dims strides = bounded_ints(signature.attributes, "strides", 2, 1, 1);
  const Dims dilations = bounded_ints(signature.attributes, "dilations", 2, 1, 1);
  const Dims pads = bounded_ints(signature.attributes, "pads", 4, -kMaxTensorBytes, 0);
  Dims shape = signature.inputs[kData].shape;
  shape[3] = weights[0];
  TensorType padded = signature.inputs[kData];  // As much as outputs one stride apart read.
  for (int i = 0; i < 2; ++i) {
    const int64_t reach = (weights[1 + i] - 1) * dilations[i];
    if (reach < 0 || reach > kMaxTensorBytes) invalid("the kernel is empty or reaches too far");
    shape[1 + i] = (shape[1 + i] - 1) * strides[i] - pads[i] - pads[2 + i] + reach + 1;
    if (shape[1 + i] < 1) invalid("the pads leave no output");
    padded.shape[1 + i] = (shape[1 + i] - 1 + reach) / strides[i] + 1;
  }
  if (!padded.within_limits()) invalid("the padded input, {}, is too large", to_string(padded));
  check_optional_inputs(signature, shape);
  return {shape};
}

std::vector<Dims> matmul_shape(const Signature& signature) {
  const Dims& a = signature.inputs[0].shape;
  const Dims& b = signature.inputs[1].shape;
  if (a.size() < 2 || b.size() < 2 || a.back() != b[b.size() - 2]) {
    invalid("cannot multiply {} by {}", to_string(a), to_string(b));
  }
  const std::vector<TensorType> batches = {{DataType::int8, Dims(a.begin(), a.end() - 2)},
                                           {DataType::int8, Dims(b.begin(), b.end() - 2)}};
  Dims shape = broadcast_shape({signature.attributes, batches})[0];
  shape.push_back(a[a.size() - 2]);
  shape.push_back(b.back());
  if (signature.has(kBias) || signature.has(kScales) || signature.has(kZeroPoints))
    invalid("a matmul takes no bias, scales or zero points");
  check_optional_inputs(signature, shape);
  return {shape};
}

std::vector<Dims> fully_connected_shape(const Signature& signature) {
  const TensorType& weights = signature.inputs[kWeights];
  require_rank(weights, 2, "weight tensor");
  Dims shape = signature.inputs[kData].shape;
  if (shape.empty() || shape.back() != weights.shape[1] * checked_packing(signature)) {
    invalid("weights of {} do not suit an input of {}", to_string(weights.shape), to_string(shape));
  }
  shape.back() = weights.shape[0];
  check_optional_inputs(signature, shape);
  return {shape};
}

void product_types(const Signature& signature, std::span<const TensorType> outputs) {
  const TensorType& data = signature.inputs[kData];
  const TensorType& weights = signature.inputs[kWeights];
  if (weights.elements() == 0) invalid("the weights are empty");
  if (is_float(data.dtype) && is_float(weights.dtype)) {
    if (signature.has(kScales) || signature.has(kZeroPoints)) {
      invalid("float weights take no scales or zero points");
    }
    return;
  }
  // Plain wide integers are exact in matrices, and in convolutions while the sums stay below 2^53.
  const auto is_plain_wide = [&](const TensorType& type) {
    return type.dtype == data.dtype && size_of(type.dtype) > 2 && type.quant == Quantization{};
  };
  if (signature.inputs.size() == 2 && is_plain_wide(data) && is_plain_wide(weights) &&
      is_plain_wide(outputs[0]))
    return;
  if (!is_narrow_integer(data.dtype) || !is_narrow_integer(weights.dtype)) {
    invalid("cannot multiply {} by {}", name_of(data.dtype), name_of(weights.dtype));
  }
  if (weights.elements() / outputs[0].shape.back() > kMaxIntegerTerms) {
    invalid("an integer sum may have at most {} terms", kMaxIntegerTerms);
  }
  for (const ConvInput input : {kBias, kZeroPoints, kPartial}) {
    if (signature.has(input) && is_float(signature.inputs[input].dtype)) {
      invalid("input {} of an integer product must hold integers", static_cast<int>(input));
    }
  }
  const TensorType& result = outputs[0];
  if (result.quantized() || is_float(result.dtype)) {
    if (!data.quantized() || !(weights.quantized() || signature.has(kScales))) {
      invalid("a scaled result needs a quantised input and quantised weights");
    }
  } else if (result.dtype != DataType::int32 && result.dtype != DataType::int64) {
    invalid("raw sums are int32 or int64, not {}", name_of(result.dtype));
  }
}

}  // namespace npusim
