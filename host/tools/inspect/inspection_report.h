#pragma once

#include "host/artifacts/inspection.h"
#include "host/report/json.h"

namespace npusim {

// `soc` is the board that it was held against, or empty.
void add_to_json(Json& json, const Inspection& found, const std::string& soc);
std::string terminal_text(const Inspection& found, const std::string& path, const std::string& soc);

}  // namespace npusim
