#include "host/samples/npz.h"

#include "fuzz/saved_again.h"
#include "support/diagnostic.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  npusim::Arrays arrays;
  try {
    arrays = npusim::parse_npz(std::string(data, data + size), "fuzz.npz");
  } catch (const npusim::InputError&) {
    return 0;
  }
  for (const auto& array : arrays) npusim::require_same_when_saved(array.second);
  return 0;
}
