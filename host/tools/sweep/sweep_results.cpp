#include "host/tools/sweep/sweep_results.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "soc_configs/loader/units.h"
#include "support/files.h"
#include "support/text.h"

namespace npusim {
namespace {

// An axis of sizes or rates is ranked by amount, and one of words by its order in the study.
double amount_of(const Axis& axis, const std::string& value) {
  for (const Unit unit :
       {Unit::number, Unit::bytes, Unit::hertz, Unit::seconds, Unit::bytes_per_second,
        Unit::transfers_per_second, Unit::joules, Unit::watts, Unit::square_millimetres}) {
    if (const auto amount = parse_quantity(value, unit)) return *amount;
  }
  return static_cast<double>(std::ranges::find(axis.values, value) - axis.values.begin());
}

double rank_of(const Study& study, const Json& row, const std::string& column) {
  if (row[column].is_number()) return row[column];
  if (row[column].is_null()) return NAN;
  return amount_of(*std::ranges::find(study.axes, column, &Axis::name), row[column]);
}

void mark_front(const Study& study, Json& rows, size_t first, size_t count) {
  using Costs = std::vector<double>;
  std::vector<std::pair<Costs, size_t>> candidates;
  for (size_t point = first; point < first + count; ++point) {
    if (rows[point]["status"] != "ok") continue;
    Costs& costs = candidates.emplace_back(Costs(), point).first;
    for (const Objective& objective : study.objectives) {
      const double rank = rank_of(study, rows[point], objective.column);
      costs.push_back(std::isnan(rank) ? HUGE_VAL : objective.maximize ? -rank : rank);
    }
  }
  // Once sorted, a point can be beaten only by one before it.
  std::ranges::sort(candidates);
  std::vector<Costs> front;
  for (const auto& candidate : candidates) {
    const Costs& costs = candidate.first;
    const bool ties = !front.empty() && front.back() == costs;
    const auto beats = [&](const Costs& other) {
      return std::ranges::equal(other, costs, std::less_equal());
    };
    if (!ties && std::ranges::any_of(front, beats)) continue;
    if (!ties) front.push_back(costs);
    rows[candidate.second]["pareto"] = true;
  }
}

constexpr int64_t kMaxResultBytes = int64_t{1} << 31;

// A point's place on the front follows from the other points, so it is no result of its own.
std::set<std::string> findings_of(const Json& report) {
  std::set<std::string> found = {json_text(report.at("objectives"))};
  for (Json row : report.at("rows")) {
    row.erase("pareto");
    found.insert(json_text(row));
  }
  return found;
}

bool repeats_all_of(const Json& report, const std::filesystem::path& earlier) {
  std::error_code error;
  if (!std::filesystem::exists(earlier, error)) return false;
  try {
    return std::ranges::includes(
        findings_of(report),
        findings_of(Json::parse(read_earlier_result(earlier, kMaxResultBytes))));
  } catch (const Json::exception&) {
    return false;
  }
}

}  // namespace

Json point_result(const Json& report) {
  Json result = {{"status", "ok"}};
  for (const std::string& column : result_columns()) result[column] = nullptr;
  if (!report.value("latency_ms", Json()).is_null()) {
    const Json& ddr = report.at("ddr");
    for (const char* key : {"latency_ms", "fps", "energy_mj", "average_power_w", "area_mm2"}) {
      if (!report.at(key).is_null()) result[key] = report[key].get<double>();  // A workload's fps.
    }
    result["ddr_mb"] =
        (ddr.at("read_bytes").get<double>() + ddr.at("write_bytes").get<double>()) / 1e6;
    result["ddr_gbps"] = ddr.at("average_gbps").get<double>();
    for (const char* key : {"offloaded_nodes", "total_nodes", "subgraphs"})
      result[key] = report.at("placement").at(key).get<int64_t>();
  }
  result["pareto"] = false;
  result["reason"] = nullptr;
  for (const Json& found : report.at("diagnostics")) {
    if (found.at("severity") != "error") continue;
    result["status"] = "failed";
    result["reason"] = fmt::format("{}: {}", found.at("code").get<std::string>(),
                                   found.at("message").get<std::string>());
    break;
  }
  return result;
}

Json sweep_rows(const Study& study, const std::vector<Json>& results) {
  Json rows = Json::array();
  for (size_t point = 0; point < results.size(); ++point) {
    Json& row = rows.emplace_back(Json::object());
    const std::vector<std::string> values = study.values_at(point);
    for (size_t axis = 0; axis < values.size(); ++axis) row[study.axes[axis].name] = values[axis];
    row.update(results[point]);
  }
  const size_t per_model = results.size() / study.axes[0].values.size();
  for (size_t first = 0; first < results.size(); first += per_model)
    mark_front(study, rows, first, per_model);
  return rows;
}

Diagnostics note_unlike_precisions(std::span<const Json> reports) {
  std::set<std::string> found;
  for (const Json& report : reports) {
    if (const Json precision = report.value("precision", Json()); precision.is_string())
      found.insert(precision.get<std::string>());
  }
  if (found.size() < 2) return {};
  return {
      {Severity::note, "unlike-precisions",
       "the rows are not in one precision, but in " + join({found.begin(), found.end()}, " and "),
       "give a precision, such as int8, to rank like with like"}};
}

Json axis_amounts(const Study& study) {
  Json amounts;
  for (const Axis& axis : study.axes) {
    for (const std::string& value : axis.values) amounts[axis.name][value] = amount_of(axis, value);
  }
  return amounts;
}

std::optional<std::filesystem::path> keep_earlier_results(FileSet& files,
                                                          const std::filesystem::path& folder,
                                                          const Json& report) {
  if (repeats_all_of(report, folder / "results.json")) return std::nullopt;
  std::error_code error;
  int number = 1;
  while (std::filesystem::exists(folder / "earlier" / std::to_string(number), error)) ++number;
  std::optional<std::filesystem::path> kept;
  for (const char* name : {"results.csv", "results.json", "results.html"}) {
    if (!std::filesystem::is_regular_file(folder / name, error)) continue;
    kept = folder / "earlier" / std::to_string(number);
    files.add(*kept / name, read_earlier_result(folder / name, kMaxResultBytes));
  }
  return kept;
}

}  // namespace npusim
