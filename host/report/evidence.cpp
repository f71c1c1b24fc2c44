#include "host/report/evidence.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "soc_configs/loader/soc_config.h"
#include "support/text.h"

namespace npusim {
namespace {

constexpr size_t kNearestNetworks = 3;
constexpr double kUnlike = 6;  // Doublings. Shapes that are further apart have nothing in common.

std::optional<double> least_distance(const WorkShape& shape, const std::vector<WorkShape>& others) {
  std::optional<double> least;
  for (const WorkShape& other : others) {
    if (other.kind != shape.kind) continue;
    const double distance = std::hypot(other.results - shape.results, other.depth - shape.depth);
    least = std::min(least.value_or(distance), distance);
  }
  return least;
}

double mean_distance(const std::vector<WorkShape>& from, const std::vector<WorkShape>& to) {
  double sum = 0, shares = 1e-9;
  for (const WorkShape& shape : from) {
    sum += shape.share * std::min(least_distance(shape, to).value_or(kUnlike), kUnlike);
    shares += shape.share;
  }
  return sum / shares;
}

std::optional<WorkShape> parse_shape(const std::string& text) {
  std::vector<std::string> words = split(text, " ");
  if (words.size() < 4) return {};
  const size_t count = words.size() - 3;
  const auto results = number_in<uint8_t>(words[count]);
  const auto depth = number_in<uint8_t>(words[count + 1]);
  const auto percent = number_in<uint8_t>(words[count + 2]);
  if (!results || !depth || !percent) return {};
  words.resize(count);
  return WorkShape{join(words, " "), *results, *depth, *percent / 100.0};
}

}  // namespace

std::optional<double> Evidence::distance_to(const WorkShape& shape) const {
  std::optional<double> least;
  for (const MeasuredNetwork& network : networks) {
    if (const std::optional<double> distance = least_distance(shape, network.shapes))
      least = std::min(least.value_or(*distance), *distance);
  }
  return least;
}

std::vector<std::string> Evidence::nearest_to(const std::vector<WorkShape>& shapes) const {
  std::multimap<double, std::string> ranked;
  for (const MeasuredNetwork& network : networks) {
    const double there = mean_distance(shapes, network.shapes);
    const double back = mean_distance(network.shapes, shapes);
    if (!shapes.empty() && there < 0.99 * kUnlike) ranked.emplace(there + back, network.name);
  }
  std::vector<std::string> names;
  for (const auto& [distance, name] : ranked) {
    if (names.size() < kNearestNetworks && std::ranges::count(names, name) == 0)
      names.push_back(name);
  }
  return names;
}

Evidence evidence_of(const SocConfig& soc) {
  const auto malformed = [&](const char* key, const std::string& item) {
    return InputError("bad-config",
                      fmt::format("{}: {} cannot hold '{}'", soc.figure(key)->place, key, item),
                      "remove the key, or let `npusim calibrate` write it again");
  };
  Evidence evidence;
  for (const std::string& item : soc.validation.networks) {
    const std::vector<std::string> sides = split(item, "=");
    if (sides.size() != 2) throw malformed("validation.networks", item);
    MeasuredNetwork network{std::string(trim(sides[0]))};
    for (const std::string& text : split(sides[1], ";")) {
      const std::optional<WorkShape> shape = parse_shape(text);
      if (!shape) throw malformed("validation.networks", item);
      network.shapes.push_back(*shape);
    }
    evidence.networks.push_back(std::move(network));
  }
  for (const std::string& item : soc.validation.looseness) {
    const std::vector<std::string> sides = split(item, "=");
    const double error = sides.size() == 2 ? number_in<double>(trim(sides[1])).value_or(-1) : -1;
    if (std::isnan(error) || error < 0 || error > 1) throw malformed("validation.looseness", item);
    evidence.looseness[std::string(trim(sides[0]))] = error;
  }
  return evidence;
}

std::vector<std::string> network_items(const Evidence& evidence) {
  std::vector<std::string> items;
  for (const MeasuredNetwork& network : evidence.networks) {
    std::vector<std::string> shapes;
    shapes.reserve(network.shapes.size());
    for (const WorkShape& shape : network.shapes) {
      shapes.push_back(fmt::format("{} {} {} {:.0f}", shape.kind, shape.results, shape.depth,
                                   100 * shape.share));
    }
    // Brackets and commas would end the item where a list is given as one text.
    const std::string name = join(split(network.name, "=,[]"), "_");
    if (!shapes.empty())
      items.push_back(fmt::format("{} = {}", name.empty() ? "_" : name, join(shapes, "; ")));
  }
  return items;
}

std::vector<std::string> looseness_items(const Evidence& evidence) {
  std::vector<std::string> items;
  items.reserve(evidence.looseness.size());
  for (const auto& [kind, error] : evidence.looseness)
    items.push_back(fmt::format("{} = {:.3f}", kind, error));
  return items;
}

}  // namespace npusim
