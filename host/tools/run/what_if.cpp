#include "host/tools/run/what_if.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include "host/runtime/apart.h"
#include "host/runtime/preparation.h"

namespace npusim {
namespace {

Doubling doubled(const char* resource, const std::vector<std::string>& keys, const SocConfig& soc) {
  Doubling doubling{resource};
  for (const std::string& key : keys) {
    const Figure* figure = soc.figure(key);
    if (figure != nullptr)
      doubling.overrides.push_back(key + "=" + figure->text_for(2 * figure->number));
  }
  return doubling;
}

std::vector<Doubling> doublings_of(const SocConfig& soc) {
  KeyGroups keys = soc.hardware()->key_groups();
  keys.clocks.insert(keys.clocks.end(), {"interconnect.clock", "command_processor.clock"});
  return {
      {"as it is"},
      doubled("MACs", keys.macs, soc),
      doubled("SRAM", keys.sram, soc),
      doubled("DDR bandwidth",
              {"ddr.data_rate", "interconnect.ddr_port_rate", "interconnect.ddr_bytes_in_flight"},
              soc),
      doubled("clock", keys.clocks, soc)};
}

}  // namespace

std::vector<Doubling> rank_doublings(const RunRequest& request) {
  Diagnostics said_later;
  std::vector<Doubling> rows = doublings_of(load_soc(request.soc, said_later));
  RunRequest timed{static_cast<const SessionRequest&>(request)};
  timed.timing_only = true;
  timed.log.reset();
  timed.repeats = request.repeats;
  run_apart(
      rows.size(),
      [&](size_t index, Json& json, Outcome& /*outcome*/) {
        std::ranges::copy(rows[index].overrides, std::back_inserter(timed.soc.overrides));
        add_to_json(json, run_model(timed));
      },
      [&](size_t index, const Json& report) {
        if (!report.value("latency_ms", Json()).is_number()) return;
        rows[index].latency_ms = report["latency_ms"].get<double>();
        rows[index].energy_mj = report["energy_mj"].get<double>();
        rows[index].area_mm2 = report["area_mm2"].get<double>();
      });
  const std::optional<double> as_it_is = rows[0].latency_ms;
  rows.erase(rows.begin());
  for (Doubling& row : rows) {
    if (as_it_is && row.latency_ms) row.speedup = *as_it_is / *row.latency_ms;
  }
  std::ranges::stable_sort(rows, std::greater(), &Doubling::speedup);
  return rows;
}

}  // namespace npusim
