// A simulation is slow beside an optimiser's step. So one neighbour for each parameter gives a
// linear model, which NLopt minimises within a trust region. Each step is checked by simulation,
// and the slopes are measured again only when they lead no further.

#include "host/session/board_fit.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlopt.hpp>
#include <numeric>
#include <set>

#include "host/compiler/compiler.h"
#include "host/driver/board.h"
#include "host/report/terminal.h"
#include "host/session/apart.h"
#include "host/session/board_times.h"
#include "host/session/preparation.h"
#include "host/session/request_options.h"
#include "support/text.h"

namespace npusim {
namespace {

using Point = BoardFit::Point;

constexpr double kProbe = 0.1;  // Wide enough to see past the steps that tiling makes.
// For each row, crossing a figure's whole range costs as much as a 10% error in one. Past so many
// rows the weight stops growing, and the rows begin to outvote the prior.
constexpr double kPriorWeightPerRow = 0.01;
constexpr size_t kMostPriorRows = 30;
constexpr int kMaxSlopes = 3, kMaxSteps = 5;
constexpr double kLeastGain = 0.02;  // Of the loss, for another step.
constexpr char kFailed = '!';

// Logarithmic errors as a linear function of the parameters.
struct LinearModel {
  Point origin, prior;
  std::vector<double> errors;
  std::vector<std::vector<double>> slopes;  // By parameter, then by measurement.

  static double loss(const Point& point, std::vector<double>& gradient, void* self) {
    const LinearModel& model = *static_cast<LinearModel*>(self);
    std::vector<double> errors = model.errors;
    const double weight =
        kPriorWeightPerRow * static_cast<double>(std::min(errors.size(), kMostPriorRows));
    double total = 0;
    for (size_t k = 0; k < point.size(); ++k) {
      total += weight * std::pow(point[k] - model.prior[k], 2);
      for (size_t row = 0; !model.slopes.empty() && row < errors.size(); ++row) {
        errors[row] += model.slopes[k][row] * (point[k] - model.origin[k]);
      }
    }
    for (size_t k = 0; k < gradient.size(); ++k) {
      gradient[k] = 2 * std::inner_product(errors.begin(), errors.end(), model.slopes[k].begin(),
                                           weight * (point[k] - model.prior[k]));
    }
    return std::inner_product(errors.begin(), errors.end(), errors.begin(), total);
  }

  double loss_at(const Point& point) {
    std::vector<double> none;
    return loss(point, none, this);
  }
  double loss_at_origin() { return loss_at(origin); }

