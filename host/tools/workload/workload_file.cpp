#include "host/tools/workload/workload_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "host/runtime/request_options.h"
#include "soc_configs/loader/document.h"
#include "support/file_record.h"
#include "support/text.h"

namespace npusim {
namespace {

namespace fs = std::filesystem;

constexpr int kWorkloadVersion = 1;
constexpr double kMaxSeconds = 10, kMaxBandwidth = 1e12;
constexpr size_t kMaxFrames = 100'000, kMaxModels = 64, kMaxDevices = 32;
constexpr int kHighestPriority = 255, kMaxCores = 16;

InputError past_limit(const Document& node, const std::string& cause, const std::string& fix) {
  return {"limit-exceeded", fmt::format("{}: {}", node.place, cause), fix};
}

InputError wrong_value(const Document& node, const std::string& fix) {
  return node.error(
      fmt::format("{} cannot be '{}'", node.key.empty() ? "a core" : node.key, node.text), fix);
}

int whole_number(const Document& node, int lowest, int highest) {
  const auto value = parse_quantity(node.scalar(), Unit::number);
  if (value && *value >= lowest && *value <= highest && *value == std::floor(*value)) {
    return static_cast<int>(*value);
  }
  throw wrong_value(node, fmt::format("use a whole number from {} to {}", lowest, highest));
}

double positive(const Document& node, Unit unit, const char* example) {
  const auto value = parse_quantity(node.scalar(), unit);
  if (value && *value > 0) return *value;
  throw wrong_value(node, fmt::format("write a value above zero, such as {}", example));
}

Picoseconds time_of(const Document& node, Picoseconds least) {
  const auto seconds = parse_quantity(node.scalar(), Unit::seconds);
  if (seconds && *seconds > kMaxSeconds) {
    throw past_limit(node, fmt::format("{} is more than {} s", node.key, kMaxSeconds),
                     "shorten it");
  }
  if (seconds && *seconds >= 0 && std::llround(*seconds * 1e12) >= least) {
    return std::llround(*seconds * 1e12);
  }
  throw wrong_value(node, "write a positive time with its unit, such as 20 ms");
}

double frame_rate(const Document& node) {
  constexpr double kSlowest = 1e-3;
  std::string text = lower_case(node.scalar());
  if (text.ends_with("fps")) text.resize(text.size() - 3);
  auto rate = parse_quantity(text, Unit::number);
  if (!rate) rate = parse_quantity(text, Unit::hertz);
  if (rate && *rate >= kSlowest) return *rate;
  throw wrong_value(node,
                    fmt::format("write at least {} frames a second, such as 30 fps", kSlowest));
}

// Whether it is the first of two words.
bool chooses(const Document& node, const char* first, const char* second) {
  const std::string word = lower_case(node.scalar());
  if (word == first || word == second) return word == first;
  throw wrong_value(node, fmt::format("use '{}' or '{}'", first, second));
}

bool is_blank(const Document& node) { return node.text.empty() && node.children.empty(); }

const std::vector<Document>& entries_of(const Document& node, size_t most) {
  if (node.kind != Document::Kind::list && !is_blank(node)) {
    throw node.error(fmt::format("'{}' needs a list", node.key), "start each entry with '- '");
  }
  if (node.children.size() > most) {
    throw past_limit(node, fmt::format("'{}' has more than {} entries", node.key, most),
                     "list fewer");
  }
  return node.children;
}

const std::vector<Document>& settings_of(const Document& node) {
  if (node.kind == Document::Kind::map || is_blank(node)) return node.children;
  throw node.error(fmt::format("'{}' needs keys with values", node.key),
                   "write each as 'key: value', indented below it");
}

void read_cores(const Document& node, WorkloadModel& model) {
  if (node.kind != Document::Kind::list && node.items().size() == 1) {
    if (node.text == "0") throw wrong_value(node, "a number is a count; write [0] for core 0");
    model.core_count = whole_number(node, 1, kMaxCores);
    return;
  }
  for (const Document& item : node.items()) {
    const int32_t core = whole_number(item, 0, kMaxCores - 1);
    if (std::ranges::count(model.cores, core) > 0) {
      throw node.error(fmt::format("core {} is given twice", core), "list each core once");
    }
    model.cores.push_back(core);
  }
  if (model.cores.empty()) throw node.error("'cores' is empty", "list one, or leave the line out");
  model.core_count = static_cast<int32_t>(model.cores.size());
}

InputError cores_among_options(const Document& node) {
  return node.error(fmt::format("'{}' has no place in a workload", node.key),
                    "give the model 'cores' instead");
}

void read_options(const Document& map, const fs::path& folder, std::vector<Setting>& settings) {
  for (const Document& option : settings_of(map)) {
    const OptionEntry& entry = file_option(option.key, option, kInWorkloadModel);
    std::vector<std::string> values = option.scalars();
    const std::vector<std::string> answers = {"yes", "no", "true", "false", "on", "off", "1", "0"};
    if (entry.takes == OptionEntry::Takes::nothing &&
        std::ranges::count(answers, lower_case(join(values))) == 0)
      throw wrong_value(option, "write yes or no");
    if (entry.takes == OptionEntry::Takes::value) values = {join(values, ",")};
    for (const std::string& value : values)
      settings.push_back(
          {entry.name.substr(2), entry.takes_path() ? (folder / value).string() : value});
  }
}

// A nested map is another way to write the keys that have a colon.
void read_provider_options(const Document& map, const std::string& prefix,
                           std::vector<Setting>& settings) {
  for (const Document& option : settings_of(map)) {
    const std::string key = prefix + lower_case(option.key);
    if (key.ends_with("num_cores")) throw cores_among_options(option);
    if (option.kind == Document::Kind::map) {
      read_provider_options(option, key + ":", settings);
    } else {
      settings.push_back({"option", key + "=" + join(option.scalars(), ",")});
    }
  }
}

std::vector<Picoseconds> release_times(const Document& entry, double rate, Picoseconds duration,
                                       size_t most) {
  const Document* offset = entry.find("offset");
  const Picoseconds first = offset != nullptr ? time_of(*offset, 0) : 0;
  if (offset != nullptr && first >= duration) {
    throw wrong_value(*offset, "make it shorter than the duration");
  }
  std::vector<Picoseconds> times;
  for (Picoseconds time = first; time < duration;
       time = first + std::llround(static_cast<double>(times.size()) * 1e12 / rate)) {
    if (times.size() == most) {
      throw past_limit(entry, fmt::format("the workload has more than {} frames", kMaxFrames),
                       "shorten the duration, or lower a rate");
    }
    times.push_back(time);
  }
  return times;
}

WorkloadModel read_model(const Document& entry, const fs::path& folder, Picoseconds duration,
                         size_t frames_left) {
  entry.expect_keys(
      {"name", "model", "rate", "offset", "priority", "deadline", "cores", "options", "tidl"});
  fs::path path = folder / entry.at("model").scalar();
  if (!path.has_filename()) path = path.parent_path();
  record_use(path, FileUse::kept);  // Even if an earlier model ends the command.
  WorkloadModel model{path.stem(), path, entry.place, frame_rate(entry.at("rate"))};
  if (const Document* name = entry.find("name")) model.name = name->scalar();
  const Document* deadline = entry.find("deadline");
  model.deadline = deadline != nullptr ? time_of(*deadline, 1) : std::llround(1e12 / model.rate);
  model.releases = release_times(entry, model.rate, duration, frames_left);
  if (const Document* priority = entry.find("priority")) {
    model.priority = whole_number(*priority, 0, kHighestPriority);
  }
  if (const Document* cores = entry.find("cores")) read_cores(*cores, model);
  if (const Document* options = entry.find("options"))
    read_options(*options, folder, model.settings);
  if (const Document* provider = entry.find("tidl"))
    read_provider_options(*provider, "", model.settings);
  return model;
}

double bandwidth_of(const Document& entry) {
  constexpr int kMaxPixels = 1 << 16;
  const bool pictures =
      std::ranges::any_of(std::array{"width", "height", "bytes_per_pixel", "rate"},
                          [&](const char* key) { return entry.find(key) != nullptr; });
  const Document* bandwidth = entry.find("bandwidth");
  if (pictures == (bandwidth != nullptr)) {
    throw entry.error(
        pictures ? "the traffic has both a bandwidth and a picture's format"
                 : "the traffic has no amount",
        "give either 'bandwidth', or 'width', 'height', 'bytes_per_pixel' and 'rate'");
  }
  if (bandwidth != nullptr) return positive(*bandwidth, Unit::bytes_per_second, "1.5 GB/s");
  const double width = whole_number(entry.at("width"), 1, kMaxPixels);
  const double height = whole_number(entry.at("height"), 1, kMaxPixels);
  const double bytes = positive(entry.at("bytes_per_pixel"), Unit::number, "1.5");
  return width * height * bytes * frame_rate(entry.at("rate"));
}

BackgroundTraffic read_traffic(const Document& entry) {
  entry.expect_keys(
      {"name", "direction", "priority", "bandwidth", "width", "height", "bytes_per_pixel", "rate"});
  const Document* priority = entry.find("priority");
  BackgroundTraffic traffic{
      entry.at("name").scalar(), bandwidth_of(entry),
      chooses(entry.at("direction"), "write", "read"),
      priority != nullptr ? whole_number(*priority, 0, kHighestPriority) : kHighestPriority};
  if (traffic.rate > kMaxBandwidth) {
    throw past_limit(entry, fmt::format("the traffic is more than {} GB/s", kMaxBandwidth / 1e9),
                     "lower it");
  }
  return traffic;
}

}  // namespace

bool is_workload_file(const fs::path& path) {
  const std::string extension = lower_case(path.extension().string());
  return extension == ".yaml" || extension == ".yml";
}

Workload read_workload(const fs::path& path) {
  const Document file = read_document(path);
  file.expect_version(kWorkloadVersion);
  file.expect_keys({"version", "soc", "duration", "sram", "models", "background"});
  Workload workload{.name = path.stem(), .duration = time_of(file.at("duration"), 1)};
  if (const Document* soc = file.find("soc")) {
    const bool is_file = fs::path(soc->scalar()).has_extension();
    workload.soc = is_file ? (path.parent_path() / soc->text).string() : soc->text;
    record_use(workload.soc, FileUse::kept);  // Even if --soc takes its place.
  }
  if (const Document* sram = file.find("sram")) {
    workload.splits_sram = chooses(*sram, "split", "whole");
  }

  std::set<std::string> names;
  const auto claim = [&](const std::string& name, const Document& entry) {
    if (names.insert(lower_case(name)).second) return;
    throw entry.error(fmt::format("two entries are named '{}'", name), "give each its own 'name'");
  };
  size_t frames_left = kMaxFrames;
  for (const Document& entry : entries_of(file.at("models"), kMaxModels)) {
    workload.models.push_back(
        read_model(entry, path.parent_path(), workload.duration, frames_left));
    frames_left -= workload.models.back().releases.size();
    claim(workload.models.back().name, entry);
  }
  if (workload.models.empty()) throw file.at("models").error("there are no models", "list one");
  if (const Document* background = file.find("background")) {
    for (const Document& entry : entries_of(*background, kMaxDevices)) {
      claim(workload.background.emplace_back(read_traffic(entry)).name, entry);
    }
  }
  return workload;
}

}  // namespace npusim
