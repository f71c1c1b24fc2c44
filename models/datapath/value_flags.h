#pragma once

// Like a floating-point unit's status flags, these say where a run first left the real numbers.

#include <optional>
#include <span>

#include "firmware/ops/operation.h"

namespace npusim {

enum class ValueFlag : uint8_t {
  infinity,  // From inputs that are all finite: an overflow, or a division by zero.
  nan,
  sum_overflow,     // A sum of products left its integer accumulator.
  integer_by_zero,  // Its result is whatever the divider gives.
};

struct FlaggedStage {
  ValueFlag flag = ValueFlag::infinity;
  size_t stage = 0;    // In its command.
  size_t command = 0;  // In its stream.
};

struct NonFinite {
  int64_t infinities = 0, nans = 0;
};
NonFinite count_non_finite(const Tensor& tensor);

// For a kernel whose results do not show it. It stays raised until it is cleared.
void raise_sum_overflow();
void clear_sum_overflow();

// What an operation that has just been computed raises.
std::optional<ValueFlag> raised_flag(const Operation& operation, std::span<const Tensor> inputs,
                                     std::span<const Tensor> outputs);

}  // namespace npusim
