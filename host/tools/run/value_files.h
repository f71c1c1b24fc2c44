#pragma once

#include "host/runtime/session.h"

namespace npusim {

// Writes the outputs and the dumped tensors that the request asks for, as one result. Throws Error.
void write_values(const RunRequest& request, Session& session, const Sample& inputs,
                  const std::vector<Tensor>& outputs);

}  // namespace npusim
