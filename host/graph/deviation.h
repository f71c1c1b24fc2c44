#pragma once

#include <span>

#include "firmware/tensor.h"

namespace npusim {

// How some values differ from their float references.
struct Deviation {
  double signal = 0, noise = 0;  // Sums of squares.
  double largest = 0;            // Infinite if a value is not finite where its reference is.

  void add(double reference, double value);
  void add(const Tensor& reference, const Tensor& values);
  void add(std::span<const Tensor> references, std::span<const Tensor> values);
  double relative_noise() const { return noise == 0 ? 0 : noise / signal; }
  double sqnr_db() const;  // Infinite where nothing differs.
};

}  // namespace npusim
