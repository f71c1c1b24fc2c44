#pragma once

#include "host/compiler/compiler.h"
#include "host/tools/optimize/rewrite.h"

namespace npusim::optimize {

// How far a model's outputs are from the original's.
struct Difference {
  double relative = 0;  // The largest error, over the largest magnitude in that output.
  bool is_rounding = true;
};

// How a model's values fare in the accelerator's numbers.
struct Fidelity {
  double sqnr_db = 0;
  int64_t warnings = 0;  // Of overflows and crushed ranges.
};

// What the original model computes on some samples.
class Reference {
 public:
  // Notes in `circumstances` what its softmaxes see. Throws InvalidOperation if the model cannot
  // take the sample.
  void add(const Graph& original, Sample sample, Circumstances& circumstances);
  int64_t samples() const { return std::ssize(inputs_); }

  Difference difference(const Graph& graph) const;
  // Without calibration samples in `options`, its own serve.
  Fidelity fidelity(const Graph& graph, const SocConfig& soc, CompileOptions options) const;

 private:
  std::vector<Sample> inputs_;
  std::vector<std::vector<Tensor>> outputs_;
};

}  // namespace npusim::optimize
