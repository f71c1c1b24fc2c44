#pragma once

// The format's compact forms of a constant. Each gives the dense tensor of `type`.

#include "host/graph/narrow_types.h"
#include "host/import/tflite/tensors.h"

namespace npusim::tflite {

Tensor from_sparse(const Sparsity& sparsity, std::span<const std::byte> stored,
                   const TensorType& type);
// Codes with a scale for each block of their last axis, as fp32.
Tensor from_blocks(const Tensor& codes, const Tensor& scales, int64_t block);

}  // namespace npusim::tflite
