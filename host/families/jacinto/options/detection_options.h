#pragma once

#include "host/runtime/dialect.h"

namespace npusim {

// Reads TIDL's object_detection options, and the prototxt that they name. Returns those of the
// keys that are modelled this time, which depends on the prototxt.
std::vector<std::string> read_detection(const ModelRequest& model, ProviderOptions& given,
                                        CompileOptions& options);

}  // namespace npusim
