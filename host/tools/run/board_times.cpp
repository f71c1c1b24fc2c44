#include "host/tools/run/board_times.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "host/report/terminal.h"
#include "support/table.h"
#include "support/text.h"

namespace npusim {

std::vector<MeasuredLayer> read_board_times(const std::string& path,
                                            const std::optional<CompiledNetwork>& network,
                                            const SocConfig& soc, Diagnostics& notes) {
  if (!network) {
    throw InputError("usage", "--board-cycles numbers the layers as the vendor's compiler did",
                     "give the artifacts folder that the board ran, in place of the model");
  }
  std::vector<MeasuredLayer> timed;
  std::vector<std::string> absent;
  for (const MeasuredLayer& layer : network->read_times(path, soc))
    layer.microseconds > 0 ? timed.push_back(layer) : absent.push_back(layer.name);
  if (absent.empty()) return timed;
  notes.push_back({Severity::warning, "layers-untimed",
                   fmt::format("{} has no readable row for {} layer(s), which are left out: {}",
                               path, absent.size(), few_names(absent)),
                   "save the whole table, or several frames' if other lines cut into it"});
  return timed;
}

TimedLayer predict_layer(const MeasuredLayer& measured, const Report& report) {
  TimedLayer layer{measured};
  for (const size_t index : layers_named(report, measured.name)) {
    layer.op = report.layers[index].op;
    layer.predicted_us += report.timing.value().layers[index].duration_us;
  }
  return layer;
}

void add_to_json(Json& json, const std::vector<TimedLayer>& layers) {
  for (const TimedLayer& layer : layers) {
    json["board_layers"].push_back({{"name", layer.name},
                                    {"op", layer.op},
                                    {"measured_us", layer.microseconds},
                                    {"predicted_us", layer.predicted_us}});
  }
}

std::string terminal_text(const std::vector<TimedLayer>& layers) {
  Table table{{"Layer", "Operator", "Board", "Predicted", "Error"}};
  const auto add_row = [&](const TimedLayer& layer) {
    table.rows.push_back(
        {short_name(layer.name), layer.op, fmt::format("{:.1f} us", layer.microseconds),
         fmt::format("{:.1f} us", layer.predicted_us),
         fmt::format("{:+.0f}%", 100 * (layer.predicted_us / layer.microseconds - 1))});
  };
  TimedLayer sum{{"All of these"}};
  for (const TimedLayer& layer : layers) {
    add_row(layer);
    sum.microseconds += layer.microseconds;
    sum.predicted_us += layer.predicted_us;
  }
  add_row(sum);
  return table.text();
}

}  // namespace npusim
