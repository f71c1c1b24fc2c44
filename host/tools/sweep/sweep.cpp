// Each finished point is a file named after all that it depends on. That is all the state that a
// sweep has, so it can be killed at any moment, and another program can fill in points too.

#include "host/tools/sweep/sweep.h"

#include <fmt/core.h>
#include <xxhash.h>
#include <map>
#include "host/report/json_table.h"
#include "host/runtime/apart.h"
#include "host/runtime/preparation.h"
#include "host/runtime/request_options.h"
#include "host/tools/run/run.h"
#include "host/tools/sweep/sweep_results.h"
#include "host/tools/workload/workload.h"
#include "host/tools/workload/workload_file.h"
#include "support/file_record.h"
#include "support/files.h"
#include "support/text.h"

namespace npusim {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kMaxHashedBytes = int64_t{1} << 31;

size_t hash_of(const std::string& bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

// Stands for the bytes of a file that may be too large to read for every point.
std::string stamp_of(const fs::path& path) {
  std::error_code missing;
  return fmt::format("{} {}", fs::file_size(path, missing),
                     fs::last_write_time(path, missing).time_since_epoch().count());
}

// An SoC file that extends no other.
std::string flattened(const SocConfig& soc) {
  Json file = {{"version", 1}, {"name", soc.name}};
  for (const Figure& figure : soc.figures)
    file[figure.key] = figure.value.empty() ? Json::array() : Json(figure.value);
  return json_text(file);
}

void run_point(const Json& entry, Json& json, Outcome& outcome) {
  RunRequest request{
      {{entry.at("soc_path").get<std::string>()}, {entry.at("model").get<std::string>()}}};
  const bool is_workload = is_workload_file(request.model.path);
  if (const std::string axis = entry.at("compile_axis"); is_workload && !axis.empty()) {
    throw InputError("usage", fmt::format("a workload takes no {}", axis),
                     "put it under a model's 'options' or 'tidl' in the workload's file");
  }
  apply_words(entry.at("options").get<std::vector<std::string>>(),
              [&](const Options& options) { declare_options(options, request); });
  const auto take = [&](const auto& result) {
    add_to_json(json, result);
    outcome.merge(result);
  };
  const auto known = std::ssize(recorded_inputs());
  is_workload ? take(run_workload(as_workload(request))) : take(run_model(request));
  for (const std::string& path : std::span(recorded_inputs()).subspan(known))
    json["other_inputs"].push_back({path, stamp_of(path)});
}

void store_point(const fs::path& file, const Json& report) {
  Json kept;
  for (const char* key : {"latency_ms", "fps", "ddr", "placement", "energy_mj", "average_power_w",
                          "area_mm2", "precision", "other_inputs", "diagnostics"})
    kept[key] = report.value(key, Json());
  write_file(file, json_text(kept));
}

// The model and the SoC are in the name of the point's file, so they are no other inputs.
void run_listed_point(const SweepRequest& request, Outcome& outcome) try {
  const Json entry = Json::parse(read_file(request.path, kMaxHashedBytes));
  for (const char* key : {"model", "soc_path"})
    record_use(entry.at(key).get<std::string>(), FileUse::read);
  Json report;
  Outcome own;
  own.attempt([&] { run_point(entry, report, own); });
  if (own.status == kBadInput) return outcome.merge(own);
  add_to_json(report, own.diagnostics);
  store_point(fs::path(request.folder) / "point.json", report);
} catch (const Json::exception&) {
  throw InputError("bad-config", request.path + " is no point of a sweep",
                   "give one entry of the list that --pending makes");
}

class Sweep {
 public:
  explicit Sweep(const SweepRequest& request)
      : request_(request), folder_(request.folder), study_(read_study(request.path)) {}

  void run(SweepResult& result) {
    fingerprint_inputs();
    std::vector<Json> results(study_.points());
    precisions_.resize(results.size());
    std::vector<size_t> pending;
    for (size_t point = 0; point < results.size(); ++point) {
      results[point] = stored_result(point);
      if (results[point].is_null()) pending.push_back(point);
    }
    result.points = results.size();
    result.pending = pending.size();
    if (request_.lists_pending) {
      record_named_files();
      result.json = {{"socs", socs_}, {"pending", Json::array()}};
      for (const size_t point : pending) result.json["pending"].push_back(entry_of(point));
      return;
    }

    size_t done = results.size() - pending.size();
    run_apart(
        pending.size(),
        [&](size_t job, Json& json, Outcome& own) { run_point(entry_of(pending[job]), json, own); },
        [&](size_t job, const Json& report) {
          results[pending[job]] = take_result(pending[job], report);
          // A file may turn up, and a process that was killed may finish another time.
          if (report.at("status") != kBadInput) store_point(file_for(pending[job]), report);
          if (request_.progress) request_.progress(++done, results.size());
        });
    record_named_files();
    finish(sweep_rows(study_, results), result);
  }

 private:
  // A folder's files are too many to read, so their sizes and dates stand for them.
  static size_t hash_of_model(const fs::path& path) {
    if (!is_folder(path)) return hash_of(read_file(path, kMaxHashedBytes));
    size_t hash = 0;
    std::error_code error;
    for (fs::recursive_directory_iterator entry(path, error); !error && entry != fs::end(entry);
         entry.increment(error)) {
      hash ^= hash_of(entry->path().string() + stamp_of(entry->path()));
    }
    return hash;
  }

  void fingerprint_inputs() {
    const size_t program = hash_of(read_file("/proc/self/exe", kMaxHashedBytes));
    for (const std::string& model : study_.axes[0].values) {
      models_[model] = program ^ hash_of_model(study_.folder / model);
    }
    for (const std::string& soc : study_.axes[1].values)
      socs_[soc] = flattened(load_soc(study_.path_of(soc)));
  }

  // Those that a model names, whether or not a point came so far as to read them.
  void record_named_files() const {
    for (const std::string& model : study_.axes[0].values) {
      Outcome().attempt([&] {
        const std::string path = model_path(model);
        if (!is_workload_file(path)) return static_cast<void>(import_graph({path}));
        for (const WorkloadModel& own : read_workload(path).models) import_graph({own.path});
      });
    }
  }

  fs::path file_for(size_t point) const {
    const std::vector<std::string> values = study_.values_at(point);
    const std::string inputs = fmt::format("{}\n{}\n{}", models_.at(values[0]), socs_.at(values[1]),
                                           join(study_.options_at(point), "\n"));
    return fs::path(folder_) / "points" / fmt::format("{:016x}.json", hash_of(inputs));
  }

  std::string model_path(const std::string& model) const {
    return (study_.folder / model).lexically_normal();
  }

  // All that run_point needs. `compile_axis` is what a workload would refuse.
  Json entry_of(size_t point) const {
    const std::vector<std::string> values = study_.values_at(point);
    const auto compiles = std::ranges::find_if(study_.axes, [](const Axis& axis) {
      return axis.kind == Axis::Kind::tidl ||
             (axis.option != nullptr && !axis.option->holds(kWithWorkload));
    });
    return {{"model", model_path(values[0])},
            {"soc", values[1]},
            {"soc_path", study_.path_of(values[1])},
            {"options", study_.options_at(point)},
            {"compile_axis", compiles == study_.axes.end() ? "" : compiles->name},
            {"report", file_for(point)}};
  }

  Json take_result(size_t point, const Json& report) {
    precisions_[point] = {{"precision", report.value("precision", Json())}};
    for (const Json& found : report.at("diagnostics"))
      assumes_sparsity_ = assumes_sparsity_ || found.at("code") == "assumed-sparsity";
    return point_result(report);
  }

  // Null if the point has no file or a damaged one, or if another file that it read has changed.
  Json stored_result(size_t point) {
    std::error_code error;
    if (!fs::exists(file_for(point), error)) return nullptr;
    try {
      const Json report = Json::parse(read_earlier_result(file_for(point), kMaxHashedBytes));
      for (const Json& input : report.value("other_inputs", Json())) {
        const std::string path = input.at(0);
        if (stamp_of(path) != input.at(1)) return nullptr;
        record_use(path, FileUse::read);
      }
      return take_result(point, report);
    } catch (const Json::exception&) {
      return nullptr;
    }
  }

  void finish(const Json& rows, SweepResult& result) const {
    Json& json = result.json;
    json["schema"] = kReportSchema;
    json["simulated"] = result.pending;
    for (const Objective& objective : study_.objectives)
      json["objectives"][objective.column] = objective.maximize ? "max" : "min";
    json["amounts"] = axis_amounts(study_);
    json["rows"] = rows;
    FileSet files;
    const std::optional<fs::path> kept = keep_earlier_results(files, folder_, json);
    files.add(fs::path(folder_) / "results.csv", json_table(rows, kSweepDigits).csv());
    files.add(fs::path(folder_) / "results.json", json_text(json));
    files.add(fs::path(folder_) / "results.html", html_text(json));
    files.commit();
    if (kept) {
      result.add({{Severity::warning, "results-replaced",
                   fmt::format("{} held the results of another study, which are now in {}", folder_,
                               kept->string()),
                   "give each study a folder of its own"}});
    }
    note_precisions(result);
    if (assumes_sparsity_) {
      result.add({{Severity::note, "assumed-sparsity",
                   "a sweep sees no weights, and takes their share of zeros from weights.sparsity",
                   "state it under `set`; it is 0 by default"}});
    }

    std::vector<std::string> reasons;
    for (const Json& row : rows) {
      if (row["status"] != "ok") reasons.push_back(row["reason"]);
    }
    if (reasons.empty()) return;
    result.add(
        {{reasons.size() == rows.size() ? Severity::error : Severity::warning, "points-failed",
          fmt::format("{} of {} points failed, the first with {}", reasons.size(), rows.size(),
                      reasons[0]),
          "the column `reason` has each one's cause"}});
  }

  // Unless the study varies them, they are each SoC's usual one.
  void note_precisions(SweepResult& result) const {
    const auto chooses = [](const Axis& axis) {
      return axis.name == "precision" || axis.name == "tensor_bits" || axis.name == "cpu-only";
    };
    if (std::ranges::any_of(study_.axes, chooses)) return;
    const size_t per_model = precisions_.size() / study_.axes[0].values.size();
    for (size_t first = 0; first < precisions_.size(); first += per_model) {
      const Diagnostics notes =
          note_unlike_precisions(std::span(precisions_).subspan(first, per_model));
      if (!notes.empty()) return result.add(notes);
    }
  }

  const SweepRequest& request_;
  std::string folder_;
  Study study_;
  std::map<std::string, size_t> models_;     // Their hashes.
  std::map<std::string, std::string> socs_;  // Their flattened files.
  std::vector<Json> precisions_;             // By point.
  bool assumes_sparsity_ = false;
};

}  // namespace

SweepResult run_sweep(const SweepRequest& request) {
  SweepResult result;
  result.attempt(
      [&] { request.runs_point ? run_listed_point(request, result) : Sweep(request).run(result); });
  return result;
}

}  // namespace npusim
