#pragma once

#include <string>
#include <vector>

namespace npusim {

// Runs the program on the words after its name, and returns its exit status.
int run_program(const std::vector<std::string>& words);

}  // namespace npusim
