#pragma once

// A model's JSON report, read back. Every release writes the keys that this needs.

#include <optional>
#include <string>
#include <vector>

namespace npusim {

struct SavedLayer {
  std::string name, op, engine;
  std::string precision;  // Empty if the report gives none.
  std::string fallback_reason;
  bool from_model = true;  // It is no hand-over or conversion.
  double duration_us = 0, ddr_bytes = 0;
};

struct SavedTotal {
  std::string key, label;
  std::string unit;             // "ms", "bytes", or none.
  std::optional<double> value;  // Empty if the report has none, as without a timed run.
};

struct SavedReport {
  std::string file, model, soc;
  bool timed = false;
  std::vector<SavedTotal> totals;  // The same ones for every report.
  std::vector<SavedLayer> layers;
  std::vector<std::string> codes;  // Of its diagnostics.
};

// Throws InputError.
SavedReport read_saved_report(const std::string& file);

}  // namespace npusim
