#pragma once

#include <iosfwd>

#include "host/runtime/outcome.h"
#include "host/runtime/requests.h"

namespace npusim {

// Without input files a stream gets zeros, and a model is timing-only.
struct DebugRequest : SessionRequest {
  bool interactive = false;  // `commands` is the standard input, and that is a terminal.
};

// Obeys the lines of `commands` until they end, and prints to `answers`. The status is kRejected if
// the last run faulted and, in a script, kBadInput if a line was wrong.
Outcome debug_stream(const DebugRequest& request, std::istream& commands, std::ostream& answers);

}  // namespace npusim
