#pragma once

// What holds of a tensor's values for all inputs, as far as the model's structure shows. Inputs are
// taken to be finite, and an integer input with "mask" in its name to hold only 0 and 1.

#include "host/tools/optimize/editor.h"

namespace npusim::optimize {

// The result holds only values of the first operand.
bool only_moves_values(const NodeProto& node);

bool is_binary(const Editor& editor, const Name& name);  // It holds only 0 and 1.
// Whether some input could make the node divide by zero, or leave its function's domain.
bool may_be_undefined(const Editor& editor, const NodeProto& node);

}  // namespace npusim::optimize
