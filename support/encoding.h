#pragma once

#include <string>
#include <string_view>

namespace npusim {

// The bytes as UTF-8, without their byte-order mark. Only such a mark makes them UTF-16 or UTF-32.
std::string text_of(std::string_view bytes);

}  // namespace npusim
