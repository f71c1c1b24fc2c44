#pragma once

#include "firmware/stream.h"
#include "host/graph/graph.h"
#include "host/samples/tensor_files.h"

namespace npusim {

// The files that give a model its values, and how pictures among them are read.
struct InputFiles {
  std::vector<std::string> paths;  // One for each input.
  std::string calibration_folder;
  ImageOptions image;
};

std::vector<Expected> inputs_of(const Graph& graph);
std::vector<Expected> inputs_of(const Stream& stream);

std::vector<std::string> picture_options(const ImageOptions& image);  // Those that were given.

// `option` is as in "--calibrate photos". Samples are `nested` if each has a folder.
Diagnostic samples_left_out(const std::string& option, std::vector<std::string> names, bool nested);

// Answers for the options that would do nothing. These throw InputError.
Diagnostics check_inputs(const InputFiles& files, bool with_values);
// Each takes as many of the input files as the model has inputs.
std::vector<Sample> input_samples(const InputFiles& files, const std::vector<Expected>& expected);
// At most `limit` from the folder, or else the inputs as the only one.
std::vector<Sample> calibration_samples(const InputFiles& files,
                                        const std::vector<Expected>& expected, size_t limit,
                                        Diagnostics& notes);

}  // namespace npusim
