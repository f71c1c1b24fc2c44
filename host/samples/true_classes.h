#pragma once

// Which class each sample really has, by a labels file or by the names of the samples' folders.

#include <filesystem>

#include "firmware/tensor.h"
#include "support/diagnostic.h"

namespace npusim {

// Whether the lines of a labels file give each file its class, instead of naming the classes.
bool lists_files(const std::vector<std::string>& labels);
// Empty, or one for each sample; -1 where it is not known. Throws InputError.
Dims true_classes(const std::vector<std::filesystem::path>& samples, const std::string& labels_path,
                  const TensorType& scores, Diagnostics& notes);

}  // namespace npusim
