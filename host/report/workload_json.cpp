#include <nlohmann/json.hpp>

#include "host/report/workload_report.h"

namespace npusim {
namespace {

Json model_json(const ModelOutcome& model) {
  const std::optional<LatencyFigures>& latency = model.latency;
  Json compiled;
  add_to_json(compiled, model.compiled);
  return {{"name", model.name},
          {"rate", model.rate},
          {"priority", model.priority},
          {"cores", model.cores},
          {"frames", model.frames},
          {"median_ms", latency ? Json(latency->median_ms) : Json()},
          {"p99_ms", latency ? Json(latency->p99_ms) : Json()},
          {"worst_ms", latency ? Json(latency->worst_ms) : Json()},
          {"worst_range_ms", latency ? Json(latency->worst_range_ms) : Json()},
          {"deadline_ms", to_milliseconds(model.deadline)},
          {"missed_deadlines", model.missed_deadlines()},
          {"dropped_frames", model.dropped},
          {"unfinished_frames", model.unfinished},
          {"latencies_ms", model.latencies_ms},
          {"placement", compiled["placement"]},
          {"memory", compiled["memory"]}};
}

}  // namespace

void add_to_json(Json& json, const WorkloadReport& report) {
  add_to_json(json, report.whole);
  json["fps"] = nullptr;
  json["placement"].update({{"fallback_us", nullptr}, {"handover_us", nullptr}});
  json["duration_ms"] = to_milliseconds(report.duration);
  json["simulated_ms"] = to_milliseconds(report.trace.whole.latency);

  std::optional<LatencyFigures> worst;
  for (const ModelOutcome& model : report.models) {
    json["models"].push_back(model_json(model));
    if (model.latency && (!worst || model.latency->worst_ms > worst->worst_ms))
      worst = model.latency;
  }
  json["latency_ms"] = worst ? Json(worst->worst_ms) : Json();
  json["latency_range_ms"] = worst ? Json(worst->worst_range_ms) : Json();
  for (const EngineUse& engine : report.trace.engines) {
    json["engines"].push_back({{"name", engine.name}, {"load", report.load(engine)}});
  }
  for (size_t index = 0; index < report.trace.whole.ddr.size(); ++index) {
    const DdrTraffic& traffic = report.trace.whole.ddr[index];
    const TrafficDemand* demand = report.demand_of(traffic);
    Json& initiator = json["ddr"]["initiators"][index];
    initiator["average_gbps"] = report.average_gbps(traffic);
    initiator["needed_gbps"] = demand != nullptr ? Json(demand->rate / 1e9) : Json();
  }
}

}  // namespace npusim
