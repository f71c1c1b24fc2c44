#pragma once

#include "host/tools/run/run.h"

namespace npusim {

// Simulates the SoC as it is and with each resource doubled, each in a process of its own. Throws
// Error.
std::vector<Doubling> rank_doublings(const RunRequest& request);

}  // namespace npusim
