#pragma once

// Weights that files store in types which the graph lacks.

#include <span>

#include "firmware/tensor.h"

namespace npusim {

// Two codes in a byte, the lower bits first. `type` is int8 or uint8. Throws InvalidOperation.
Tensor from_nibbles(std::span<const std::byte> stored, const TensorType& type);
Tensor from_bfloat16(const Tensor& bits);  // From dense 16-bit elements to fp32.

}  // namespace npusim
