#include "host/samples/input_files.h"

#include <fmt/core.h>
#include <algorithm>
#include "support/text.h"

namespace npusim {
namespace {

constexpr int64_t kMaxSampleGibibytes = 8;
constexpr size_t kNamesShown = 5;

}  // namespace

Diagnostic samples_left_out(const std::string& option, std::vector<std::string> names,
                            bool nested) {
  const size_t count = names.size();
  names.resize(std::min(count, kNamesShown));
  return {Severity::warning, "samples-left-out",
          fmt::format("{} leaves out {} file(s) or folder(s): {}{}", option, count, join(names),
                      count > kNamesShown ? ", ..." : ""),
          nested ? "give each sample an .npz, or a subfolder with a file for each input"
                 : "save samples as pictures, .npy, .npz or .bin files, under names without a "
                   "leading dot"};
}

std::vector<Expected> inputs_of(const Graph& graph) {
  std::vector<Expected> inputs;
  inputs.reserve(graph.inputs.size());
  for (const ValueId id : graph.inputs) inputs.push_back({graph.values[id].name, graph.type(id)});
  return inputs;
}

std::vector<Expected> inputs_of(const Stream& stream) {
  std::vector<Expected> inputs;
  inputs.reserve(stream.inputs.size());
  for (const Port& port : stream.inputs) inputs.push_back({port.name, port.type});
  return inputs;
}

std::vector<std::string> picture_options(const ImageOptions& image) {
  std::vector<std::string> given;
  if (!image.mean.empty()) given.emplace_back("--mean");
  if (!image.scale.empty()) given.emplace_back("--scale");
  if (image.crop) given.emplace_back("--crop");
  if (image.bgr) given.emplace_back("--bgr");
  return given;
}

Diagnostics check_inputs(const InputFiles& files, bool with_values) {
  const auto& [inputs, calibration_folder, image] = files;
  const std::string given = join(picture_options(image));
  if (!with_values && !calibration_folder.empty()) {
    return {{Severity::note, "option-ignored",
             "--calibrate is not read, since no values are needed",
             "leave it out; the times and the placement do not depend on it"}};
  }
  if (given.empty()) return {};
  if (inputs.empty() && calibration_folder.empty()) {
    return {{Severity::warning, "option-ignored", "no picture was given for " + given,
             "give --input or --calibrate"}};
  }
  if (!with_values || std::ranges::any_of(inputs, is_picture_file)) return {};
  const std::vector<std::vector<std::string>> samples =
      calibration_folder.empty() ? decltype(samples)()
                                 : find_samples(calibration_folder, 1).samples;
  if (std::ranges::none_of(samples, [](const auto& paths) { return is_picture_file(paths[0]); })) {
    throw InputError("usage",
                     fmt::format("only pictures take {}, and there is none in {}", given,
                                 inputs.empty() ? calibration_folder : join(inputs)),
                     "a .npy or raw file is used as it is, so preprocess it before you save it");
  }
  if (inputs.empty()) return {};
  return {{Severity::warning, "option-ignored",
           fmt::format("only the pictures in {} take {}, and {} is used as it is",
                       calibration_folder, given, join(inputs)),
           "make sure that it was preprocessed in the same way"}};
}

std::vector<Sample> input_samples(const InputFiles& files, const std::vector<Expected>& expected) {
  const std::vector<std::string>& paths = files.paths;
  std::vector<Sample> samples;
  for (auto first = paths.begin(); first != paths.end();) {
    const int64_t count = is_archive_file(*first) ? 1 : std::ssize(expected);
    const auto end = first + std::clamp<int64_t>(count, 1, paths.end() - first);
    samples.push_back(read_inputs({first, end}, expected, files.image));
    first = end;
  }
  return samples;
}

std::vector<Sample> calibration_samples(const InputFiles& files,
                                        const std::vector<Expected>& expected, size_t limit,
                                        Diagnostics& notes) {
  const auto& [inputs, calibration_folder, image] = files;
  if (calibration_folder.empty()) {
    return inputs.empty() ? std::vector<Sample>()
                          : std::vector<Sample>{read_inputs(inputs, expected, image)};
  }
  SampleFiles found = find_samples(calibration_folder, expected);
  if (!found.left_out.empty())
    notes.push_back(
        samples_left_out("--calibrate " + calibration_folder, found.left_out, expected.size() > 1));
  found.samples.resize(std::min(found.samples.size(), limit));
  int64_t bytes = 1;
  for (const Expected& input : expected) bytes += input.type.bytes();
  if (const int64_t most = (kMaxSampleGibibytes << 30) / bytes; std::ssize(found.samples) > most) {
    throw InputError("limit-exceeded",
                     fmt::format("the {} samples in {} take more than {} GiB", found.samples.size(),
                                 calibration_folder, kMaxSampleGibibytes),
                     fmt::format("give a folder of at most {}", most));
  }
  std::vector<Sample> samples;
  samples.reserve(found.samples.size());
  for (const auto& paths : found.samples) samples.push_back(read_inputs(paths, expected, image));
  return samples;
}

}  // namespace npusim
