#include "host/runtime/workload_evaluation.h"

#include <algorithm>

namespace npusim {
namespace {

constexpr double kInterferenceSpread = 0.15;  // Assumed, as the logarithm of a factor.

// Each doubt counts by its share of the worst frame, or in full if no frame returned.
std::vector<Doubt> doubts_about(const Stream& stream, const SocConfig& soc, const ModelTrace& model,
                                const std::optional<LatencyFigures>& latency) {
  if (!latency || model.worst_commands.empty()) return doubts_about(stream, soc);
  Trace frame;
  frame.latency = from_seconds(latency->worst_ms / 1e3);
  frame.commands = model.worst_commands;
  Timing timing = make_report(stream, soc.name, &frame).timing.value();
  weigh_evidence(stream, soc, timing);
  return timing.doubts;
}

void add_ranges(const std::vector<PeriodicModel>& models, const SocConfig& soc, bool interferes,
                WorkloadReport& report, Diagnostics& notes) {
  for (size_t index = 0; index < models.size(); ++index) {
    std::vector<Doubt> doubts = doubts_about(*models[index].stream, soc, report.trace.models[index],
                                             report.models[index].latency);
    for (const Diagnostic& note : caveats(soc, doubts)) {
      if (std::ranges::count(notes, note.message, &Diagnostic::message) == 0) notes.push_back(note);
    }
    if (interferes) doubts.push_back({"interference", 1, kInterferenceSpread});
    std::vector<Doubt>& all = report.whole.timing.value().doubts;
    for (const Doubt& doubt : doubts) {
      if (std::ranges::count(all, doubt.cause, &Doubt::cause) == 0) all.push_back(doubt);
    }
    if (std::optional<LatencyFigures>& latency = report.models[index].latency)
      latency->worst_range_ms = likely_range(latency->worst_ms, soc, doubts);
  }
}

}  // namespace

WorkloadReport evaluate_workload(const std::string& name, const SocConfig& soc,
                                 const std::vector<PeriodicModel>& models,
                                 const std::vector<ModelDemand>& demands,
                                 const std::vector<BackgroundTraffic>& background,
                                 Picoseconds duration, const LoggedModules& log,
                                 Diagnostics& notes) {
  std::vector<TrafficDemand> traffic;
  traffic.reserve(background.size());
  for (const BackgroundTraffic& device : background) traffic.push_back({device.name, device.rate});
  WorkloadReport report =
      make_workload_report(name, soc.name, duration, demands, traffic,
                           run_workload(soc, models, background, duration, log));
  Timing& whole = report.whole.timing.value();
  whole.energy = estimate_energy(report.trace.whole, soc);
  whole.expected_error = soc.validation.mean_error;
  std::ranges::move(shortfalls(report), std::back_inserter(notes));
  const bool interferes = models.size() + background.size() > 1;
  add_ranges(models, soc, interferes, report, notes);
  if (interferes) {
    notes.push_back({Severity::note, "extrapolated",
                     "the interference is an extrapolation: board measurements cover only one "
                     "model at a time"});
  }
  std::ranges::move(sparsity_notes(soc, whole.statistics), std::back_inserter(notes));
  return report;
}

}  // namespace npusim
