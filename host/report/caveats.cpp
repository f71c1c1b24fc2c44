// How far to trust a latency. docs/reference/accuracy.md has the method.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "host/report/report.h"
#include "models/cost/work.h"
#include "soc_configs/loader/soc_config.h"
#include "support/text.h"

namespace npusim {
namespace {

// Four in five of normal errors lie within 1.6 times their mean size. The mechanisms were chosen
// with every network in view, so a truly new one needs somewhat more.
constexpr double kMeansPerSpread = 2.1;

// These are assumed, as logarithms of a factor.
constexpr double kUnfittedSpread = 0.5, kKindSpread = 0.7, kTypeSpread = 0.3, kCoresSpread = 0.35;
constexpr double kSocSpread = 0.3, kEditSpread = 0.1, kSpreadPerDoubling = 0.1;

constexpr double kShareWorthSaying = 0.01;

std::string number_type(const Stage& product) {
  const DataType type = product.inputs[kWeights].dtype;
  if (is_float(type)) return std::string(name_of(type));
  if (product.packing() > 1) return "w4a16";
  if (size_of(type) < size_of(product.inputs[kData].dtype)) return "w8a16";
  return fmt::format("int{}{}", 8 * size_of(type),
                     product.op == Op::matmul && size_of(type) > 1 ? " attention" : "");
}

bool affects_timing(const std::string& key) {
  return !key.starts_with("validation.") && !key.starts_with("energy.") &&
         !key.starts_with("area.") && !key.ends_with("_area");
}

class Doubts {
 public:
  // Without a timing, whatever occurs at all counts in full.
  Doubts(const Stream& stream, const SocConfig& soc, const Timing* timing)
      : stream_(stream),
        soc_(soc),
        timing_(timing),
        layers_(stream.layers),
        layer_of_(assign_layers(stream, layers_)) {}

  std::vector<Doubt> find() {
    if (!soc_.validation.measured) found_.push_back({soc_.name, 1, kSocSpread});
    if (std::ranges::any_of(stream_.engines, [](const EngineNeed& need) { return need.count > 1; }))
      found_.push_back({"several cores", 1 - share_on_arm(), kCoresSpread});
    add_edits(true);
    add_edits(false);
    if (!soc_.validation.covers.empty()) add_work();
    std::erase_if(found_, [](const Doubt& doubt) { return doubt.share < kShareWorthSaying; });
    return found_;
  }

 private:
  double share_of(const std::set<size_t>& layers) const {
    if (timing_ == nullptr) return layers.empty() ? 0 : 1;
    double microseconds = 0;
    for (const size_t layer : layers) microseconds += timing_->layers[layer].duration_us;
    return microseconds / std::max(1e3 * timing_->latency_ms, 1e-9);
  }

  double share_on_arm() const {
    std::set<size_t> on_arm;
    for (size_t layer = 0; layer < layers_.size(); ++layer) {
      if (layers_[layer].engine == Engine::cpu) on_arm.insert(layer);
    }
    return timing_ == nullptr ? 0 : share_of(on_arm);
  }

  void add_edits(bool of_arm) {
    std::vector<std::string> keys;
    double doublings = 0;
    for (const Figure& figure : soc_.figures) {
      if (!figure.edited_from || !affects_timing(figure.key) ||
          figure.key.starts_with("cpu.") != of_arm)
        continue;
      keys.push_back(figure.key);
      doublings += figure.edit_doublings;
    }
    if (keys.empty()) return;
    found_.push_back({"an SoC with edits to " + join(keys), of_arm ? share_on_arm() : 1,
                      std::min(kEditSpread + kSpreadPerDoubling * doublings, kUnfittedSpread)});
  }

  void add_work() {
    std::map<std::string, std::set<size_t>> kinds, types;  // With the layers that have each.
    for (size_t index = 0; index < stream_.commands.size(); ++index) {
      const Command& command = stream_.commands[index];
      if (kind_of(command.queue.engine).moves_data()) continue;
      const auto note = [&](auto& into, std::string_view word) {
        const std::string name =
            fmt::format("{}{}", word, command.queue.engine == Engine::cpu ? " on Arm" : "");
        if (std::ranges::count(soc_.validation.covers, lower_case(name)) == 0)
          into[name].insert(layer_of_[index]);
      };
      for (const Stage& stage : command.stages) {
        if (kind_of(stage.op) == OpKind::control) continue;
        // These take the cycles of select_boxes, which are fitted to boards.
        if (lists_boxes(stage.op) && command.queue.engine != Engine::cpu) continue;
        note(kinds, kind_of_work(stage));
        if (!is_product(stage)) continue;
        note(types, number_type(stage));
      }
    }
    for (const auto& [name, layers] : kinds)
      found_.push_back({name, share_of(layers), kKindSpread});
    for (const auto& [name, layers] : types)
      found_.push_back({name, share_of(layers), kTypeSpread});
  }

