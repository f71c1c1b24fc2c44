#include "host/graph/deviation.h"

#include <algorithm>
#include <cmath>

#include "models/datapath/datapath.h"

namespace npusim {

void Deviation::add(double reference, double value) {
  if (!std::isfinite(reference)) return;
  signal += reference * reference;
  const double error = std::isnan(value) ? HUGE_VAL : std::abs(value - reference);
  noise += error * error;
  largest = std::max(largest, error);
}

void Deviation::add(const Tensor& reference, const Tensor& values) {
  const Tensor wanted = converted(reference, DataType::fp64),
               got = converted(values, DataType::fp64);
  for (int64_t i = 0, count = wanted.elements(); i < count; ++i)
    add(wanted.as<double>()[i], got.as<double>()[i]);
}

void Deviation::add(std::span<const Tensor> references, std::span<const Tensor> values) {
  for (size_t i = 0; i < references.size(); ++i) add(references[i], values[i]);
}

double Deviation::sqnr_db() const { return -10 * std::log10(relative_noise()); }

}  // namespace npusim
