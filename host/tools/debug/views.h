#pragma once

// What the debugger shows. Every text ends in a new line.

#include "host/tools/debug/debuggee.h"

namespace npusim {

enum class NumberStyle : uint8_t { codes, reals, hex };

// As NumPy prints an array: a large one loses the middle of each axis.
std::string tensor_text(const Tensor& tensor, NumberStyle style);
// The index along each axis of the element that is so far into a dense tensor.
Dims place_in(const Dims& shape, int64_t element);
// The first element that differs, with both of its values.
std::string change_text(const Tensor& before, const Tensor& after);

std::string time_text(Picoseconds time);  // Without a new line.
std::string queues_text(const Debuggee& debuggee);
std::string semaphores_text(const Debuggee& debuggee);
std::string waits_text(const Debuggee& debuggee);  // Who waits for whom.
std::string buffers_text(const Debuggee& debuggee);
std::string operands_text(const Command& command);
std::string writers_text(Debuggee& debuggee, const Operand& operand, const std::string& name);

}  // namespace npusim
