#pragma once

#include "host/report/json.h"
#include "host/runtime/outcome.h"
#include "host/runtime/requests.h"
#include "host/tools/optimize/search.h"

namespace npusim {

// Each sample takes as many of the input files as the model has inputs.
struct OptimizeRequest {
  SocRequest soc;
  ModelRequest model;
  std::string output_path;  // With none, it only reports.
  bool allows_inexact = false;
};

struct OptimizeResult : Outcome {
  std::optional<Report> before;  // `report` is that of the new model.
  std::vector<optimize::Verdict> verdicts;
  int64_t samples = 0;  // That the new model was checked on.
  double relative_error = 0;
  bool written = false;
};

// Makes the process's Board.
OptimizeResult optimize_model(const OptimizeRequest& request);

void add_to_json(Json& json, const OptimizeResult& result);

}  // namespace npusim
