#pragma once

#include "firmware/stream.h"
#include "host/runtime/requests.h"

namespace npusim {

// Holds a run's outputs against request.expected. An error means that they differ. Throws Error if
// those files do not suit the stream.
Diagnostics check_expected(const RunRequest& request, const Stream& stream, const Sample& inputs,
                           const std::vector<Tensor>& outputs);

}  // namespace npusim
