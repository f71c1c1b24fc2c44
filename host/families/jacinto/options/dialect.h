#pragma once

#include "host/runtime/dialect.h"
#include "host/runtime/vendor_files.h"

namespace npusim {

// The options of TI's execution provider and delegate.
const Dialect& jacinto_dialect();
const VendorFiles& jacinto_files();

}  // namespace npusim
