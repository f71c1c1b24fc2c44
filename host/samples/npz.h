#pragma once

#include <map>

#include "firmware/tensor.h"

namespace npusim {

using Arrays = std::map<std::string, Tensor>;

// What numpy.savez or savez_compressed writes. `name` is for messages. Throws InputError.
Arrays parse_npz(std::string_view bytes, const std::string& name);

}  // namespace npusim
