// Convolutions and matrix products. The input is widened once into a padded, channels-last image,
// less its zero point, so that every window is a fixed list of offsets from its first pixel.

#include "models/datapath/kernels/product.h"

#include <algorithm>
#include <optional>

#include "firmware/ops/rules.h"
#include "models/datapath/kernels/line_aligned.h"
#include "models/datapath/kernels/product_result.h"
#include "models/datapath/kernels/winograd.h"
#include "models/datapath/simd/simd.h"
#include "support/arithmetic.h"

namespace npusim {
namespace {

using simd::kPanel;

// 8-bit codes become int16_t, two to a term, and sum in int32_t. Wider ones are exact in doubles.
template <typename Sum>
class Convolution {
 public:
  Convolution(const Call& call, Geometry geometry)
      : call_(call),
        geometry_(std::move(geometry)),
        depth_(geometry_.weights.shape[3]),
        padded_depth_(round_up(depth_, kPerTerm)),
        taps_(geometry_.window[0].kernel * geometry_.window[1].kernel),
        width_(geometry_.weights.shape[0] / geometry_.groups) {
    stage_image();
    list_terms();
    if (call.has(kZeroPoints)) {
      zero_points_ = read_numbers<int64_t>(without_quantization(call.inputs[kZeroPoints]));
    }
  }

  void run() {
    const Tensor filters = with_padded_depth(geometry_.weights, shared_zero_point().value_or(0));
    ProductResult result(call_);
    if (!run_winograd(filters, result)) run_strips(filters, result);
    result.commit();
  }

 private:
  using Element = std::conditional_t<std::is_integral_v<Sum>, int16_t, Sum>;
  static constexpr int64_t kPerTerm = std::is_integral_v<Sum> ? 2 : 1;
  static constexpr int64_t kElementBytes = sizeof(Element);
  static constexpr int64_t kPair = 2 * kPanel;  // The most columns that the loops take at once.
  static constexpr int64_t kMostPairs = 4;
  static constexpr int64_t kStripBytes = int64_t{64} * 1024;
  static constexpr int64_t kBlockSums = kMostPairs * kPair * simd::kWholeRows;

  bool run_winograd(const Tensor& filters, ProductResult& result) const {
    if constexpr (std::is_integral_v<Sum>) {
      if (!Winograd::suits(geometry_)) return false;
      Winograd winograd(geometry_, image_.get());
      const LineAligned<Sum> panel(kPanel * terms_.size());
      for (int64_t column = 0; column < width_; column += kPanel) {
        const int64_t columns = std::min(kPanel, width_ - column);
        pack_weights(filters, column, columns, panel.get());
        result.store(winograd.sums(panel.get()), {0, winograd.pixels(), column, columns, kPanel});
      }
    }
    return std::is_integral_v<Sum>;
  }

  // Takes the filters in strips, whose weights stay in the host's cache while the pixels pass.
  void run_strips(const Tensor& filters, ProductResult& result) const {
    const int64_t terms = std::ssize(terms_);
    const int64_t fitting = kStripBytes / (std::max<int64_t>(terms, 1) * int64_t{sizeof(Sum)});
    const int64_t strip = std::min(round_up(width_, kPanel),
                                   std::clamp<int64_t>(fitting / kPair, 1, kMostPairs) * kPair);
    const int64_t block_rows = kBlockSums / strip / simd::kWholeRows * simd::kWholeRows;
    const LineAligned<Sum> weights(strip * terms);
    const LineAligned<Sum> sums(block_rows * strip);
    const std::vector<int64_t> rows = list_rows();
    const bool halves = filters.dtype == DataType::fp16 && geometry_.data.dtype == DataType::fp16;
    for (int64_t group = 0; group < geometry_.groups; ++group) {
      for (int64_t column = 0; column < width_; column += strip) {
        const int64_t columns = std::min(strip, width_ - column);
        const int64_t filter = group * width_ + column;
        pack_weights(filters, filter, columns, weights.get());
        const Element* image =
            image_.get() + (geometry_.depthwise ? column : group * padded_depth_);
        for (int64_t first = 0; first < std::ssize(rows); first += block_rows) {
          const int64_t count = std::min(block_rows, std::ssize(rows) - first);
          simd::multiply(simd::Product<Sum>{
              reinterpret_cast<const std::byte*>(image), std::span(rows).subspan(first, count),
              terms_, weights.get(), columns, sums.get(), strip, geometry_.depthwise, halves});
          result.store(sums.get(), {first, count, filter, columns, strip});
        }
      }
    }
  }

