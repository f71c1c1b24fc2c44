#include "host/tools/sweep/study_file.h"

#include <fmt/core.h>

#include <algorithm>

#include "host/runtime/request_options.h"
#include "soc_configs/loader/document.h"
#include "soc_configs/loader/schema.h"
#include "soc_configs/loader/soc_files.h"
#include "support/text.h"

namespace npusim {
namespace {

constexpr int kStudyVersion = 1;
constexpr size_t kMaxPoints = 100'000;

bool among(const std::vector<std::string>& words, const std::string& word) {
  return std::ranges::find(words, word) != words.end();
}

void require_among(const std::vector<std::string>& known, const std::string& name,
                   const Document& node, const char* what) {
  if (among(known, name)) return;
  throw node.error(fmt::format("'{}' is no {}", name, what),
                   fmt::format("did you mean '{}'?", nearest(name, known)));
}

std::vector<std::string> figure_keys() {
  SocConfig everything = soc_with_every_section();
  std::vector<std::string> keys;
  for (const Field& field : fields_of(everything)) keys.push_back(field.key);
  return keys;
}

void add_axis(Study& study, Axis::Kind kind, std::string name, const Document& node) {
  Axis axis{kind, std::move(name), node.scalars()};
  if (axis.values.empty()) throw node.error(axis.name + " has no values", "list at least one");
  if (std::ranges::find(study.axes, axis.name, &Axis::name) != study.axes.end()) {
    throw node.error(axis.name + " is given twice", "list all its values in one place");
  }
  if (kind == Axis::Kind::figure)
    require_among(figure_keys(), axis.name, node, "key of an SoC file");
  if (kind == Axis::Kind::option) axis.option = &file_option(axis.name, node, kInStudy);
  if (axis.is_flag()) {
    for (std::string& value : axis.values) {
      value = lower_case(value);
      require_among({"yes", "no", "true", "false"}, value, node, "answer");
      value = value == "yes" || value == "true" ? "yes" : "no";
    }
  }
  study.axes.push_back(std::move(axis));
  if (study.points() > kMaxPoints) {
    throw InputError("limit-exceeded",
                     fmt::format("{}: the study has more than {} points", node.place, kMaxPoints),
                     "list fewer values, or split the study");
  }
}

// A nested map is another way to write the keys that have a dot or a colon.
void add_axes(Study& study, Axis::Kind kind, const Document& map, const std::string& prefix) {
  if (map.kind != Document::Kind::map && (!map.text.empty() || !map.children.empty())) {
    throw map.error(map.key + " needs keys with values",
                    "write each as 'key: [a, b]', indented below it");
  }
  for (const Document& child : map.children) {
    std::string name = prefix + lower_case(child.key);
    if (kind == Axis::Kind::option) name = option_named(name).substr(2);
    if (child.kind == Document::Kind::map && kind == Axis::Kind::option) {
      throw child.error(
          fmt::format("'{}' takes values, and no keys", child.key),
          fmt::format("write each as on the command line, as in '{}: [NAME=VALUE]'", child.key));
    }
    if (child.kind == Document::Kind::map) {
      add_axes(study, kind, child, name + (kind == Axis::Kind::tidl ? ":" : "."));
    } else {
      add_axis(study, kind, name, child);
    }
  }
}

void add_objectives(Study& study, const Document& node) {
  std::vector<std::string> columns = result_columns();
  for (size_t axis = 2; axis < study.axes.size(); ++axis) columns.push_back(study.axes[axis].name);
  const bool directed = node.kind == Document::Kind::map;
  for (const Document& item : directed ? node.children : node.items()) {
    const std::string column = lower_case(directed ? item.key : item.scalar());
    require_among(columns, column, item, "column of the results");
    const std::string usual = column == "fps" || column == "offloaded_nodes" ? "max" : "min";
    const std::string direction = directed ? lower_case(item.scalar()) : usual;
    require_among({"min", "max"}, direction, item, "direction");
    study.objectives.push_back({column, direction == "max"});
  }
}

}  // namespace

const std::vector<std::string>& result_columns() {
  static const std::vector<std::string> kColumns = {
      "latency_ms",  "fps",       "ddr_mb",    "ddr_gbps",        "offloaded_nodes",
      "total_nodes", "subgraphs", "energy_mj", "average_power_w", "area_mm2"};
  return kColumns;
}

size_t Study::points() const {
  size_t count = 1;
  for (const Axis& axis : axes) count *= axis.values.size();
  return count;
}

std::vector<std::string> Study::values_at(size_t point) const {
  std::vector<std::string> values(axes.size());
  for (size_t axis = axes.size(); axis-- > 0;) {
    values[axis] = axes[axis].values[point % axes[axis].values.size()];
    point /= axes[axis].values.size();
  }
  return values;
}

std::string Study::path_of(const std::string& value) const {
  return std::filesystem::path(value).has_extension() ? (folder / value).lexically_normal().string()
                                                      : value;
}

std::vector<std::string> Study::options_at(size_t point) const {
  const std::vector<std::string> values = values_at(point);
  std::vector<std::string> words = {"--timing-only"};
  for (size_t index = 2; index < axes.size(); ++index) {
    const Axis& axis = axes[index];
    const std::string& value = values[index];
    if (axis.is_flag()) {
      if (value == "yes") words.push_back(axis.option->name);
    } else if (axis.option != nullptr) {
      words.push_back(fmt::format(
          "{}={}", axis.option->name,
          axis.option->takes_path() ? (folder / value).lexically_normal().string() : value));
    } else {
      words.push_back(fmt::format("--{}={}={}", axis.kind == Axis::Kind::figure ? "set" : "option",
                                  axis.name, value));
    }
  }
  return words;
}

Study read_study(const std::filesystem::path& path) {
  const Document file = read_document(path);
  file.expect_version(kStudyVersion);
  file.expect_keys({"version", "models", "socs", "options", "tidl", "set", "objectives"});
  Study study{std::filesystem::absolute(path).parent_path()};
  add_axis(study, Axis::Kind::model, "model", file.at("models"));
  add_axis(study, Axis::Kind::soc, "soc", file.at("socs"));
  study.axes[1].values = with_all_spelt_out(study.axes[1].values);
  if (const Document* map = file.find("options")) add_axes(study, Axis::Kind::option, *map, "");
  if (const Document* map = file.find("tidl")) add_axes(study, Axis::Kind::tidl, *map, "");
  if (const Document* map = file.find("set")) add_axes(study, Axis::Kind::figure, *map, "");
  if (const Document* objectives = file.find("objectives")) add_objectives(study, *objectives);
  if (study.objectives.empty()) study.objectives = {{"latency_ms"}};
  return study;
}

}  // namespace npusim
