#pragma once

#include <string>

namespace npusim {

// An option by its name, as a file gives it. A flag's value is "yes" or "no".
struct Setting {
  std::string name, value;
};

}  // namespace npusim