  static void widen(const std::byte* from, DataType dtype, int32_t zero_point, int64_t count,
                    Element* to) {
    if constexpr (std::is_integral_v<Sum>) {
      simd::widen(from, dtype == DataType::int8, zero_point, count, to);
    } else {
      decode(from, {dtype, {}, {0, zero_point}}, count, to);
    }
  }

  void stage_image() {
    const Tensor& data = geometry_.data;
    const Window& window = geometry_.window;
    TensorType type = data.type();
    type.shape[1] = image_rows_ = window[0].padded(data.shape[1]);
    type.shape[2] = window[1].padded(data.shape[2]);
    if (!geometry_.depthwise) type.shape[4] = padded_depth_;
    pixel_bytes_ = type.shape[3] * type.shape[4] * kElementBytes;
    row_bytes_ = type.shape[2] * pixel_bytes_;
    if (type.shape[0] * image_rows_ > 8 * kMaxTensorBytes / row_bytes_) {
      invalid("the padded input is too large");
    }

    const Tensor codes =
        geometry_.depthwise ? packed(data) : with_padded_depth(data, data.quant.zero_point);
    const int64_t count = type.elements();
    image_ = LineAligned<Element>(count + kPanel);
    const int64_t pixel = pixel_bytes_ / kElementBytes;
    // Rows with no padding between them are widened as one.
    const int64_t joined = type.shape[2] == data.shape[2] ? data.shape[1] : 1;
    const int64_t run = joined * data.shape[2] * pixel;
    const std::byte* from = codes.data();
    Element* filled = image_.get();
    for (int64_t n = 0; n < data.shape[0] && run > 0; ++n) {
      for (int64_t y = 0; y < data.shape[1]; y += joined, from += run * size_of(type.dtype)) {
        const int64_t row = n * image_rows_ + window[0].pad_begin + y;
        Element* const to = image_.get() + (row * type.shape[2] + window[1].pad_begin) * pixel;
        std::fill(filled, to, Element{0});
        widen(from, type.dtype, type.quant.zero_point, run, to);
        filled = to + run;
      }
    }
    std::fill(filled, image_.get() + count + kPanel, Element{0});
  }

  // Packed, and with whole terms along its last axis.
  Tensor with_padded_depth(const Tensor& tensor, int32_t zero_point) const {
    if (depth_ == padded_depth_) return packed(tensor);
    TensorType type = tensor.type();
    type.shape.back() = padded_depth_;
    Tensor padded = scratch_tensor(type);
    std::fill_n(padded.data(), type.bytes(), static_cast<std::byte>(zero_point));
    padded.shape.back() = depth_;
    copy_elements(tensor, padded);
    padded.shape.back() = padded_depth_;
    return padded;
  }

  void list_terms() {
    const Window& window = geometry_.window;
    terms_.reserve(taps_ * padded_depth_ / kPerTerm);
    for (int64_t y = 0; y < window[0].reach(); y += window[0].dilation) {
      for (int64_t x = 0; x < window[1].reach(); x += window[1].dilation) {
        const int64_t pixel = geometry_.flipped ? (window[0].reach() - 1 - y) * row_bytes_ +
                                                      (window[1].reach() - 1 - x) * pixel_bytes_
                                                : y * row_bytes_ + x * pixel_bytes_;
        for (int64_t channel = 0; channel < padded_depth_; channel += kPerTerm) {
          terms_.push_back(pixel + channel * kElementBytes);
        }
      }
    }
  }

  std::vector<int64_t> list_rows() const {
    const Window& window = geometry_.window;
    const int64_t samples = geometry_.data.shape[0];
    const int64_t step = window[1].stride * pixel_bytes_;
    std::vector<int64_t> rows(samples * geometry_.out_rows * geometry_.out_columns);
    auto row = rows.begin();
    for (int64_t n = 0; n < samples; ++n) {
      for (int64_t y = 0; y < geometry_.out_rows; ++y) {
        const int64_t first = (n * image_rows_ + y * window[0].stride) * row_bytes_;
        row = std::generate_n(row, geometry_.out_columns,
                              [step, at = first - step]() mutable { return at += step; });
      }
    }
    return rows;
  }

