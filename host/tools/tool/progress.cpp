#include "host/tools/tool/progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include <string>

namespace npusim {

void show_progress(size_t done, size_t total) {
  constexpr size_t kWidth = 30;
  const bool terminal = isatty(STDERR_FILENO) != 0;
  if (!terminal && done * 10 / total == (done - 1) * 10 / total) return;  // A log gets ten lines.
  fmt::print(stderr, "{}[{:<{}}] {}/{}{}", terminal ? "\r" : "",
             std::string(done * kWidth / total, '#'), kWidth, done, total,
             terminal && done < total ? "" : "\n");
}

}  // namespace npusim