  const Stream& stream_;
  const SocConfig& soc_;
  const Timing* timing_;
  std::vector<Layer> layers_;
  std::vector<size_t> layer_of_;  // By command.
  std::vector<Doubt> found_;
};

}  // namespace

Diagnostics caveats(const SocConfig& soc, const std::vector<Doubt>& doubts) {
  Diagnostics notes;
  std::vector<std::string> headlines = soc.hardware()->key_groups().headlines;
  headlines.insert(headlines.end(), {"ddr.channels", "ddr.data_rate"});
  std::vector<std::string> assumed;
  for (const Figure& figure : soc.figures) {
    if (figure.provenance == Provenance::assumed && std::ranges::count(headlines, figure.key) > 0) {
      assumed.push_back(fmt::format("{} = {}", figure.key, figure.value));
    }
  }
  if (!assumed.empty()) {
    notes.push_back({Severity::note, "assumed-figures",
                     fmt::format("{} rests on assumed figures: {}", soc.name, join(assumed)),
                     "`npusim socs NAME` gives each figure's source, and --set changes one"});
  }
  std::vector<std::string> causes;
  causes.reserve(doubts.size());
  for (const Doubt& doubt : doubts) {
    causes.push_back(doubt.share > 0.995
                         ? doubt.cause
                         : fmt::format("{} ({:.0f}% of the time)", doubt.cause, 100 * doubt.share));
  }
  if (!causes.empty()) {
    notes.push_back({Severity::note, "extrapolated",
                     fmt::format("the timing is an extrapolation: no board measurement covers {}",
                                 join(causes, " or "))});
  }
  return notes;
}

std::vector<Doubt> doubts_about(const Stream& stream, const SocConfig& soc) {
  return Doubts(stream, soc, nullptr).find();
}

Diagnostics sparsity_notes(const SocConfig& soc, const Statistics& statistics) {
  const WeightsConfig weights = soc.weights.value_or(WeightsConfig());
  if (std::ranges::any_of(statistics, [](const Statistic& counter) {
        return counter.value > 0 && counter.path.ends_with(".weights.assumed_bytes");
      })) {
    return {{Severity::note, "assumed-sparsity",
             fmt::format("a timing-only run sees no weights, and assumes that {:.4g}% are zero",
                         100 * weights.sparsity),
             "state the share with --set weights.sparsity=0.5, or run the model with --input"}};
  }
  if (weights.sparsity == 0) return {};
  return {{Severity::note, "option-ignored", "weights.sparsity does nothing in this run",
           "it is for timing-only runs with weights.compression or weights.zero_skipping"}};
}

std::array<double, 2> likely_range(double latency_ms, const SocConfig& soc,
                                   const std::vector<Doubt>& doubts) {
  const double fitted = soc.validation.mean_error > 0
                            ? std::log1p(kMeansPerSpread * soc.validation.mean_error / 100)
                            : kUnfittedSpread;
  // The doubts may all err one way, but have nothing to do with the fit's own error.
  double unmeasured = 0;
  for (const Doubt& doubt : doubts) unmeasured += doubt.share * doubt.spread;
  const double factor = std::exp(std::hypot(fitted, unmeasured));
  return {latency_ms / factor, latency_ms * factor};
}

Diagnostics weigh_evidence(const Stream& stream, const SocConfig& soc, Timing& timing) {
  timing.expected_error = soc.validation.mean_error;
  timing.doubts = Doubts(stream, soc, &timing).find();
  timing.range_ms = likely_range(timing.latency_ms, soc, timing.doubts);
  Diagnostics notes = caveats(soc, timing.doubts);
  std::ranges::move(sparsity_notes(soc, timing.statistics), std::back_inserter(notes));
  return notes;
}

}  // namespace npusim
