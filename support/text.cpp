#include "support/text.h"

#include <algorithm>
#include <cctype>
#include <numeric>

namespace npusim {
namespace {

template <typename Map>
std::string map_characters(std::string_view text, Map map) {
  std::string result(text);
  for (char& c : result) c = static_cast<char>(map(static_cast<unsigned char>(c)));
  return result;
}

size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    size_t diagonal = row[0]++;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t replaced = diagonal + (letter != b[j - 1] ? 1 : 0);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string lower_case(std::string_view text) {
  return map_characters(text, [](int c) { return std::tolower(c); });
}

std::string upper_case(std::string_view text) {
  return map_characters(text, [](int c) { return std::toupper(c); });
}

std::string printable(std::string_view text) {
  return map_characters(text, [](int c) { return std::iscntrl(c) ? '?' : c; });
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r\n";
  const size_t first = text.find_first_not_of(kBlanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kBlanks) - first + 1);
}

std::vector<std::string> split(std::string_view text, std::string_view separators) {
  std::vector<std::string> pieces;
  for (size_t start = 0; start <= text.size();) {
    const size_t end = std::min(text.find_first_of(separators, start), text.size());
    if (const auto piece = trim(text.substr(start, end - start)); !piece.empty()) {
      pieces.emplace_back(piece);
    }
    start = end + 1;
  }
  return pieces;
}

std::string join(const std::vector<std::string>& pieces, std::string_view separator) {
  std::string result;
  for (const std::string& piece : pieces) {
    if (&piece != pieces.data()) result += separator;
    result += piece;
  }
  return result;
}

std::optional<int64_t> count_in(std::string_view text) {
  const std::optional<int64_t> number = number_in<int64_t>(text);
  return number >= 0 ? number : std::nullopt;
}

std::string nearest(std::string_view word, const std::vector<std::string>& choices) {
  constexpr size_t kCompared = 128;  // Bounds the quadratic comparison.
  const std::string wanted = lower_case(word.substr(0, kCompared));
  std::string best;
  size_t fewest = SIZE_MAX;
  for (const std::string& choice : choices) {
    const size_t edits = edit_distance(wanted, lower_case(choice.substr(0, kCompared)));
    if (edits < fewest) {
      fewest = edits;
      best = choice;
    }
  }
  return best;
}

// A choice within two edits is one that beats a decoy three edits away.
std::optional<std::string> slip_for(const std::string& word, std::vector<std::string> choices) {
  const std::string decoy = word + "???";
  choices.insert(choices.begin(), decoy);
  const std::string found = nearest(word, choices);
  return found == decoy ? std::nullopt : std::optional(found);
}

std::string short_name(const std::string& name) {
  constexpr size_t kNameWidth = 40;
  if (name.size() <= kNameWidth) return name;
  size_t start = name.size() - kNameWidth + 3;
  while (start < name.size() && (name[start] & 0xC0) == 0x80) ++start;  // Within a character.
  return "..." + name.substr(start);
}

std::string few_names(const std::vector<std::string>& names) {
  constexpr size_t kNamesListed = 3;
  std::vector<std::string> shown;
  for (size_t index = 0; index < std::min(names.size(), kNamesListed); ++index)
    shown.push_back(short_name(names[index]));
  if (names.size() > shown.size())
    shown.push_back(std::to_string(names.size() - shown.size()) + " more");
  return printable(join(shown));
}

}  // namespace npusim
