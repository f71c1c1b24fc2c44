#pragma once

#include <string>
#include <vector>

#include "firmware/tensor.h"

namespace npusim {

// A model sees (pixel - mean) * scale, with one figure for all channels or one for each. With
// neither, an 8-bit input takes the pixels as its codes and any other takes them from 0 to 1.
// Pixels count up to 65535 in a grey picture of 16 bits, and up to 255, with fractions, in any
// other.
struct ImageOptions {
  std::vector<double> mean, scale;
  bool crop = false;  // Keeps the proportions and takes the centre, instead of stretching.
  bool bgr = false;
};

// A picture, resized for an NHWC or NCHW input. Throws InputError.
Tensor decode_image(std::string_view bytes, const std::string& name, const TensorType& type,
                    const ImageOptions& options);

}  // namespace npusim
