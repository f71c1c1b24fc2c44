#pragma once

#include "host/report/json.h"
#include "host/runtime/outcome.h"

namespace npusim {

// Runs each job in a process of its own, where it can have an Evaluator. They print nothing, and as
// many run at once as there are cores. `done` gets the JSON that the job filled in, with its
// outcome's `diagnostics` and `status`.
void run_apart(size_t count, const std::function<void(size_t, Json&, Outcome&)>& job,
               const std::function<void(size_t, const Json&)>& done);

Diagnostics errors_in(const Json& report);

}  // namespace npusim
