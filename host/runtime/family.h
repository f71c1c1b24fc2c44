#pragma once

#include "host/compiler/backend.h"
#include "host/compiler/toolchain.h"
#include "host/runtime/dialect.h"
#include "host/runtime/vendor_commands.h"
#include "host/runtime/vendor_files.h"
#include "models/soc/soc.h"

namespace npusim {

// All that npusim needs to know of a family of accelerators. Its parts must outlive their use.
struct Family {
  const Hardware& hardware;    // Its engines' rules, and its sections of an SoC file.
  EngineBuilder add_engines;   // Its SystemC modules.
  const Toolchain& toolchain;  // Which nodes it takes.
  const Backend& backend;      // How they become commands.
  // These are for a family whose vendor has tools of its own.
  const Dialect* dialect = nullptr;          // Their options.
  const VendorFiles* files = nullptr;        // What they write.
  const VendorCommands* commands = nullptr;  // Their command lines.
};

void register_family(const Family& family);  // Call it before anything else of npusim's.

}  // namespace npusim
