#include "host/samples/true_classes.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>

#include "host/samples/labels.h"
#include "host/samples/tensor_files.h"
#include "support/text.h"

namespace npusim {
namespace {

using Paths = std::vector<std::filesystem::path>;
using ClassTable = std::map<std::string, int64_t>;  // By a name in lower case.

constexpr int64_t kNoClass = -1, kSeveralClasses = -2;
constexpr size_t kMostPathParts = 8;

void enter_class(ClassTable& table, std::string_view name, int64_t number) {
  int64_t& held = table.emplace(lower_case(name), number).first->second;
  if (held != number) held = kSeveralClasses;
}

int64_t class_in(const ClassTable& table, const std::string& name) {
  const auto found = table.find(lower_case(name));
  return found == table.end() ? kNoClass : found->second;
}

std::optional<int64_t> class_number(std::string_view text, int64_t count) {
  const std::optional<int64_t> number = count_in(text);
  return number < count ? number : std::nullopt;
}

// A line such as `val/cat.jpg 281`, also as a spreadsheet saves it.
struct ListedFile {
  std::string path, number;

  explicit ListedFile(std::string line) {
    constexpr const char* kGaps = " \t,;";
    std::erase(line, '"');
    line.erase(line.find_last_not_of(kGaps) + 1);
    const size_t gap = line.find_last_of(kGaps);
    if (gap == std::string::npos || is_sample_file(line)) {
      path = line;
    } else {
      path = line.substr(0, line.find_last_not_of(kGaps, gap) + 1);
      number = line.substr(gap + 1);
    }
  }
};

// The last parts of a path, which may come from Windows.
std::string path_ending(const std::string& path, size_t count) {
  std::vector<std::string> parts = split(path, "/\\");
  std::erase(parts, ".");
  const std::span last = std::span(parts).last(std::min(count, parts.size()));
  return join({last.begin(), last.end()}, "/");
}

std::vector<std::pair<std::string, int64_t>> read_listing(const std::vector<std::string>& lines,
                                                          const std::string& file, int64_t count) {
  std::vector<std::pair<std::string, int64_t>> listing;
  for (const std::string& line : lines) {
    const ListedFile listed(line);
    if (const auto number = class_number(listed.number, count)) {
      listing.emplace_back(listed.path, *number);
    } else if (&line != lines.data() || is_sample_file(listed.path)) {  // Or else a heading.
      throw InputError("bad-input",
                       fmt::format("{} gives no class in the line '{}'", file, short_name(line)),
                       fmt::format("end each line in a whole number from 0 to {}",
                                   std::max<int64_t>(count - 1, 0)));
    }
  }
  return listing;
}

// A list may have been made in other folders, so its paths lose their first parts until some fit.
Dims classes_by_file(const Paths& samples, const std::vector<std::string>& lines,
                     const std::string& file, int64_t count) {
  const auto listing = read_listing(lines, file, count);
  Dims classes(samples.size(), kNoClass);
  const auto is_known = [](int64_t number) { return number != kNoClass; };
  for (size_t kept = kMostPathParts; kept > 0 && std::ranges::none_of(classes, is_known); --kept) {
    ClassTable table;
    for (const auto& [path, number] : listing) enter_class(table, path_ending(path, kept), number);
    for (size_t index = 0; index < samples.size(); ++index) {
      for (size_t parts = kept; parts > 0 && !is_known(classes[index]); --parts)
        classes[index] = class_in(table, path_ending(samples[index], parts));
    }
  }
  return classes;
}

// A label such as "n01440764 tench, Tinca tinca" answers to the whole, or else to a part between
// commas, or else to a word.
ClassTable classes_by_label(const std::vector<std::string>& labels, int64_t count) {
  ClassTable table;
  const std::span own = std::span(labels).last(count);
  for (const char* separators : {"", ",", " \t,"}) {
    ClassTable parts;
    for (int64_t index = 0; index < count; ++index) {
      for (const std::string& part : split(own[index], separators)) enter_class(parts, part, index);
    }
    table.merge(parts);
  }
  return table;
}

// Folders are named by their classes' numbers, or else there is one for each class, in order.
ClassTable classes_by_folder(const Paths& samples, int64_t count, Diagnostics& notes) {
  std::set<std::string> folders;
  for (const auto& sample : samples) folders.insert(sample.parent_path().filename().string());
  if (folders.size() < 2 || count == 0) return {};
  const bool numbered = std::ranges::all_of(
      folders, [&](const std::string& name) { return class_number(name, count).has_value(); });
  const char* fix = "give --labels the classes' names, one on each line, in the model's order";
  if (!numbered && std::ssize(folders) != count) {
    notes.push_back({Severity::note, "classes-unknown",
                     fmt::format("there is no top-1, since the samples are in {} folders, but the "
                                 "model has {} classes",
                                 folders.size(), count),
                     fix});
    return {};
  }
  ClassTable table;
  int64_t place = 0;
  for (const std::string& name : folders)
    enter_class(table, name, numbered ? class_number(name, count).value() : place++);
  if (numbered) return table;
  const bool as_counted = std::ranges::is_sorted(folders, in_natural_order);
  notes.push_back(
      {as_counted ? Severity::note : Severity::warning, "classes-unknown",
       "top-1 takes the folders in alphabetical order for the classes 0, 1 and so on: " +
           few_names({folders.begin(), folders.end()}),
       fix});
  return table;
}

Dims classes_of_folders(const Paths& samples, const ClassTable& table) {
  Dims classes;
  if (table.empty()) return classes;
  for (const auto& sample : samples)
    classes.push_back(class_in(table, sample.parent_path().filename().string()));
  return classes;
}

}  // namespace

bool lists_files(const std::vector<std::string>& labels) {
  return std::ranges::any_of(
      labels, [](const std::string& line) { return is_sample_file(ListedFile(line).path); });
}

Dims true_classes(const Paths& samples, const std::string& labels_path, const TensorType& scores,
                  Diagnostics& notes) {
  const int64_t count = class_count(scores);
  const std::vector<std::string> lines =
      labels_path.empty() ? std::vector<std::string>() : read_labels(labels_path);
  const bool by_file = lists_files(lines);
  if (!by_file) refuse_surplus_label(lines, labels_path, scores);
  if (!labels_path.empty() && !by_file && !labels_suit(lines, scores)) {
    throw InputError(
        "bad-input",
        fmt::format("{} has {} labels, but the model's first output has {} classes", labels_path,
                    lines.size(), count),
        "give one class on each line, or on each line a file's name and its class's number");
  }
  Dims classes =
      by_file ? classes_by_file(samples, lines, labels_path, count)
              : classes_of_folders(samples, lines.empty() ? classes_by_folder(samples, count, notes)
                                                          : classes_by_label(lines, count));
  const auto leave_out = [&](int64_t mark, const char* what, const char* fix) {
    const auto first = std::ranges::find(classes, mark);
    if (first == classes.end()) return;
    notes.push_back({Severity::warning, "samples-left-out",
                     fmt::format("top-1 leaves out {} sample(s) for which {} has {}, first {}",
                                 std::ranges::count(classes, mark),
                                 labels_path.empty() ? "the folder's name" : labels_path, what,
                                 samples[first - classes.begin()].string()),
                     fix});
    std::ranges::replace(classes, mark, kNoClass);
  };
  leave_out(
      kNoClass, "no class",
      by_file ? "add a line for each file" : "put each in a folder that is named as its class is");
  leave_out(kSeveralClasses, "several classes",
            by_file ? "list each file once, with its folder"
                    : "name each folder with a whole label that no other class has");
  return classes;
}

}  // namespace npusim
