#pragma once

#include "host/runtime/dialect.h"
#include "host/runtime/vendor_commands.h"
#include "host/runtime/vendor_files.h"

namespace npusim {

const Dialect& genio_dialect();
const VendorFiles& genio_files();
const VendorCommands& genio_commands();

}  // namespace npusim
