#pragma once

#include <filesystem>
#include <functional>

#include "host/samples/image.h"

namespace npusim {

// An input that a model or a stream expects.
struct Expected {
  std::string name;
  TensorType type;
};

bool is_uniform(const Tensor& tensor);  // As a warm-up's zeros or a black frame are.

bool is_archive_file(const std::string& path);
bool is_picture_file(const std::string& path);
bool is_sample_file(const std::filesystem::path& path);  // By its extension.
bool is_named_after(const std::filesystem::path& path, const std::string& input);
bool in_natural_order(const std::string& one, const std::string& other);  // x9 before x10.

// For ImportOptions::shape_in_file. Pictures and raw files have no shape.
std::function<std::optional<Dims>(size_t, const std::string&)> shapes_in_files(
    std::vector<std::string> paths);

// One .npy, .pb, raw or picture file for each input, or one .npz for all. Throws InputError.
std::vector<Tensor> read_inputs(const std::vector<std::string>& paths,
                                const std::vector<Expected>& inputs, const ImageOptions& options);

// The same for arrays in memory, which `name` stands for in messages.
std::vector<Tensor> fit_inputs(const std::vector<Tensor>& arrays,
                               const std::vector<Expected>& inputs, const std::string& name);

using SampleList = std::vector<std::vector<std::string>>;
struct SampleFiles {
  SampleList samples;                 // Each has a file for each input.
  std::vector<std::string> left_out;  // Relative to the folder.
};

// The samples in a folder and all its subfolders, in order of name: a file each or, for several
// inputs, a subfolder or an .npz each. These throw InputError if there are none.
SampleFiles find_samples(const std::filesystem::path& folder, size_t inputs);
// A file that is named after an input goes to it, and the other inputs get the rest in order.
SampleFiles find_samples(const std::filesystem::path& folder, const std::vector<Expected>& inputs);
std::filesystem::path place_of_sample(const std::vector<std::string>& files);  // Or their folder.

}  // namespace npusim
