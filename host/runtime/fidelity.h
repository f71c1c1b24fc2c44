#pragma once

// Holds one inference in fewer bits against the float model. docs/reference/precision.md has the
// method.

#include "host/compiler/compiler.h"

namespace npusim {

struct Fidelity {
  std::vector<double> sqnr_db;  // By output.
  Diagnostics warnings;
};

// Whether compiling gave the stream narrower numbers than the model has.
bool narrows(const Graph& graph, const CompileOptions& options, const Stream& stream);

// `outputs` are what a first inference of `stream` gave, at their true sizes. It takes as long as
// calibrating on one sample, unless accuracy is lost and its cause has to be found.
Fidelity judge_fidelity(const Graph& graph, const SocConfig& target, const CompileOptions& options,
                        const Stream& stream, const Sample& inputs, const Sample& outputs);

}  // namespace npusim
