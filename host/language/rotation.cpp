#include "host/language/rotation.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "host/language/config.h"

namespace npusim {
namespace {

constexpr const char* kTrainedKey = "original_max_position_embeddings";
constexpr double kUsualTheta = 1e4, kTurn = 2 * std::numbers::pi;

// Gemma 3 has settings for each type of layer, and its rope_scaling amends those of one. In other
// models rope_scaling takes the place of rope_parameters.
Config rope_settings(const Config& config, const std::string& kind, bool sliding) {
  const char* layer_type = sliding ? "sliding_attention" : "full_attention";
  nlohmann::json defaults = {
      {"partial_rotary_factor", config.real("partial_rotary_factor", 1)},
      {"rope_theta", config.real("rope_theta", kUsualTheta)},
      {"max_position_embeddings", config.count("max_position_embeddings", INT32_MAX, INT32_MAX)}};
  defaults[kTrainedKey] = defaults["max_position_embeddings"];
  if (kind == "gemma3_text") {
    const Config all = config.part("rope_parameters"), own = all.part(layer_type);
    if (sliding) defaults["rope_theta"] = config.real("rope_local_base_freq", kUsualTheta);
    if (!all.has(layer_type)) defaults["rope_type"] = "default";
    const Config given = sliding ? own : config.part("rope_scaling").over(own.keys());
    return given.over(defaults).with("truncate", all.flag("truncate", true));
  }
  const Config all =
      config.part(config.turns_on("rope_scaling") ? "rope_scaling" : "rope_parameters");
  return (all.has(layer_type) ? all.part(layer_type) : all).over(defaults);
}

// Waves that are long against the trained context are stretched, and short ones kept.
void apply_llama3(const Config& rope, double trained, Rotation& rotation) {
  const double low = rope.real("low_freq_factor"), high = rope.real("high_freq_factor");
  for (double& frequency : rotation.frequencies) {
    const double waves = trained * frequency / kTurn;
    const double kept = waves <= low ? 0 : waves >= high ? 1 : (waves - low) / (high - low);
    frequency = std::lerp(frequency / rope.real("factor"), frequency, kept);
  }
}

double stretch_of(const Config& rope, double trained) {
  return rope.real("factor", rope.real("max_position_embeddings") / trained);
}

// The same idea, with a ramp over the pairs' numbers. `channels` of a head turn.
void apply_yarn(const Config& rope, double trained, double channels, Rotation& rotation) {
  const auto given = [&](const char* key, double fallback) {
    return rope.turns_on(key) ? rope.real(key) : fallback;
  };
  const auto pair_that_makes = [&](double waves) {
    return channels * std::log(trained / (waves * kTurn)) / (2 * std::log(rope.real("rope_theta")));
  };
  double first = pair_that_makes(given("beta_fast", 32));
  double last = pair_that_makes(given("beta_slow", 1));
  if (rope.flag("truncate", true)) {
    first = std::floor(first);
    last = std::ceil(last);
  }
  first = std::max(first, 0.0);
  last = std::min(last, channels - 1);
  const double stretch = stretch_of(rope, trained), ramp = last == first ? 1e-3 : last - first;
  double pair = 0;
  for (double& frequency : rotation.frequencies)
    frequency *= std::lerp(1.0, 1 / stretch, std::clamp((pair++ - first) / ramp, 0.0, 1.0));
  const auto gain = [&](double weight) {
    return 1 + weight * std::log(std::max(stretch, 1.0)) / 10;
  };
  const bool weighted = rope.turns_on("mscale") && rope.turns_on("mscale_all_dim");
  rotation.gain =
      rope.real("attention_factor",
                weighted ? gain(rope.real("mscale")) / gain(rope.real("mscale_all_dim")) : gain(1));
}

Reals divided(Reals frequencies, const Config& rope, const char* key) {
  const auto positive = [](const nlohmann::json& factor) {
    return factor.is_number() && factor > 0;
  };
  if (!rope.has(key) || !rope.at(key).is_array() || rope.at(key).size() != frequencies.size() ||
      !std::ranges::all_of(rope.at(key), positive))
    rope.refuse(key, fmt::format("a list of {} numbers above 0", frequencies.size()));
  for (size_t pair = 0; pair < frequencies.size(); ++pair)
    frequencies[pair] /= rope.at(key)[pair].get<double>();
  return frequencies;
}

void apply_long_rope(const Config& rope, double trained, Rotation& rotation) {
  rotation.trained_tokens = static_cast<int64_t>(trained);
  rotation.long_frequencies = divided(rotation.frequencies, rope, "long_factor");
  rotation.frequencies = divided(rotation.frequencies, rope, "short_factor");
  const double stretch = std::max(stretch_of(rope, trained), 1.0);
  rotation.gain =
      rope.real("attention_factor", std::sqrt(1 + std::log(stretch) / std::log(trained)));
}

}  // namespace

Reals Rotation::frequencies_for(int64_t text_tokens) const {
  if (text_tokens <= trained_tokens) return frequencies;
  if (dynamic_factor == 0) return long_frequencies;
  // The slowest pair is stretched by all of this, and the fastest not at all.
  const double stretch =
      1 +
      dynamic_factor * (static_cast<double>(text_tokens) / static_cast<double>(trained_tokens) - 1);
  Reals stretched = frequencies;
  const auto last = static_cast<double>(stretched.size()) - 1;
  for (size_t pair = 1; pair < stretched.size(); ++pair)
    stretched[pair] /= std::pow(stretch, static_cast<double>(pair) / last);
  return stretched;
}

Rotation read_rotation(const Config& config, const std::string& kind, int64_t head_depth,
                       bool sliding) {
  const Config rope = rope_settings(config, kind, sliding);
  std::string rule = rope.word("rope_type", rope.word("type", "default"));
  if (rule == "su" || (rule == "yarn" && kind == "phi3")) rule = "longrope";
  const auto trained =
      static_cast<double>((config.has(kTrainedKey) && kind != "gemma3_text" ? config : rope)
                              .count(kTrainedKey, INT32_MAX));
  const auto depth = static_cast<double>(head_depth);
  const double part = std::floor(depth * std::min(rope.real("partial_rotary_factor", 1), 1.0));
  // Only the Phi models leave a part of each head out. The rule `proportional` stops it instead.
  const double channels = kind.starts_with("phi") && rule != "proportional" ? part : depth;
  Rotation rotation;
  for (int pair = 0; 2 * pair < std::min(channels, depth - 1); ++pair)
    rotation.frequencies.push_back(std::pow(rope.real("rope_theta"), -2 * pair / channels));

  if (rule == "proportional") {
    for (double& frequency : rotation.frequencies) frequency /= rope.real("factor", 1);
    std::fill(rotation.frequencies.begin() + static_cast<int64_t>(part) / 2,
              rotation.frequencies.end(), 0);
  } else if (rule != "default" && part != channels) {
    rotation.unsupported = fmt::format("a partial_rotary_factor with the rope_type '{}'", rule);
  } else if (rule == "linear") {
    for (double& frequency : rotation.frequencies) frequency /= rope.real("factor");
  } else if (rule == "dynamic") {
    rotation.trained_tokens = rope.count("max_position_embeddings", INT32_MAX);
    rotation.dynamic_factor = rope.real("factor");
  } else if (rule == "llama3") {
    apply_llama3(rope, trained, rotation);
  } else if (rule == "yarn") {
    apply_yarn(rope, trained, channels, rotation);
  } else if (rule == "longrope") {
    apply_long_rope(rope, trained, rotation);
  } else if (rule != "default") {
    rotation.unsupported = fmt::format("the rope_type '{}'", rule);
  }
  return rotation;
}

}  // namespace npusim
