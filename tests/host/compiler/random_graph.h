#pragma once

#include <random>

#include "host/graph/graph.h"

namespace npusim {

struct RandomModel {
  Graph graph;
  std::vector<Tensor> inputs;
};

struct GraphTraits {
  bool floats = false;         // If not, it is quantised.
  bool inner_outputs = false;  // Some outputs also feed layers.
  bool windows_only = false;   // Convolutions, pools and activations, which fuse and form bands.
  bool often_unpadded = false;
};

// A small network of awkward shapes, with branches. Every tensor that nothing reads is an output.
RandomModel random_model(uint32_t seed, int layers, GraphTraits traits = {});

}  // namespace npusim
