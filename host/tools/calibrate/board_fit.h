#pragma once

#include <functional>

#include "host/tools/calibrate/simulated_rows.h"

namespace npusim {

// Finds the figures with the least squares of the rows' logarithmic errors. What the rows leave
// open stays near a prior.
class BoardFit {
 public:
  using RowFilter = std::function<bool(const Measurement&)>;

  BoardFit(SimulatedRows& rows, Point prior) : rows_(rows), prior_(std::move(prior)) {}

  Point fit();
  // The same from `start` without some rows, with the slopes that were measured last.
  Point fit_without(const RowFilter& is_left_out, Point start);

  // By parameter and measurement: how the latency's logarithm moves across the parameter's range.
  const std::vector<std::vector<double>>& slopes() const { return slopes_; }

 private:
  void measure_slopes(const Point& point);
  std::vector<double> estimate(const Point& point) const;
  std::vector<double> residuals(const Point& point, const std::vector<double>& latencies,
                                const RowFilter& is_left_out) const;
  double loss_at(const Point& point, const RowFilter& is_left_out);
  Point best_estimate(const Point& origin, const RowFilter& is_left_out);

  SimulatedRows& rows_;
  Point prior_, probed_;  // The second is where the slopes were measured.
  std::vector<double> probed_latencies_;
  std::vector<std::vector<double>> slopes_;
};

}  // namespace npusim
