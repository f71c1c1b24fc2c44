#include "host/graph/narrow_types.h"

#include <cstring>

#include "firmware/ops/rules.h"

namespace npusim {

Tensor from_nibbles(std::span<const std::byte> stored, const TensorType& type) {
  if (std::ssize(stored) * 2 < type.elements()) invalid("a 4-bit tensor lacks values");
  Tensor dense = Tensor::allocate(type);
  const std::span codes(dense.as<int8_t>(), type.elements());
  const int sign = type.dtype == DataType::int8 ? 8 : 0;
  for (size_t i = 0; i < codes.size(); ++i) {
    const int nibble = std::to_integer<int>(stored[i / 2]) >> (i % 2 * 4) & 15;
    codes[i] = static_cast<int8_t>((nibble ^ sign) - sign);
  }
  return dense;
}

// A bfloat16 is the upper half of an fp32.
Tensor from_bfloat16(const Tensor& bits) {
  Tensor reals = Tensor::allocate({DataType::fp32, bits.shape});
  for (int64_t i = 0, count = bits.elements(); i < count; ++i)
    std::memcpy(reals.data() + 4 * i + 2, bits.data() + 2 * i, 2);
  return reals;
}

}  // namespace npusim
