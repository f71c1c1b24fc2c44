#include "host/artifacts/log_text.h"

#include "support/encoding.h"
#include "support/files.h"

namespace npusim {
namespace {

constexpr int64_t kMaxLogBytes = 256 << 20;

enum class Escape : uint8_t { outside, begun, parameters };

}  // namespace

std::string plain_log(std::string_view bytes) {
  std::string text;
  text.reserve(bytes.size());
  Escape escape = Escape::outside;
  bool after_return = false;
  for (const char byte : text_of(bytes)) {
    if (byte == 0) continue;  // A serial line pads with them, even between CR and LF.
    const bool ends_line = byte == '\r' || byte == '\n';
    if (ends_line) {
      if (!after_return) text += '\n';
      escape = Escape::outside;
    } else if (byte == '\x1b') {
      escape = Escape::begun;
    } else if (escape == Escape::begun && byte == '[') {
      escape = Escape::parameters;
    } else if (escape != Escape::outside) {
      if (escape == Escape::begun || byte >= '@') escape = Escape::outside;
    } else if (byte > ' ' && byte <= '~') {
      text += byte;
    } else if ((byte == ' ' || byte == '\t' || byte == '\xa0') && !text.ends_with(' ')) {
      text += ' ';
    }
    after_return = byte == '\r';
  }
  return text;
}

std::string read_log(const std::filesystem::path& path) {
  return read_file_or_pipe(path == "-" ? "/dev/stdin" : path, kMaxLogBytes);
}

}  // namespace npusim
