#pragma once

// The samples that accuracy is judged on, and their true classes. All of it throws InputError.

#include "host/tools/compare/compare.h"

namespace npusim {

struct TestSet {
  std::vector<Sample> samples;
  Dims classes;  // Empty, or one for each sample; -1 where it is not known.
};

Graph import_float_graph(const ModelRequest& model);
// The input files, or else the calibration samples that `options` has.
TestSet read_test_set(const CompareRequest& request, const Graph& graph,
                      const CompileOptions& options, Diagnostics& notes);

}  // namespace npusim
