#include "host/families/genio/options/neuronrt.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>

#include "models/genio/config.h"
#include "support/text.h"

namespace npusim {

std::string NeuronrtOptions::path_to_run(const std::string& model) const {
  if (stream.empty()) return model;
  if (!model.empty()) throw InputError("usage", "both -a and a model were given", "give only one");
  const std::string suffix = lower_case(std::filesystem::path(stream).extension().string());
  if (suffix != ".tflite" && suffix != ".onnx") return stream;
  throw InputError(
      "usage",
      fmt::format(
          "-a takes the compiled file (a .dla on a board, an .npx here), but {} is a source model",
          stream),
      "compile it first and give the result to -a, or leave out -a");
}

// The vendor publishes the steps but not which boost picks which, so they are spread evenly.
void NeuronrtBoost::set_clock(SocConfig& soc, Diagnostics& notes) const {
  if (!boost) return;
  if (!is_genio(soc)) {
    notes.push_back({Severity::warning, "option-ignored", fmt::format("{} has no boost", soc.name),
                     "leave out -b"});
    return;
  }
  std::vector<double> steps = mdla_of(soc).slower_clocks;
  std::erase_if(steps, [&](double step) { return step >= mdla_of(soc).clock; });
  steps.push_back(mdla_of(soc).clock);
  std::ranges::sort(steps);
  const size_t top = steps.size() - 1, step = (*boost * top + 50) / 100;
  mdla_of(soc).clock = steps[step];
  if (step == top || mdla_of(soc).slowest_bus_clock == 0) return;

  // All of the APU shares one voltage, so the rest of it steps down too.
  const double least = std::min(mdla_of(soc).slowest_bus_clock / soc.interconnect.clock, 1.0);
  const double share = std::lerp(least, 1, static_cast<double>(step) / static_cast<double>(top));
  DmaConfig& mover = mover_of(soc);
  for (double* clock : {&soc.interconnect.clock, &soc.l1.value().clock, &mover.clock,
                        &soc.command_processor.clock}) {
    *clock *= share;
  }
}

}  // namespace npusim
