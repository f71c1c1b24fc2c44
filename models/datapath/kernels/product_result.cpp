#include "models/datapath/kernels/product_result.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "firmware/ops/rules.h"
#include "models/datapath/simd/simd.h"
#include "models/datapath/value_flags.h"

namespace npusim {

ProductResult::ProductResult(const Call& call)
    : call_(call),
      output_(call.output()),
      channels_(output_.shape.back()),
      integers_(!is_float(call.inputs[kData].dtype)),
      result_(output_) {
  if (call.has(kBias)) bias_ = packed(call.inputs[kBias]);
  if (call.has(kPartial)) partial_ = packed(call.inputs[kPartial]);
  if (!integers_) return;
  bias_.quant = partial_.quant = {};
  const bool narrow =
      size_of(call.inputs[kData].dtype) == 1 && size_of(call.inputs[kWeights].dtype) == 1;
  // TFLite's 16-bit kernels sum in the type of their bias.
  wide_sums_ = bias_.present() ? size_of(bias_.dtype) == 8 : !narrow;
  wraps_ = !wide_sums_ && (narrow || call.operation.rounding == Rounding::tflite) &&
           size_of(output_.dtype) <= 4;
  if (!is_float(output_.dtype)) codes_ = clamped_codes(call.operation, output_);
  if (output_.quantized() || is_float(output_.dtype)) read_scales();
  narrow_bias_.resize(channels_ + simd::kPanel);
  if (bias_.dtype == DataType::int32) {
    std::copy_n(bias_.as<int32_t>(), channels_, narrow_bias_.begin());
  } else if (bias_.present()) {
    std::ranges::copy(read_numbers<int64_t>(bias_), narrow_bias_.begin());
  }
}

void ProductResult::read_scales() {
  const float data = call_.inputs[kData].quant.scale;
  const float result = output_.quantized() ? output_.quant.scale : 1;
  const bool per_channel = call_.has(kScales);
  scales_ = per_channel ? read_numbers<float>(call_.inputs[kScales])
                        : std::vector<float>{call_.inputs[kWeights].quant.scale};
  // In these two cases TFLite multiplies the scales in fp32, and otherwise in fp64.
  const bool fp32_product = !per_channel && (kind_of(call_.operation.op) == OpKind::matrix ||
                                             call_.inputs[kData].dtype == DataType::uint8);
  if (call_.operation.rounding == Rounding::tflite) {
    mantissas_.reserve(channels_ + simd::kPanel);
    exponents_.reserve(channels_ + simd::kPanel);
  }
  for (float& scale : scales_) {
    if (!(scale >= 0) || std::isinf(scale)) invalid("a weight scale of {} is impossible", scale);
    if (call_.operation.rounding == Rounding::tflite) {
      const double product = fp32_product ? double{data * scale} : double{data} * scale;
      const Multiplier multiplier = Multiplier::of(product / result);
      mantissas_.push_back(multiplier.mantissa);
      exponents_.push_back(multiplier.exponent);
    }
    scale = std::min(data * scale / result, std::numeric_limits<float>::max());
  }
  const auto spread = [&](auto& values) {
    if (!values.empty()) values.resize(channels_ + simd::kPanel, values.back());
  };
  spread(scales_);
  spread(mantissas_);
  spread(exponents_);
}

std::byte* ProductResult::place(int64_t row, int64_t column) const {
  return result_.data() + (row * channels_ + column) * size_of(output_.dtype);
}

template <typename Number>
void ProductResult::add(const Tensor& addend, int64_t first, std::vector<Number>& buffer,
                        Number* sums) {
  if (!addend.present()) return;
  decode(addend.data() + first * size_of(addend.dtype), addend, std::ssize(buffer), buffer.data());
  std::transform(buffer.begin(), buffer.end(), sums, sums,
                 [](Number a, Number b) { return static_cast<Number>(wrapping(a) + wrapping(b)); });
}

template <typename Real>
void ProductResult::store_reals(Real* sums, const SumBlock& block) {
  const Clamp<Real> clamp(call_.attributes());
  std::vector<Real> buffer(block.columns);
  for (int64_t i = 0; i < block.rows && partial_.present(); ++i) {
    add(partial_, (block.first_row + i) * channels_ + block.first_column, buffer,
        sums + i * block.pitch);
  }
  if (bias_.present()) {
    decode(bias_.data() + block.first_column * size_of(bias_.dtype), bias_, block.columns,
           buffer.data());
    for (Real* row = sums; row < sums + block.rows * block.pitch; row += block.pitch) {
      std::transform(buffer.begin(), buffer.end(), row, row, std::plus<>());
    }
  }
  // Rows that adjoin both here and in the result are stored as one.
  const int64_t joined =
      block.columns == block.pitch && block.columns == channels_ ? block.rows : 1;
  const size_t run = joined * block.columns;
  for (int64_t i = 0; i < block.rows; i += joined) {
    Real* const row = sums + i * block.pitch;
    clamp.apply({row, run});
    encode(row, joined * block.columns, output_, call_.operation.rounding,
           place(block.first_row + i, block.first_column));
  }
}

int64_t ProductResult::scaled(int64_t sum, int64_t channel) const {
  if (mantissas_.empty()) {
    return std::llrint(std::clamp(static_cast<float>(sum) * scales_[channel], -0x1p62F, 0x1p62F));
  }
  const Multiplier multiplier{mantissas_[channel], exponents_[channel]};
  return wide_sums_ ? multiplier.times_wide(sum) : multiplier.times(static_cast<int32_t>(sum));
}

template <typename Sum>
void ProductResult::store_integers(const Sum* sums, const SumBlock& block) {
  const TensorType plain{output_.dtype};
  const Clamp<float> clamp(call_.attributes());
  std::vector<int64_t> totals(block.columns);
  std::vector<int64_t> buffer(block.columns);
  std::vector<float> reals(is_float(output_.dtype) ? block.columns : 0);
  for (int64_t row = block.first_row; row < block.first_row + block.rows;
       ++row, sums += block.pitch) {
    std::transform(sums, sums + block.columns, totals.begin(), [](double sum) {
      return static_cast<int64_t>(std::clamp(sum, -0x1p62, 0x1p62));
    });
    add(partial_, row * channels_ + block.first_column, buffer, totals.data());
    add(bias_, block.first_column, buffer, totals.data());
    if (wraps_) {
      for (int64_t& total : totals) {
        if (!std::in_range<int32_t>(total)) raise_sum_overflow();
        total = static_cast<int32_t>(total);
      }
    }
    std::byte* const to = place(row, block.first_column);
    if (is_float(output_.dtype)) {
      for (int64_t i = 0; i < block.columns; ++i) {
        reals[i] = static_cast<float>(totals[i]) * scales_[block.first_column + i];
      }
      clamp.apply(reals);
      encode(reals.data(), block.columns, plain, Rounding::onnx, to);
      continue;
    }
    if (output_.quantized()) {
      for (int64_t i = 0; i < block.columns; ++i) {
        totals[i] = scaled(totals[i], block.first_column + i) + output_.quant.zero_point;
      }
    }
    for (int64_t& total : totals) total = std::clamp(total, codes_.lowest, codes_.highest);
    encode(totals.data(), block.columns, plain, Rounding::onnx, to);
  }
}

void ProductResult::store(int32_t* sums, const SumBlock& block) {
  const bool raw = output_.dtype == DataType::int32 && !output_.quantized() && !bias_.present() &&
                   !call_.attributes().has("clamp");
  if (wide_sums_ || (partial_.present() && partial_.dtype != DataType::int32) ||
      (!raw && size_of(output_.dtype) != 1)) {
    return store_integers(sums, block);
  }
  for (int64_t i = 0; i < block.rows && (raw || partial_.present()); ++i) {
    int32_t* const row = sums + i * block.pitch;
    const int64_t first = (block.first_row + i) * channels_ + block.first_column;
    if (partial_.present()) {
      std::transform(row, row + block.columns, partial_.as<int32_t>() + first, row,
                     [](uint32_t a, uint32_t b) { return static_cast<int32_t>(a + b); });
    }
    if (raw) std::copy_n(row, block.columns, result_.tensor().as<int32_t>() + first);
  }
  if (raw) return;
  const bool tflite = !mantissas_.empty();
  const int64_t column = block.first_column;
  simd::requantize({sums, block.rows, block.columns, block.pitch, &narrow_bias_[column],
                    tflite ? nullptr : &scales_[column], tflite ? &mantissas_[column] : nullptr,
                    tflite ? &exponents_[column] : nullptr, output_.quant.zero_point,
                    static_cast<int32_t>(codes_.lowest), static_cast<int32_t>(codes_.highest),
                    place(block.first_row, column), channels_});
}

void ProductResult::store(float* sums, const SumBlock& block) { store_reals(sums, block); }

void ProductResult::store(double* sums, const SumBlock& block) {
  integers_ ? store_integers(sums, block) : store_reals(sums, block);
}

}  // namespace npusim
