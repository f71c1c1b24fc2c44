#pragma once

#include <cstddef>

namespace npusim {

void show_progress(size_t done, size_t total);  // As a bar on the standard error.

}  // namespace npusim
