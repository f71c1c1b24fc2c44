#pragma once

#include <filesystem>
#include <vector>

#include "host/compiler/options.h"
#include "support/diagnostic.h"

namespace npusim {

struct SocConfig;

// A latency from a board.
struct Measurement {
  std::string soc;  // Empty if the file does not say.
  std::string network;
  std::filesystem::path model;
  std::optional<Precision> precision;
  double latency_ms = 0;
  std::string options;  // As for `run`.
  std::string family;   // Networks that are left out of a fit together.
  std::string place;    // For messages.
  std::string layer;    // If the latency is only that of this layer.
  std::string source;   // Who measured it. A source's rows are left out together too.
};

// The scored rows of a CSV file. Throws InputError.
std::vector<Measurement> read_measurements(const std::filesystem::path& path, Diagnostics& notes);

// A row for each layer of a vendor's compiled network that a board's log times. Throws InputError.
std::vector<Measurement> layer_measurements(const std::string& folder, const std::string& log,
                                            const SocConfig& soc, Diagnostics& notes);

}  // namespace npusim
