#pragma once

// What a folder of samples says about how to compile a model. These throw Error.

#include "host/runtime/requests.h"

namespace npusim {

// Dynamic extents are those of the first files that can be read.
void take_shapes(const std::string& folder, ImportOptions& options);
// For calibrating on, from all over the folder, whose classes may come one after the other.
std::vector<Sample> pick_stand_ins(const ModelRequest& model, const std::string& folder);

}  // namespace npusim
