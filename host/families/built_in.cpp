#include "host/families/genio/compiler.h"
#include "host/families/genio/options/dialect.h"
#include "host/families/jacinto/compiler.h"
#include "host/families/jacinto/options/dialect.h"
#include "host/runtime/family.h"
#include "models/genio/engines/wiring.h"
#include "models/genio/hardware.h"
#include "models/jacinto/engines/wiring.h"
#include "models/jacinto/hardware.h"

namespace npusim {

// No layer refers to this, so CMakeLists.txt names it to the linker. It is set before main().
extern "C" const bool npusim_has_built_in_families = [] {
  register_family({genio_hardware(), add_genio_engines, genio_toolchain(), genio_backend(),
                   &genio_dialect(), &genio_files(), &genio_commands()});
  register_family({jacinto_hardware(), add_jacinto_engines, jacinto_toolchain(), jacinto_backend(),
                   &jacinto_dialect(), &jacinto_files()});
  return true;
}();

}  // namespace npusim
