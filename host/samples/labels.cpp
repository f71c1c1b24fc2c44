#include "host/samples/labels.h"

#include <fmt/core.h>

#include <set>

#include "models/datapath/datapath.h"
#include "support/diagnostic.h"
#include "support/encoding.h"
#include "support/files.h"
#include "support/ranking.h"
#include "support/text.h"

namespace npusim {

std::vector<std::string> read_labels(const std::filesystem::path& path) {
  constexpr int64_t kMaxLabelBytes = 16 << 20;
  const std::string text = text_of(read_file(path, kMaxLabelBytes));
  if (text.find('\0') != std::string::npos) {
    throw InputError(
        "bad-input",
        fmt::format("{} is no text, or UTF-16 without a byte-order mark", path.string()),
        "save it as UTF-8");
  }
  return split(text, "\r\n");
}

int64_t class_count(const TensorType& scores) {
  const int64_t count = scores.elements();
  return count >= 2 && std::ranges::max(scores.shape) == count ? count : 0;
}

// Label files for TensorFlow's classifiers start with "background", which other models lack.
bool labels_suit(const std::vector<std::string>& labels, const TensorType& scores) {
  const std::set<std::string> no_class = {
      "background", "bg",   "dummy", "???",   "none",   "n/a",   "unlabeled", "unlabelled",
      "unknown",    "void", "other", "label", "labels", "class", "classes",   "name"};
  const auto count = static_cast<size_t>(class_count(scores));
  if (count == 0 || labels.size() != count + 1) return count > 0 && labels.size() == count;
  return std::ranges::any_of(split(lower_case(labels[0]), " \t_,:;'\""),
                             [&](const std::string& word) { return no_class.contains(word); });
}

void refuse_surplus_label(const std::vector<std::string>& labels, const std::string& file,
                          const TensorType& scores) {
  const int64_t count = class_count(scores);
  if (count == 0 || std::ssize(labels) != count + 1 || labels_suit(labels, scores)) return;
  throw InputError(
      "bad-input",
      fmt::format("{} has {} labels for {} classes, so either '{}' or '{}' is one too many", file,
                  labels.size(), count, short_name(labels.front()), short_name(labels.back())),
      "remove the surplus line, or name the first 'background' if that is what it is");
}

std::string top_classes(const Tensor& scores, const std::vector<std::string>& labels) {
  constexpr size_t kTopClasses = 3;
  const auto count = static_cast<size_t>(scores.elements());
  if (class_count(scores.type()) == 0) return "";
  const Tensor reals = converted(scores, DataType::fp64);
  const std::vector<double> values(reals.as<double>(), reals.as<double>() + count);
  const bool named = labels_suit(labels, scores.type());
  std::string text;
  for (const size_t index : largest(values, kTopClasses)) {
    const std::string label = named ? labels[index + labels.size() - count] : "";
    text += fmt::format("    {:>5}  {:<9.4g} {}", index, values[index], printable(label));
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

std::optional<int64_t> peak_of(const Tensor& tensor) {
  if (count_non_finite(tensor).nans > 0) return std::nullopt;
  const Tensor reals = converted(tensor, DataType::fp64);
  const std::span values(reals.as<double>(), reals.elements());
  return std::ranges::max_element(values) - values.begin();
}

}  // namespace npusim
