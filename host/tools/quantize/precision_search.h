#pragma once

// The fastest settings whose outputs reach a signal-to-noise ratio. docs/reference/precision.md has
// the method.

#include "host/report/report.h"
#include "host/runtime/accuracy.h"
#include "host/tools/compare/sensitivity.h"

namespace npusim {

struct Candidate {
  std::string settings;    // In a few words.
  CompileOptions options;  // Without its samples.
  Report report;
  Accuracy accuracy;
  Diagnostics diagnostics;

  double latency_ms() const { return report.timing.value().latency_ms; }
  double sqnr_db() const { return accuracy.deviation().sqnr_db(); }
};

struct SearchResult {
  std::vector<Candidate> tried;
  std::optional<size_t> chosen;         // None if not one reaches the target.
  std::vector<RoundingEffect> effects;  // At 8 bits, if the search had to rank them.
  std::optional<double> float_top1;
};

struct SearchTask {
  double min_sqnr_db = 0;
  std::vector<Sample> samples;  // To judge on. There is one at least.
  Dims classes;                 // Empty, or each sample's.
  std::function<void(const Candidate&)> tried;
  std::function<void(size_t done, size_t total)> ranked;
};

// `options` has the calibration samples. Makes the process's Board.
SearchResult search_precisions(const Graph& graph, const SocConfig& soc,
                               const CompileOptions& options, const SearchTask& task);

}  // namespace npusim
