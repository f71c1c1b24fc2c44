// A simulation is slow beside an optimiser's step. So one neighbour for each parameter tells how
// much of each row's time is in proportion to it, or to its inverse. MINPACK minimises the errors
// of that estimate, each step is checked by simulation, and the neighbours are simulated again only
// when they lead no further.

#include "host/tools/calibrate/board_fit.h"

#include <cminpack.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace npusim {
namespace {

constexpr double kProbe = 0.1;  // Wide enough to see past the steps that tiling makes.
// For each row, crossing a figure's whole range costs as much as a 10% error in one. Past so many
// rows the weight stops growing, and the rows begin to outvote the prior.
constexpr double kPriorWeightPerRow = 0.01;
constexpr size_t kMostPriorRows = 30;
constexpr double kPastTheRange = 30;  // The residual for each whole range that a figure is past it.
constexpr int kMaxSlopes = 3, kMaxSteps = 5;
constexpr double kLeastGain = 0.02;  // Of the loss, for another step.

double span_of(const Figure& figure) { return std::log(figure.plausible[1] / figure.plausible[0]); }

// A time that shortens a row is taken off it. Any other figure that does so is a rate.
bool is_time(const Figure& figure) { return figure.unit == Unit::seconds; }

double sum_of_squares(const std::vector<double>& values) {
  return std::inner_product(values.begin(), values.end(), values.begin(), 0.0);
}

using Residuals = std::function<std::vector<double>(const Point&)>;

Point least_squares(Point point, Residuals residuals) {
  const auto evaluate = [](void* function, int, int count, const double* at, double* values, int) {
    std::ranges::copy((*static_cast<Residuals*>(function))({at, at + count}), values);
    return 0;
  };
  std::vector<double> values = residuals(point);
  const auto m = static_cast<int>(values.size()), n = static_cast<int>(point.size());
  std::vector<int> pivots(n);
  std::vector<double> work(m * n + 5 * n + m);
  lmdif1(evaluate, &residuals, m, n, point.data(), values.data(), 1e-6, pivots.data(), work.data(),
         static_cast<int>(work.size()));
  return point;
}

}  // namespace

void BoardFit::measure_slopes(const Point& point) {
  probed_ = point;
  probed_latencies_ = rows_.predict(point);
  std::vector<Point> neighbours(point.size(), point);
  for (size_t k = 0; k < point.size(); ++k) neighbours[k][k] += point[k] > 0.5 ? -kProbe : kProbe;
  rows_.simulate(neighbours);
  slopes_.clear();
  for (size_t k = 0; k < point.size(); ++k) {
    const double span = span_of(rows_.parameters()[k]), step = neighbours[k][k] - point[k];
    std::vector<double>& slope = slopes_.emplace_back(rows_.predict(neighbours[k]));
    for (size_t row = 0; row < slope.size(); ++row) {
      const double change = slope[row] / probed_latencies_[row] - 1;
      const double exponent =
          is_time(rows_.parameters()[k]) ? span : std::copysign(span, change * step);
      slope[row] = exponent * change / std::expm1(exponent * step);
    }
  }
}

// Of each row, the milliseconds that depend on the parameters.
std::vector<double> BoardFit::estimate(const Point& point) const {
  std::vector<double> parts(probed_latencies_.size());
  for (size_t k = 0; k < point.size(); ++k) {
    const double span = span_of(rows_.parameters()[k]);
    const double factor = std::exp(span * (point[k] - probed_[k]));
    for (size_t row = 0; row < parts.size(); ++row) {
      const double share = slopes_[k][row] / span;
      parts[row] +=
          probed_latencies_[row] *
          (share > 0 || is_time(rows_.parameters()[k]) ? share * factor : -share / factor);
    }
  }
  return parts;
}

std::vector<double> BoardFit::residuals(const Point& point, const std::vector<double>& latencies,
                                        const RowFilter& is_left_out) const {
  std::vector<double> values;
  for (size_t row = 0; row < latencies.size(); ++row) {
    const Measurement& measured = rows_.measurements()[row];
    if (!is_left_out(measured)) values.push_back(std::log(latencies[row] / measured.latency_ms));
  }
  const double weight =
      std::sqrt(kPriorWeightPerRow * static_cast<double>(std::min(values.size(), kMostPriorRows)));
  for (size_t k = 0; k < point.size(); ++k) {
    values.push_back(weight * (point[k] - prior_[k]));
    values.push_back(kPastTheRange * (point[k] - std::clamp(point[k], 0.0, 1.0)));
  }
  return values;
}

double BoardFit::loss_at(const Point& point, const RowFilter& is_left_out) {
  return sum_of_squares(residuals(point, rows_.predict(point), is_left_out));
}

Point BoardFit::best_estimate(const Point& origin, const RowFilter& is_left_out) {
  constexpr double kLeastShare = 0.02;  // Of a row's latency, that any figures leave of it.
  const std::vector<double> simulated = rows_.predict(origin), estimated = estimate(origin);
  Point best = least_squares(origin, [&](const Point& point) {
    std::vector<double> latencies = estimate(point);
    for (size_t row = 0; row < latencies.size(); ++row) {
      latencies[row] =
          std::max(simulated[row] + latencies[row] - estimated[row], kLeastShare * simulated[row]);
    }
    return residuals(point, latencies, is_left_out);
  });
  for (double& value : best) value = std::clamp(value, 0.0, 1.0);
  return best;
}

Point BoardFit::fit_without(const RowFilter& is_left_out, Point start) {
  double reach = 1;  // The share of the estimate's step that is taken.
  for (int step = 0; step < kMaxSteps && !start.empty(); ++step) {
    Point next = best_estimate(start, is_left_out);
    for (size_t k = 0; k < next.size(); ++k) next[k] = std::lerp(start[k], next[k], reach);
    const double before = loss_at(start, is_left_out), after = loss_at(next, is_left_out);
    if (after < before) start = next;
    if (after < before * (1 - kLeastGain)) continue;
    if (after < before * (1 + kLeastGain)) break;
    reach /= 3;
  }
  return start;
}

Point BoardFit::fit() {
  const auto none = [](const Measurement& /*row*/) { return false; };
  Point point = prior_;
  for (int round = 0; round < kMaxSlopes && !point.empty(); ++round) {
    measure_slopes(point);
    const double before = loss_at(point, none);
    point = fit_without(none, point);
    if (loss_at(point, none) > before * (1 - 5 * kLeastGain)) break;
  }
  return point;
}

}  // namespace npusim
