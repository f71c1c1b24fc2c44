// A language model's config.json, or else its safetensors.

#include "host/language/decoding.h"
#include "host/language/step_graph.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto bytes = std::make_shared<std::string>(data, data + size);
  try {
    if (bytes->starts_with('{')) {
      npusim::read_decoding("model.json", *bytes).choose({1, 2, 3}, npusim::Dims{0, 1, 0}, 2, 4);
      npusim::step_graph(npusim::parse_architecture(*bytes, "config.json"), {}, 2, 4);
    } else {
      npusim::Checkpoint().add(bytes, "model.safetensors");
    }
  } catch (const npusim::Error&) {
  }
  return 0;
}
