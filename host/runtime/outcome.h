#pragma once

#include <functional>
#include "host/report/report.h"

namespace npusim {

enum ExitStatus : uint8_t { kDone, kRejected, kBadInput };

// What any request has found, as far as it came.
struct Outcome {
  ExitStatus status = kDone;
  Diagnostics diagnostics;  // An error among them makes the status kRejected at least.
  std::optional<Report> report;

  void add(const Diagnostics& more) {
    diagnostics.insert(diagnostics.end(), more.begin(), more.end());
  }
  void merge(const Outcome& other);  // Its diagnostics and its status.
  // Turns what `step` throws into diagnostics and a status.
  void attempt(const std::function<void()>& step);
};

}  // namespace npusim
