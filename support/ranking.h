#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace npusim {

// The indices of the `count` largest values, largest first.
inline std::vector<size_t> largest(const std::vector<double>& values, size_t count) {
  std::vector<size_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t index) {
    return std::isnan(values[index]) ? -HUGE_VAL : values[index];
  });
  order.resize(std::min(count, order.size()));
  return order;
}

}  // namespace npusim
