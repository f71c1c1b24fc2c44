#include "host/tools/tool/report_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "host/report/json_table.h"
#include "host/samples/tensor_files.h"
#include "support/file_record.h"
#include "support/file_set.h"
#include "support/text.h"

namespace npusim {
namespace {

bool holds_model_or_sample(const std::filesystem::path& path) {
  const std::set<std::string> models = {".onnx",  ".tflite", ".npx",
                                        ".npasm", ".dla",    ".safetensors"};
  std::error_code error;
  return std::filesystem::is_regular_file(path, error) &&
         (is_sample_file(path) || models.contains(lower_case(path.extension().string())));
}

}  // namespace

void ReportFiles::declare(const Options& options, Reports kind) {
  const Options of_any_run = options.holding(kWithWorkload);
  options.holding(kWithWorkload | kWithFolder)
      .text("--json", "FILE", json, "Writes everything as JSON");
  if (kind == Reports::json) return;
  of_any_run.text("--html", "FILE", html, "Writes one page of pictures, which works offline");
  of_any_run.text("--csv", "FILE", csv, "Writes the main table for a spreadsheet");
  if (kind == Reports::pages) return;
  of_any_run.text("--trace", "FILE", trace, "Writes the timeline for Perfetto");
  of_any_run.text("--vcd", "FILE", vcd, "Writes the timeline for GTKWave");
}

void ReportFiles::take_settings(const std::vector<std::string>& words) {
  const std::set<std::string> own = {"--json", "--html", "--csv", "--trace", "--vcd"};
  for (size_t index = 0; index < words.size(); ++index) {
    const std::string& word = words[index];
    if (own.contains(word)) {
      ++index;
    } else if (!own.contains(word.substr(0, word.find('=')))) {
      settings.push_back(word);
    }
  }
}

void ReportFiles::check_distinct(const std::vector<std::string>& words) const {
  for (const std::string* path : {&json, &csv, &html, &trace, &vcd}) {
    const auto names_it = [&](const std::string& word) {
      const std::string value = word.starts_with("--") ? word.substr(word.find('=') + 1) : word;
      return would_replace(*path, value);
    };
    // After an empty variable, --json takes the name of whatever input comes next.
    if (holds_model_or_sample(*path)) {
      throw InputError("usage", fmt::format("a report would replace the model or sample {}", *path),
                       "give the report a name of its own, such as report.json");
    }
    // The first word is the command's name.
    if (path->empty() || std::count_if(words.begin() + 1, words.end(), names_it) < 2) continue;
    throw InputError("usage", fmt::format("{} is given twice, so a report would replace it", *path),
                     "give each report a file of its own");
  }
}

void ReportFiles::plan() const {
  FileSet trial;
  for (const std::string* path : {&json, &csv, &html, &trace, &vcd}) {
    if (path->empty()) continue;
    trial.expect(*path);
    planned_reports().emplace_back(*path);
  }
}

void ReportFiles::write(const Json& report, const Pictures& pictures) const {
  planned_reports().clear();
  FileSet files;
  const auto add = [&](const std::string& path, const std::function<std::string()>& text) {
    if (!path.empty()) files.add(path, text());
  };
  add(json, [&] { return json_text(report); });
  add(html, [&] {
    Json page = report;
    page["command_words"] = settings;
    return html_text(std::move(page), pictures);
  });
  add(csv, [&] { return csv_text(report); });
  if (const std::optional<Timeline>& timeline = pictures.timeline) {
    add(trace, [&] { return perfetto_text(*timeline); });
    add(vcd, [&] { return vcd_text(*timeline); });
  }
  files.commit();
}

}  // namespace npusim
