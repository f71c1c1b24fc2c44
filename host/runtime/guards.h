#pragma once

#include "host/report/report.h"
#include "host/runtime/requests.h"

namespace npusim {

Diagnostics check_guards(const Guards& guards, const Report& report);  // Throws InputError.

}  // namespace npusim
