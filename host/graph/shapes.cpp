#include <algorithm>
#include <numeric>

#include "host/graph/graph_builder.h"
#include "support/arithmetic.h"

namespace npusim {

int64_t normalized_axis(int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) invalid("a tensor of rank {} has no axis {}", rank, axis);
  return axis < 0 ? axis + rank : axis;
}

Dims normalized_axes(Dims axes, int rank) {
  for (int64_t& axis : axes) axis = normalized_axis(axis, rank);
  std::ranges::sort(axes);
  axes.erase(std::unique(axes.begin(), axes.end()), axes.end());
  return axes;
}

Dims with_inferred_extent(Dims shape, int64_t elements) {
  const auto open = std::ranges::find(shape, -1);
  if (open == shape.end()) return shape;
  *open = 1;
  const int64_t known = within_limits({DataType::int8, shape}, "the new shape").elements();
  if (known == 0) invalid("the new shape has both a -1 and a 0");
  *open = elements / known;
  return shape;
}

Dims axis_range(int64_t first, int64_t end) {
  Dims axes(std::max<int64_t>(end - first, 0));
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

Dims squeezed(const Dims& shape, const Dims& axes) {
  const Dims dropped = normalized_axes(axes, static_cast<int>(shape.size()));
  Dims result;
  for (int axis = 0; axis < std::ssize(shape); ++axis) {
    const bool drop = axes.empty() ? shape[axis] == 1 : std::ranges::binary_search(dropped, axis);
    if (!drop) result.push_back(shape[axis]);
  }
  return result;
}

Dims unsqueezed(Dims shape, const Dims& axes) {
  const Dims added = normalized_axes(axes, static_cast<int>(shape.size() + axes.size()));
  if (added.size() != axes.size()) invalid("an axis is named twice");
  for (const int64_t axis : added) shape.insert(shape.begin() + axis, 1);
  return shape;
}

TensorType within_limits(TensorType type, const std::string& name) {
  if (type.within_limits()) return type;
  if (std::ranges::min(type.shape) < 0) invalid("'{}' is {}", name, to_string(type));
  throw PastLimit(fmt::format("'{}' is {}; the limits are {} axes and {} bytes", name,
                              to_string(type), kMaxRank, kMaxTensorBytes));
}

int64_t same_padding(int64_t extent, int64_t kernel, int64_t stride, int64_t dilation) {
  if (std::min({kernel, stride, dilation}) < 1 ||
      std::max({kernel, stride, dilation}) > kMaxTensorBytes) {
    invalid("a kernel size, stride or dilation is out of range");
  }
  const int64_t covered = (ceil_div(extent, stride) - 1) * stride + (kernel - 1) * dilation + 1;
  return std::max<int64_t>(covered - extent, 0);
}

}  // namespace npusim
