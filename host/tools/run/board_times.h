#pragma once

// A board's own time for each layer, beside npusim's.

#include "host/report/json.h"
#include "host/tools/run/run.h"

namespace npusim {

// Throws InputError.
std::vector<MeasuredLayer> read_board_times(const std::string& path,
                                            const std::optional<CompiledNetwork>& network,
                                            const SocConfig& soc, Diagnostics& notes);
// `report` is of a timed run. A layer that became several there gets their sum.
TimedLayer predict_layer(const MeasuredLayer& measured, const Report& report);

void add_to_json(Json& json, const std::vector<TimedLayer>& layers);
std::string terminal_text(const std::vector<TimedLayer>& layers);

}  // namespace npusim
