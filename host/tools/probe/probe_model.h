#pragma once

// A small model as a chain of layers, apart from the format that a board's tools want it in.

#include <string>
#include <vector>

#include "firmware/tensor.h"

namespace npusim {

struct ProbeLayer {
  // clang-format off
  enum Kind : uint8_t {
    conv,    // With a bias and a ReLU.
    dense,   // Along the last axis, with a bias.
    scores,  // x times its own transpose.
    matmul, add, mul,  // With the `other` tensor.
    sigmoid, gelu, softmax,
    concat,     // x with itself, along the last axis.
    transpose,  // Of the last two axes.
    reshape,
    // TFLite's kits lack the rest.
    grouped_conv, conv_transpose, layer_norm, prelu,
    gather,  // Reverses the last axis.
    gru,     // [steps, sequences, features] -> [steps, 1, sequences, features].
  };
  // clang-format on

  Kind kind = conv;
  Dims input, output;
  int64_t kernel = 1, stride = 1, groups = 1;
  size_t other = 0;  // Tensor 0 is the model's input, and tensor n + 1 is the result of layer n.
};

struct ProbeModel {
  std::string name;
  Dims input;  // A model that has convolutions takes [1, C, H, W].
  std::vector<ProbeLayer> layers;

  const Dims& shape() const { return layers.empty() ? input : layers.back().output; }
};

// Seeded weights that keep the values' size from layer to layer, clear of subnormal numbers.
std::vector<float> probe_weights(int64_t count, int64_t fan_in, int64_t seed);

std::string onnx_file_of(const ProbeModel& model);
bool suits_tflite(const ProbeModel& model);
std::string tflite_file_of(const ProbeModel& model);

std::vector<ProbeModel> arm_probes();
std::vector<ProbeModel> accelerator_probes();

}  // namespace npusim
