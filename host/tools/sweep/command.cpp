#include <fmt/core.h>
#include <filesystem>
#include "host/report/json_table.h"
#include "host/tools/sweep/sweep.h"
#include "host/tools/tool/progress.h"
#include "host/tools/tool/subcommand.h"
#include "support/text.h"

namespace npusim {
namespace {

constexpr size_t kRowsShown = 20;

void print_front(const Json& rows) {
  Json front = Json::array();
  for (Json row : rows) {
    if (row["pareto"] != true || front.size() == kRowsShown) continue;
    for (const char* key :
         {"status", "pareto", "reason", "fps", "total_nodes", "subgraphs", "average_power_w"})
      row.erase(key);
    front.push_back(row);
  }
  if (front.empty()) return;
  for (const char* key : {"model", "soc", "offloaded_nodes"}) {
    const auto differs = [&](const Json& row) { return row[key] != rows[0][key]; };
    if (std::any_of(rows.begin(), rows.end(), differs)) continue;
    for (Json& row : front) row.erase(key);
  }
  fmt::print("\n{}:\n{}Energy and area are estimates.\n",
             front.size() == kRowsShown ? "The start of the Pareto front" : "The Pareto front",
             json_table(front, kSweepDigits).text());
}

class SweepCommand : public Subcommand {
 public:
  explicit SweepCommand(const Options& options) {
    options.required("STUDY", "", request_.path, "A YAML file of models, SoCs and values to cross");
    options.required("-o,--output", "DIR", request_.folder, "Gets results.csv, .json and .html");
    options.flag("--pending", request_.lists_pending,
                 "Runs nothing, and lists the unfinished points in --json");
    options.flag("--point", request_.runs_point,
                 "Takes one entry of that list for the study, and writes its result as point.json");
  }

  void run(Findings& findings) override {
    const SweepResult result = run_sweep(request_);
    findings.merge(result);
    findings.json.update(result.json);
    if (result.status == kBadInput || result.json.empty()) return;
    if (request_.lists_pending)
      return fmt::print("{} of {} points are pending\n", result.pending, result.points);
    fmt::print("{} points, {} simulated now, in {}\n", result.points, result.pending,
               printable((std::filesystem::path(request_.folder) / "results.csv").string()));
    print_front(result.json["rows"]);
  }

 private:
  SweepRequest request_{.progress = show_progress};
};

}  // namespace

std::unique_ptr<Subcommand> sweep_command(const Options& options) {
  return std::make_unique<SweepCommand>(options);
}

}  // namespace npusim