  Point best_within(double radius) {
    Point lowest, highest, point = origin;
    for (const double value : origin) {
      lowest.push_back(std::max(value - radius, 0.0));
      highest.push_back(std::min(value + radius, 1.0));
    }
    nlopt::opt optimizer(nlopt::LD_MMA, origin.size());
    optimizer.set_lower_bounds(lowest);
    optimizer.set_upper_bounds(highest);
    optimizer.set_min_objective(loss, this);
    optimizer.set_xtol_abs(1e-6);
    optimizer.set_maxeval(20'000);
    double least = 0;
    optimizer.optimize(point, least);
    return point;
  }
};

bool is_left_out(const Measurement& row, const std::string& name) {
  return !name.empty() && (row.family.empty() ? row.network : row.family) == name;
}

bool reshapes(const ModelRequest& model) {
  return !model.import.input_shapes.empty() || !model.import.signature.empty() ||
         model.import.cuts() || !model.resize.empty();
}

RunRequest request_for(const Measurement& row) {
  RunRequest request{{{row.soc}, {row.model}}};
  try {
    apply_words(row.options, [&](const Options& options) { declare_options(options, request); });
    request.soc.name = row.soc;
    if (row.precision && !request.model.cpu_only) request.model.precision = row.precision;
  } catch (const InputError& error) {
    throw InputError("bad-measurements",
                     fmt::format("{}: {}", row.place, error.diagnostics()[0].message),
                     "write its options as for `npusim run`");
  }
  return request;
}

}  // namespace

BoardFit::BoardFit(std::vector<Measurement> measurements, Progress progress)
    : measurements_(std::move(measurements)), progress_(std::move(progress)) {
  for (const Measurement& row : measurements_) {
    const size_t index = requests_.size();
    if (index > 0 && !row.layer.empty() && row.place == measurements_[index - 1].place) {
      first_alike_.push_back(first_alike_.back());
      requests_.emplace_back();
      feels_.emplace_back();
      continue;
    }
    first_alike_.push_back(index);
    const RunRequest& request = requests_.emplace_back(request_for(row));
    Diagnostics notes;
    add_parameters(load_soc(request.soc, notes));
    if (!reshapes(request.model) && !graphs_.contains(row.model))
      graphs_[row.model] = import_graph(request.model);
  }
}

// A figure that the row's own options set has no range, and so stays as they have it.
void BoardFit::add_parameters(const SocConfig& soc) {
  std::vector<size_t>& felt = feels_.emplace_back();
  const bool on_arm = requests_.back().model.cpu_only;
  for (const Figure& figure : soc.figures) {
    if (figure.plausible.empty() || (on_arm && !figure.key.starts_with("cpu."))) continue;
    const auto same = [&](const Figure& other) {
      return other.place == figure.place && other.key == figure.key;
    };
    felt.push_back(std::ranges::find_if(parameters_, same) - parameters_.begin());
    if (felt.back() == parameters_.size()) parameters_.push_back(figure);
  }
}

Point BoardFit::as_given() const {
  Point point;
  for (const Figure& figure : parameters_) {
    const std::vector<double>& ends = figure.plausible;
    point.push_back(std::log(std::clamp(figure.number, ends[0], ends[1]) / ends[0]) /
                    std::log(ends[1] / ends[0]));
  }
  return point;
}

std::string BoardFit::value_at(const Point& point, size_t parameter) const {
  const Figure& figure = parameters_[parameter];
  const double value =
      figure.plausible[0] * std::pow(figure.plausible[1] / figure.plausible[0], point[parameter]);
  const double rounded = std::stod(fmt::format("{:.3g}", value));
  return figure.unit == Unit::bytes ? fmt::format("{:.0f} B", rounded) : figure.text_for(rounded);
}

std::vector<std::string> BoardFit::overrides_for(size_t row, const Point& point) const {
  std::vector<std::string> overrides;
  for (const size_t k : feels_[first_alike_[row]])
    overrides.push_back(parameters_[k].key + "=" + value_at(point, k));
  return overrides;
}

// Gives whether the Arm cores took part, and then each row's latency in picoseconds.
std::string BoardFit::simulate_here(const Job& job) const {
  RunRequest request = requests_[job.first];
  std::ranges::copy(job.second, std::back_inserter(request.soc.overrides));
  try {
    Diagnostics notes;
    const SocConfig soc = load_soc(request.soc, notes);
    const Graph graph =
        reshapes(request.model) ? import_graph(request.model) : graphs_.at(request.model.path);
    const CompileOptions options = compile_options(request.model, graph, soc, false, notes);
    const Stream stream = compile(graph, target_of(request.model, &soc), options).stream;
    Board board(soc, {.timing_only = true});
    const Trace trace = board.run(board.load(stream, {.validate = false}), {}).trace;
    std::string text = std::to_string(engines_in_use(stream.commands).count(Engine::cpu));
    if (measurements_[job.first].layer.empty()) return fmt::format("{} {}", text, trace.latency);
    const Report report = make_report(stream, soc.name, &trace);
    for (size_t row = job.first; row < measurements_.size() && first_alike_[row] == job.first;
         ++row) {
      // A layer that is only a view here still needs a logarithm.
      const double predicted = predict_layer({measurements_[row].layer}, report).predicted_us;
      text += fmt::format(" {}", 1e6 * std::max(predicted, 1.0));
    }
    return text;
  } catch (const Error& error) {
    return kFailed + error.diagnostics().front().message;
  }
}

void BoardFit::simulate(const std::vector<Point>& points) {
  std::set<Job> missing;
  for (const Point& point : points) {
    for (size_t row = 0; row < measurements_.size(); ++row) missing.insert(job_for(row, point));
  }
  std::erase_if(missing, [&](const Job& job) { return simulated_.contains(job); });
  const std::vector<Job> jobs(missing.begin(), missing.end());
  size_t done = 0;
  std::set<size_t> off_arm;
  run_apart(
      jobs.size(),
      [&](size_t job, Json& json, Outcome& /*outcome*/) {
        json["text"] = simulate_here(jobs[job]);
      },
      [&](size_t job, const Json& report) {
        const auto text = report.contains("text") ? std::optional(report["text"].get<std::string>())
                                                  : std::nullopt;
        if (!text || text->starts_with(kFailed)) {
          throw Rejection("cannot-simulate",
                          fmt::format("{}: {}", measurements_[jobs[job].first].place,
                                      text ? text->substr(1) : "its process was killed"),
                          "check that `npusim run` takes the row's model, precision and options");
        }
        for (const std::string& picoseconds : split(text->substr(1), " "))
          simulated_[jobs[job]].push_back(std::stod(picoseconds) / 1e9);
        if (text->starts_with('0')) off_arm.insert(jobs[job].first);
        if (progress_) progress_(++done, jobs.size());
      });
  for (const size_t row : off_arm) forget_arm(row, points.front());
}

// The Arm cores' figures need not be tried on a network that runs without them.
void BoardFit::forget_arm(size_t row, const Point& point) {
  const std::vector<double> latencies = simulated_.at(job_for(row, point));
  std::erase_if(feels_[row], [&](size_t k) { return parameters_[k].key.starts_with("cpu."); });
  simulated_[job_for(row, point)] = latencies;
}

std::vector<double> BoardFit::predict(const Point& point) {
  simulate({point});
  std::vector<double> latencies;
  latencies.reserve(measurements_.size());
  for (size_t row = 0; row < measurements_.size(); ++row)
    latencies.push_back(simulated_.at(job_for(row, point))[row - first_alike_[row]]);
  return latencies;
}

std::vector<double> BoardFit::errors_at(const Point& point, const std::string& left_out) {
  std::vector<double> errors = predict(point);
  for (size_t row = 0; row < errors.size(); ++row)
    errors[row] = is_left_out(measurements_[row], left_out)
                      ? 0
                      : std::log(errors[row] / measurements_[row].latency_ms);
  return errors;
}

void BoardFit::measure_slopes(const Point& point) {
  const std::vector<double> here = errors_at(point, "");
  std::vector<Point> neighbours(point.size(), point);
  for (size_t k = 0; k < point.size(); ++k) neighbours[k][k] += point[k] > 0.5 ? -kProbe : kProbe;
  simulate(neighbours);
  slopes_.clear();
  for (size_t k = 0; k < point.size(); ++k) {
    std::vector<double>& slope = slopes_.emplace_back(errors_at(neighbours[k], ""));
    for (size_t row = 0; row < slope.size(); ++row)
      slope[row] = (slope[row] - here[row]) / (neighbours[k][k] - point[k]);
  }
}

Point BoardFit::fit(Point start, const Point& prior, const std::string& left_out) {
  if (start.empty()) return start;
  const auto model_at = [&](const Point& point) {
    LinearModel model{point, prior, errors_at(point, left_out), slopes_};
    for (std::vector<double>& slope : model.slopes) {
      for (size_t row = 0; row < slope.size(); ++row)
        slope[row] *= is_left_out(measurements_[row], left_out) ? 0 : 1;
    }
    return model;
  };
  // Leaving some rows out moves the figures little, so the whole fit's slopes serve.
  const bool reuses = !left_out.empty() && !slopes_.empty();
  for (int round = 0; round < (reuses ? 1 : kMaxSlopes); ++round) {
    if (!reuses) measure_slopes(start);
    LinearModel model = model_at(start);
    const double before = model.loss_at_origin();
    double radius = reuses ? 0.5 : 0.3;
    for (int step = 0; step < kMaxSteps; ++step) {
      const double loss = model.loss_at_origin();
      const Point next = model.best_within(radius);
      if (model.loss_at(next) > loss * (1 - kLeastGain)) break;
      if (LinearModel tried = model_at(next); tried.loss_at_origin() < loss) {
        model = std::move(tried);
      } else {
        radius /= 3;
      }
    }
    start = model.origin;
    if (model.loss_at_origin() > before * (1 - 5 * kLeastGain)) break;
  }
  return start;
}

std::vector<Measurement> layer_measurements(const std::string& folder, const std::string& log,
                                            const SocConfig& soc, Diagnostics& notes) {
  constexpr size_t kFolds = 4;  // Every fourth layer is left out together.
  std::vector<Measurement> rows;
  for (const MeasuredLayer& layer :
       read_board_times(log, import_graph({folder}).file.compiled, soc, notes)) {
    rows.push_back({.network = short_name(layer.name),
                    .model = folder,
                    .latency_ms = layer.microseconds / 1e3,
                    .family = std::to_string(rows.size() % kFolds),
                    .place = log,
                    .layer = layer.name});
  }
  return rows;
}

}  // namespace npusim