  int32_t zero_point_of(int64_t filter) const {
    if (zero_points_.empty()) return geometry_.weights.quant.zero_point;
    const CodeRange codes = code_range(geometry_.weights.dtype);
    if (zero_points_[filter] < codes.lowest || zero_points_[filter] > codes.highest) {
      invalid("a weight zero point of {} is impossible", zero_points_[filter]);
    }
    return static_cast<int32_t>(zero_points_[filter]);
  }

  std::optional<int32_t> shared_zero_point() const {
    if (std::ranges::adjacent_find(zero_points_, std::not_equal_to()) != zero_points_.end()) {
      return std::nullopt;
    }
    return zero_point_of(0);
  }

  // Transposes `count` filters, a panel at a time, so that a term is one vector.
  void pack_weights(const Tensor& filters, int64_t first, int64_t count, Sum* to) const {
    const int64_t terms = std::ssize(terms_);
    const std::optional<int32_t> zero_point = shared_zero_point();
    if (!zero_point || size_of(filters.dtype) * kPerTerm != 2) {
      return pack_wide_weights(filters, first, count, to);
    }
    // Pairs of codes and halves are put in order while they are narrow, and widened in one go.
    const LineAligned<uint16_t> panel(terms * kPanel);
    for (int64_t done = 0; done < count; done += kPanel, to += terms * kPanel) {
      simd::interleave(filters.data() + (first + done) * terms * 2, std::min(kPanel, count - done),
                       terms, panel.get());
      widen(reinterpret_cast<const std::byte*>(panel.get()), filters.dtype, *zero_point,
            terms * kPanel * kPerTerm, reinterpret_cast<Element*>(to));
    }
  }

  void pack_wide_weights(const Tensor& filters, int64_t first, int64_t count, Sum* to) const {
    const int64_t terms = std::ssize(terms_);
    const int64_t length = terms * kPerTerm;
    const DataType dtype = filters.dtype;
    const Tensor rows =
        scratch_tensor({sizeof(Sum) == 8 ? DataType::fp64 : DataType::fp32, {kPanel, terms}});
    if (count < kPanel) std::fill_n(rows.data(), rows.bytes(), std::byte{0});
    Tensor panel(View({rows.dtype, {terms, kPanel}}), reinterpret_cast<std::byte*>(to));
    panel.permute({1, 0});
    for (int64_t filter = 0; filter < count; ++filter) {
      Element* const row = rows.as<Element>() + filter % kPanel * length;
      widen(filters.data() + (first + filter) * length * size_of(dtype), dtype,
            zero_point_of(first + filter), length, row);
      for (int64_t tap = 0; tap < taps_ && depth_ != padded_depth_; ++tap) {
        row[tap * padded_depth_ + depth_] = 0;
      }
      if ((filter + 1) % kPanel != 0 && filter + 1 != count) continue;
      copy_elements(rows, panel);
      panel.offset += panel.bytes();
    }
  }

  const Call& call_;
  const Geometry geometry_;
  const int64_t depth_, padded_depth_, taps_, width_;
  int64_t image_rows_ = 0, row_bytes_ = 0, pixel_bytes_ = 0;
  LineAligned<Element> image_;
  std::vector<int64_t> terms_, zero_points_;
};

// Whether 8-bit products, the bias and the partial sums could together leave an int32_t.
bool may_overflow(const Call& call, const Tensor& weights) {
  constexpr double kLargestProduct = 255 * 255;
  double bound = kLargestProduct * static_cast<double>(weights.elements()) /
                 static_cast<double>(weights.shape[0]);
  for (const size_t addend : {kBias, kPartial}) {
    if (!call.has(addend) || call.inputs[addend].dtype != DataType::int32) continue;
    const Tensor codes = packed(call.inputs[addend]);
    int32_t least = 0, most = 0;
    for (const int32_t code : std::span(codes.as<int32_t>(), codes.elements())) {
      least = std::min(least, code);
      most = std::max(most, code);
    }
    bound += std::max<double>(most, -static_cast<double>(least));
  }
  return bound > INT32_MAX;
}

}  // namespace

void convolve(const Call& call, Geometry geometry) {
  const DataType data = geometry.data.dtype;
  const int64_t widest = std::max(size_of(data), size_of(geometry.weights.dtype));
  if (widest == 1 && !may_overflow(call, geometry.weights))
    return Convolution<int32_t>(call, std::move(geometry)).run();
  if (is_float(data) && widest <= 4) return Convolution<float>(call, std::move(geometry)).run();
  Convolution<double>(call, std::move(geometry)).run();
}

}  // namespace npusim
