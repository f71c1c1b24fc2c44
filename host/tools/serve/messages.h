#pragma once

// What `npusim serve` and the Python package say to each other. A message is the length of a JSON
// object in 8 bytes, that object, and the dense bytes of each entry in its list "tensors".

#include "firmware/tensor.h"
#include "host/report/json.h"
#include "support/diagnostic.h"

namespace npusim {

// Both give false once the other end has closed. This throws InputError for a damaged message.
bool receive_message(int socket, Json& head, std::vector<Tensor>& tensors);
bool send_message(int socket, Json head, const std::vector<Tensor>& tensors);

InputError damaged_message(const std::string& cause);

}  // namespace npusim
