#include "host/families/genio/options/dialect.h"
#include "host/families/jacinto/options/dialect.h"
#include "host/runtime/family.h"

namespace npusim {

void register_built_in_vendor_tools() {
  register_vendor_tools(&genio_dialect(), &genio_files(), &genio_commands());
  register_vendor_tools(&jacinto_dialect(), &jacinto_files(), nullptr);
}

}  // namespace npusim
