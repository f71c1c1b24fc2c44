#include "host/tools/calibrate/measurements.h"

#include <csv.h>
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "host/runtime/preparation.h"
#include "host/tools/run/board_times.h"
#include "soc_configs/loader/units.h"
#include "support/diagnostic.h"
#include "support/encoding.h"
#include "support/file_record.h"
#include "support/files.h"
#include "support/text.h"

namespace npusim {
namespace {

namespace fs = std::filesystem;
using Row = std::vector<std::string>;

constexpr int64_t kMaxFileBytes = 1 << 20;

std::vector<Row> parse_rows(std::string_view text, char delimiter, bool& ends_in_quotes) {
  std::vector<Row> rows(1);
  const auto add_field = [](void* field, size_t size, void* into) {
    static_cast<std::vector<Row>*>(into)->back().emplace_back(
        trim({static_cast<char*>(field), size}));
  };
  const auto add_row = [](int, void* into) {
    static_cast<std::vector<Row>*>(into)->emplace_back();
  };
  csv_parser parser;
  csv_init(&parser, 0);
  csv_set_delim(&parser, delimiter);
  csv_parse(&parser, text.data(), text.size(), add_field, add_row, &rows);
  csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
  ends_in_quotes = csv_fini(&parser, add_field, add_row, &rows) != 0;
  csv_free(&parser);
  std::erase_if(rows,
                [](const Row& row) { return join(row, "").empty() || row[0].starts_with('#'); });
  return rows;
}

// Spreadsheets also save tabs, and semicolons where decimals have a comma.
char delimiter_of(std::string_view text) {
  for (const char delimiter : {';', '\t'}) {
    bool open = false;
    const std::vector<Row> rows = parse_rows(text, delimiter, open);
    if (!rows.empty() && rows[0].size() > 1) return delimiter;
  }
  return ',';
}

InputError flaw(const std::string& place, const std::string& cause, const std::string& fix) {
  return {"bad-measurements", fmt::format("{}: {}", place, cause), fix};
}

// A quote that is left open takes the rows after it into its field.
void check_quotes(const std::vector<Row>& rows, bool ends_in_quotes, char delimiter,
                  const std::string& file) {
  const auto has_rows = [&](const std::string& field) {
    const std::vector<std::string> lines = split(field, "\r\n");
    return lines.size() > 1 && std::any_of(lines.begin() + 1, lines.end(), [&](const auto& line) {
             return std::ranges::count(line, delimiter) + 1 >=
                    std::max<int64_t>(std::ssize(rows[0]) - 1, 2);
           });
  };
  const auto open = std::ranges::find_if(
      rows, [&](const Row& row) { return std::ranges::any_of(row, has_rows); });
  if (open == rows.end() && !ends_in_quotes) return;
  throw flaw(fmt::format("{}, row {}", file, std::min(open - rows.begin() + 1, std::ssize(rows))),
             "a quote opens a field, and nothing closes it before the next row",
             "close the quote, or remove it");
}

void check_headings(const Row& headings, const std::string& file, Diagnostics& notes) {
  Row absent = {"graph", "latency_ms", "soc", "precision", "options", "method", "family", "scored"},
      unread;
  std::set<std::string> seen;
  for (const std::string& heading : headings) {
    if (heading.empty()) continue;
    if (!seen.insert(lower_case(heading)).second)
      throw flaw(file, fmt::format("two columns are named '{}'", heading), "keep one of them");
    // Columns such as "sources" are no slip for this one.
    if (lower_case(heading) == "source") continue;
    if (std::erase(absent, lower_case(heading)) == 0) unread.push_back(heading);
  }
  for (const std::string& heading : unread) {
    // Any short word is within two edits of "soc".
    const std::optional<std::string> meant = slip_for(heading, absent);
    if (meant && (meant != "soc" || lower_case(heading).starts_with("so")))
      throw flaw(file, fmt::format("there is no column '{}'", heading),
                 fmt::format("did you mean '{}'? If not, give it another name", *meant));
  }
  if (unread.empty()) return;
  notes.push_back({Severity::note, "option-ignored",
                   fmt::format("{}: these columns are not read: {}", file, join(unread)),
                   "those that count are graph, latency_ms, soc, precision, options, method, "
                   "family, source and scored"});
}

fs::path find_model(const fs::path& folder, const std::string& name, const std::string& place) {
  std::error_code error;
  for (const fs::path& path : {folder / name, folder / "graphs" / (name + ".onnx")}) {
    record_use(path, FileUse::kept);  // Even if its row is for another vendor.
    if (fs::is_regular_file(path, error)) return path;
  }
  throw flaw(place, fmt::format("there is no model '{}'", name),
             "give its path from the CSV file's folder, or put NAME.onnx in graphs/ there");
}

// Relatives mostly start alike, as yolov5s and yolox do. One family alone could not be left out.
void guess_families(std::vector<Measurement>& rows) {
  constexpr size_t kLetters = 3;
  const auto family = [](const Measurement& row) {
    return lower_case(row.model.stem().string()).substr(0, kLetters);
  };
  if (std::ranges::all_of(rows,
                          [&](const Measurement& row) { return family(row) == family(rows[0]); }))
    return;
  for (Measurement& row : rows) row.family = family(row);
}

}  // namespace

std::vector<Measurement> read_measurements(const fs::path& path, Diagnostics& notes) {
  const std::string text = text_of(read_file(path, kMaxFileBytes));
  const char delimiter = delimiter_of(text);
  bool ends_in_quotes = false;
  const std::vector<Row> rows = parse_rows(text, delimiter, ends_in_quotes);
  check_quotes(rows, ends_in_quotes, delimiter, path);
  const Row headings = rows.empty() ? Row() : rows[0];
  check_headings(headings, path, notes);
  const auto column = [&](const char* name) -> size_t {
    return std::ranges::find(headings, name, lower_case) - headings.begin();
  };
  if (std::max(column("graph"), column("latency_ms")) == headings.size()) {
    throw flaw(path,
               fmt::format("it needs the columns graph and latency_ms, but has '{}'",
                           join(headings, "', '")),
               "save it as UTF-8 CSV, with the columns' names in the first row");
  }
  std::vector<Measurement> measurements;
  for (size_t index = 1; index < rows.size(); ++index) {
    const std::string place = fmt::format("{}, row {}", path.string(), index + 1);
    Row row = rows[index];
    if (row.size() > headings.size() && !row[headings.size()].empty()) {
      throw flaw(place, "it has more fields than there are columns", "write decimals with a point");
    }
    row.resize(headings.size() + 1);
    const auto field = [&](const char* name) { return row[column(name)]; };
    const std::string scored = lower_case(field("scored"));
    if (scored == "no" || scored == "false" || scored == "n" || scored == "0") continue;
    if (!std::set<std::string>{"", "yes", "true", "y", "1"}.contains(scored))
      throw flaw(place, fmt::format("scored cannot be '{}'", field("scored")), "write yes or no");
    std::string milliseconds = field("latency_ms");
    if (delimiter == ';') std::ranges::replace(milliseconds, ',', '.');
    const auto latency = parse_quantity(milliseconds, Unit::number);
    if (!latency || *latency <= 0) {
      throw flaw(place, fmt::format("'{}' is no latency", field("latency_ms")),
                 "write milliseconds, as in 2.45");
    }
    const auto precision = precision_named(lower_case(field("precision")));
    if (!precision && !field("precision").empty()) {
      throw flaw(place, fmt::format("'{}' is no precision", field("precision")),
                 "write int8, int16 or fp16");
    }
    measurements.push_back({field("soc"), field("graph"),
                            find_model(path.parent_path(), field("graph"), place), precision,
                            *latency, std::string(trim(field("options") + " " + field("method"))),
                            lower_case(field("family")), place});
    measurements.back().source = lower_case(field("source"));
  }
  if (column("family") == headings.size()) guess_families(measurements);
  for (Measurement& row : measurements) {
    if (row.family.empty()) row.family = row.network;
  }
  return measurements;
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
