#include <fmt/format.h>

#include <cstring>

#include "host/tools/debug/views.h"
#include "models/datapath/datapath.h"

namespace npusim {
namespace {

constexpr int64_t kMostInFull = 256, kEdge = 3;

std::string element_text(const Tensor& dense, int64_t index, NumberStyle style) {
  const int64_t size = size_of(dense.dtype);
  Tensor one(View({dense.dtype, {1}, dense.quant}), dense.data() + index * size);
  uint64_t bits = 0;
  std::memcpy(&bits, one.data(), size);
  if (style == NumberStyle::hex) return fmt::format("{:0{}x}", bits, 2 * size);
  if (is_float(one.dtype) || (style == NumberStyle::reals && one.quantized()))
    return fmt::format("{:.6g}", *converted(one, DataType::fp32).as<float>());
  if (code_range(one.dtype).lowest == 0) return std::to_string(bits);
  const int64_t unused = 64 - 8 * size;
  return std::to_string(static_cast<int64_t>(bits << unused) >> unused);
}

class TensorPrinter {
 public:
  TensorPrinter(const Tensor& tensor, NumberStyle style)
      : tensor_(to_dense(tensor)), style_(style) {}

  // The first pass finds the widest element.
  std::string text() {
    add_axis(0, 0);
    text_.clear();
    add_axis(0, 0);
    return text_ + "\n";
  }

 private:
  void add_axis(int axis, int64_t place) {
    if (axis == tensor_.rank()) {
      const std::string element = element_text(tensor_, place, style_);
      width_ = std::max(width_, element.size());
      text_ += fmt::format("{:>{}}", element, width_);
      return;
    }
    const int64_t extent = tensor_.shape[axis];
    const std::string gap = axis + 1 == tensor_.rank() ? " " : "\n" + std::string(axis + 1, ' ');
    text_ += '[';
    for (int64_t index = 0; index < extent; ++index) {
      if (index > 0) text_ += gap;
      if (index == kEdge && extent > 2 * kEdge && tensor_.elements() > kMostInFull) {
        text_ += "..." + gap;
        index = extent - kEdge;
      }
      add_axis(axis + 1, place * extent + index);
    }
    text_ += ']';
  }

  Tensor tensor_;
  NumberStyle style_;
  std::string text_;
  size_t width_ = 0;
};

}  // namespace

std::string tensor_text(const Tensor& tensor, NumberStyle style) {
  return TensorPrinter(tensor, style).text();
}

Dims place_in(const Dims& shape, int64_t element) {
  Dims place = shape;
  for (int64_t axis = std::ssize(shape) - 1; axis >= 0; element /= shape[axis--])
    place[axis] = element % shape[axis];
  return place;
}

std::string change_text(const Tensor& before, const Tensor& after) {
  const int64_t size = size_of(after.dtype);
  int64_t first = -1, count = 0;
  for (int64_t index = after.elements() - 1; index >= 0; --index) {
    if (std::memcmp(before.data() + index * size, after.data() + index * size, size) == 0) continue;
    first = index;
    ++count;
  }
  if (count == 0) return "Its values are the same as before.\n";
  return fmt::format(
      "{} from {} to {}.\n",
      after.elements() == 1
          ? "It changed"
          : fmt::format("{} of {} elements changed, first [{}]", count, after.elements(),
                        fmt::join(place_in(after.shape, first), ",")),
      element_text(before, first, NumberStyle::codes),
      element_text(after, first, NumberStyle::codes));
}

}  // namespace npusim
