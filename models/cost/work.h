#pragma once

// What a stage asks of any engine, before an engine's geometry rounds it up.

#include "firmware/command.h"

namespace npusim {

// A convolution or matrix product, as `groups` independent products for each of `batch` images.
struct Product {
  int64_t batch = 1, height = 1, width = 1;  // Of the output.
  int64_t groups = 1;
  int64_t output_channels = 1, input_channels = 1;  // Per group.
  int64_t kernel_height = 1, kernel_width = 1;
  int64_t stride = 1, input_width = 1;

  int64_t taps() const { return kernel_height * kernel_width; }
  bool depthwise() const { return groups > 1 && input_channels == 1; }
  int64_t macs() const {
    return batch * height * width * groups * output_channels * input_channels * taps();
  }
};

bool is_recurrent(const Stage& stage);
bool is_product(const Stage& stage);
Product product_of(const Stage& stage);

// The bytes per element that the datapath works in: the widest of the data and the weights.
int64_t element_bytes(const Stage& stage);

// Which of Arithmetic::macs a product adds to.
size_t mac_precision(const Stage& product);

// Element operations outside the multiplier array.
struct VectorWork {
  int64_t simple = 0;
  int64_t table = 0;  // Transcendental.
};
VectorWork vector_work(const Stage& stage);

// A word for work that takes its time in one way, such as "depthwise" or "table".
std::string_view kind_of_work(const Stage& stage);

// Whether neighbours in the output are not neighbours in the input.
bool reorders(const View& from, const View& to);

}  // namespace npusim
