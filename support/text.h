#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace npusim {

std::string lower_case(std::string_view text);
std::string upper_case(std::string_view text);
std::string_view trim(std::string_view text);

// The trimmed, non-empty pieces between any of the `separators`.
std::vector<std::string> split(std::string_view text, std::string_view separators);
std::string join(const std::vector<std::string>& pieces, std::string_view separator = ", ");

// Nothing unless all of `text` is one decimal number that the type can hold.
template <typename Number>
std::optional<Number> number_in(std::string_view text) {
  Number number{};
  const char* const last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, number);
  return error == std::errc() && end == last ? std::optional(number) : std::nullopt;
}
std::optional<int64_t> count_in(std::string_view text);  // The same, and not negative.

// The choice that takes the fewest edits to reach from `word`; empty if there are no choices.
std::string nearest(std::string_view word, const std::vector<std::string>& choices);
// The same, if it takes at most two.
std::optional<std::string> slip_for(const std::string& word, std::vector<std::string> choices);

// `text` with control characters replaced, so that it cannot steer a terminal.
std::string printable(std::string_view text);

std::string short_name(const std::string& name);               // Its end, which tells layers apart.
std::string few_names(const std::vector<std::string>& names);  // "a, b, c, 9 more"

}  // namespace npusim
