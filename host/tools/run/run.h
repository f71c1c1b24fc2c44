#pragma once

#include "host/report/pictures/pictures.h"
#include "host/runtime/outcome.h"
#include "host/runtime/requests.h"

namespace npusim {

struct TimedLayer : MeasuredLayer {
  std::string op;
  double predicted_us = 0;
};

constexpr size_t kOutputsShown = 8;

// The SoC with one resource doubled.
struct Doubling {
  std::string resource;
  std::vector<std::string> overrides;
  std::optional<double> latency_ms, speedup;  // None if that is past the resource's range.
  std::optional<double> energy_mj, area_mm2;
};

struct RunResult : Outcome {
  std::shared_ptr<const Stream> stream;  // Null unless it ran to its end.
  std::vector<Tensor> outputs;
  std::vector<std::string> labels;
  Pictures pictures;
  std::vector<Doubling> what_if;  // The greatest gain first.
  std::vector<TimedLayer> board_layers;
};

// All that `npusim run` does with a model on one SoC. It makes the process's Board, unless it only
// emulates. Like the other requests it throws no Error, but gives a status and diagnostics.
RunResult run_model(RunRequest request);

// Applies what the vendors' options and a list of SoCs imply. Throws InputError for options that do
// not go together.
void settle(RunRequest& request);
// The run itself, of a request that is settled and whose inputs are checked. Throws Error.
void run_settled(const RunRequest& request, RunResult& result);

void add_to_json(Json& json, const RunResult& result);

}  // namespace npusim
