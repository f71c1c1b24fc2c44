#pragma once

#include "host/compiler/compiler.h"

namespace npusim {

struct HarmfulLayer {
  std::string name, op;  // Of a node of the file, or of one of the model's inputs.
  DataType dtype = DataType::none;
  double sqnr_db = 0;
  double clipped_share = 0;     // Of its float values, those that its type cannot hold.
  bool mostly_clipped = false;  // That, and not rounding, is most of its error.
};

// Runs the model in float and as it is compiled, side by side. Of the layers that the output
// depends on, up to the first that falls under `least_db`, it gives the one that adds most noise.
std::optional<HarmfulLayer> find_harmful_layer(const Graph& graph, const SocConfig& target,
                                               CompileOptions options, const Sample& inputs,
                                               size_t output, double least_db);

}  // namespace npusim
