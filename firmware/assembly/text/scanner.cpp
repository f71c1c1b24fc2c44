#include "firmware/assembly/text/scanner.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>

#include "firmware/assembly/text/spelling.h"
#include "support/diagnostic.h"
#include "support/text.h"

namespace npusim {
namespace {

constexpr size_t kShownBytes = 40;

std::string shown(std::string_view text) {
  return fmt::format("'{}{}'", printable(text.substr(0, kShownBytes)),
                     text.size() > kShownBytes ? "..." : "");
}

bool is_sign(char c) { return c == '-' || c == '+'; }
bool continues_character(char c) { return (c & 0xC0) == 0x80; }  // In UTF-8.

std::string unsigned_part(std::string_view token) {
  return lower_case(token.substr(!token.empty() && is_sign(token[0]) ? 1 : 0));
}

}  // namespace

Scanner::Scanner(std::string_view text, std::string path) : text_(text), path_(std::move(path)) {
  advance(0);
}

void Scanner::advance(size_t bytes) {
  at_.offset += bytes;
  while (at_.offset < text_.size()) {
    if (peek() == ' ' || peek() == '\t') {
      ++at_.offset;
    } else if (peek() == '#') {
      while (!at_line_end()) ++at_.offset;
    } else if (open_brackets_ > 0 && at_line_end()) {
      skip_line_end();
    } else {
      break;
    }
  }
}

void Scanner::skip_line_end() {
  at_.offset += rest().starts_with("\r\n") ? 2 : 1;
  ++at_.line;
}

bool Scanner::next_statement() {
  while (at_.offset < text_.size() && at_line_end()) {
    skip_line_end();
    advance(0);
  }
  return at_.offset < text_.size();
}

void Scanner::skip_to_line_end() {
  while (!at_line_end()) ++at_.offset;
}

bool Scanner::accept(std::string_view punctuation) {
  if (!rest().starts_with(punctuation)) return false;
  if (punctuation == "[" && open_brackets_++ == 0) first_bracket_ = at_;
  if (punctuation == "]") --open_brackets_;
  advance(punctuation.size());
  return true;
}

void Scanner::expect(std::string_view punctuation, std::string_view fix) {
  if (!accept(punctuation)) expected(shown(punctuation), fix);
}

std::string_view Scanner::token() const {
  const std::string_view text = rest();
  size_t size = is_sign(peek()) ? 1 : 0;
  const auto in_exponent = [&] {
    return !starts_word(text[0]) && is_sign(text[size]) && size > 0 &&
           (text[size - 1] | 0x20) == 'e';
  };
  while (size < text.size() && (continues_word(text[size]) || in_exponent())) ++size;
  return text.substr(0, size);
}

std::string Scanner::keyword() const { return starts_word(peek()) ? lower_case(token()) : ""; }
void Scanner::skip_word() { advance(token().size()); }
bool Scanner::at_name() const { return peek() == '"' || starts_word(peek()); }

bool Scanner::accept_keyword(std::string_view word) {
  if (keyword() != word) return false;
  advance(word.size());
  return true;
}

std::string Scanner::name(std::string_view what) {
  if (!at_name()) expected(what, "write a word, or any text in double quotes");
  std::string result;
  if (peek() != '"') {
    result = token();
    advance(result.size());
    return result;
  }
  const Position start = at_;
  for (++at_.offset; peek() != '"'; ++at_.offset) {
    if (at_line_end()) fail(start, "this quotation is not closed", "end it with \" on its line");
    const std::string_view text = rest();
    if (text[0] != '\\') {
      result += text[0];
    } else if (text.starts_with("\\\\") || text.starts_with("\\\"")) {
      result += text_[++at_.offset];
    } else if (text.size() > 3 && text[1] == 'x' &&
               (hex_digit(text[2]) | hex_digit(text[3])) >= 0) {
      result += static_cast<char>(hex_digit(text[2]) * 16 + hex_digit(text[3]));
      at_.offset += 3;
    } else {
      fail(at_, "this escape is unknown", R"(write \\, \" or \x and two hex digits; paths take /)");
    }
  }
  advance(1);
  return result;
}

std::string Scanner::until_blank() {
  std::string text(rest().substr(0, rest().find_first_of(" \t\r\n#")));
  advance(text.size());
  return text;
}

std::pair<int, int> Scanner::version() {
  const std::string_view text = token();
  const size_t dot = text.find('.');
  const auto number = [&](std::string_view digits) {
    int value = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
    if (error != std::errc() || end != digits.end() || value < 0) {
      expected("a version", "write MAJOR.MINOR, such as 5.3");
    }
    return value;
  };
  const int major = number(text.substr(0, dot));
  const int minor = dot == std::string_view::npos ? 0 : number(text.substr(dot + 1));
  advance(text.size());
  return {major, minor};
}

std::string Scanner::hex_bytes() {
  std::string bytes;
  while (!at_line_end()) {
    const std::string_view text = rest();
    if (text.size() < 2 || (hex_digit(text[0]) | hex_digit(text[1])) < 0) {
      expected("two hex digits", "write bytes as in 00 7f ff");
    }
    bytes += static_cast<char>(hex_digit(text[0]) * 16 + hex_digit(text[1]));
    advance(2);
  }
  return bytes;
}

bool Scanner::at_number() const {
  const std::string word = unsigned_part(token());
  return is_digit(word[0]) || word[0] == '.' || word == "inf" || word == "nan";
}

bool Scanner::at_real() const {
  const std::string word = unsigned_part(token());
  return at_number() && !word.starts_with("0x") && word.find_first_of(".en") != std::string::npos;
}

__int128 Scanner::wide_integer(std::string_view what, __int128 lowest, __int128 highest) {
  const std::string_view text = token();
  const std::string word = unsigned_part(text);
  const bool hex = word.starts_with("0x");
  uint64_t magnitude = 0;
  const auto [end, error] = std::from_chars(word.data() + (hex ? 2 : 0), word.data() + word.size(),
                                            magnitude, hex ? 16 : 10);
  const std::string_view unit(end);
  if (error == std::errc::invalid_argument || (!unit.empty() && unit != "kib" && unit != "mib")) {
    expected(what, "write a whole number such as 12, 0x40 or 4KiB, with commas between several");
  }
  __int128 value = static_cast<__int128>(magnitude) << (unit.empty() ? 0 : unit == "kib" ? 10 : 20);
  if (text[0] == '-') value = -value;
  if (error != std::errc() || value < lowest || value > highest) {
    fail(at_, fmt::format("{} cannot be {}", what, shown(text)),
         fmt::format("write a number from {} to {}", lowest, highest));
  }
  advance(text.size());
  return value;
}

template <typename T>
T Scanner::real(std::string_view what) {
  const std::string word = unsigned_part(token());
  T value = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  if (error != std::errc() || end != word.data() + word.size()) {
    expected(what, "write a number such as 0.5 or -1e-3 that its type can hold");
  }
  if (peek() == '-') value = -value;
  skip_word();
  if constexpr (std::is_same_v<T, double>) {
    if (std::isnan(value) && accept(":")) {
      value = std::bit_cast<double>(integer<uint64_t>("a NaN's bits"));
    }
  }
  return value;
}
template float Scanner::real(std::string_view);
template double Scanner::real(std::string_view);

void Scanner::fail(Position where, std::string_view cause, std::string_view fix) const {
  std::string_view before = text_.substr(0, where.offset);
  before.remove_prefix(before.find_last_of("\r\n") + 1);
  const auto column = 1 + std::ssize(before) - std::ranges::count_if(before, continues_character);
  throw InputError("bad-assembly", fmt::format("{}:{}:{}: {}", path_, where.line, column, cause),
                   std::string(fix));
}

void Scanner::expected(std::string_view what, std::string_view fix) const {
  std::string found = "the end of the line";
  if (!at_line_end()) {
    const bool ascii = peek() > ' ' && peek() <= '~';
    found = ascii ? shown(rest().substr(0, std::max<size_t>(token().size(), 1)))
                  : fmt::format("the byte 0x{:02x}", static_cast<uint8_t>(peek()));
  }
  const bool runs_on = open_brackets_ > 0 && first_bracket_.line != at_.line;
  fail(at_,
       fmt::format("expected {}, not {}{}", what, found,
                   runs_on ? fmt::format(", in the [ of line {}", first_bracket_.line) : ""),
       fix);
}

void Scanner::unknown(Position where, std::string_view what, std::string_view word,
                      const std::vector<std::string>& choices, std::string_view fix) const {
  const std::string guess = nearest(word, choices);
  const std::string letters = lower_case(guess.substr(0, kShownBytes));
  const size_t shared = std::ranges::count_if(lower_case(word.substr(0, kShownBytes)), [&](char c) {
    return letters.find(c) != std::string::npos;
  });
  const bool near = !guess.empty() && 2 * shared >= std::max(word.size(), guess.size());
  fail(where, fmt::format("there is no {} {}", what, shown(word)),
       near ? fmt::format("did you mean {}? Otherwise {}", shown(guess), fix) : fix);
}

}  // namespace npusim
