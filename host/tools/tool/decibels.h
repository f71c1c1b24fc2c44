#pragma once

#include <fmt/core.h>

#include <cmath>

namespace npusim {

inline std::string decibels(double value) {
  if (std::isnan(value) || value == -HUGE_VAL) return "overflow";
  return std::isfinite(value) ? fmt::format("{:.1f} dB", value) : "-";
}

}  // namespace npusim
