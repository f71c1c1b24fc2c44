#include "host/tools/run/folder_samples.h"

#include <algorithm>

#include "host/runtime/outcome.h"
#include "host/runtime/preparation.h"

namespace npusim {
namespace {

constexpr size_t kStandIns = 20;  // As many frames as TIDL calibrates on by default.

bool succeeds(const std::function<void()>& step) {
  Outcome outcome;
  outcome.attempt(step);
  return outcome.status == kDone;
}

bool starts_readably(const std::vector<std::string>& files) {
  return succeeds([&] {
    const auto shape_of = shapes_in_files(files);
    if (!is_archive_file(files[0])) shape_of(0, "");
  });
}

// How many inputs the model has is not known yet. If several, their files share a subfolder.
std::vector<std::string> with_its_neighbours(const std::string& file, const std::string& folder) {
  if (is_archive_file(file) ||
      std::filesystem::equivalent(std::filesystem::path(file).parent_path(), folder))
    return {file};
  for (const auto& files : find_samples(folder, 2).samples) {
    if (std::ranges::count(files, file) > 0 && starts_readably(files)) return files;
  }
  return {file};
}

}  // namespace

void take_shapes(const std::string& folder, ImportOptions& options) {
  const SampleList singles = find_samples(folder, 1).samples;
  const auto first = std::ranges::find_if(singles, starts_readably);
  if (first == singles.end()) return;
  const std::vector<std::string> files = with_its_neighbours(first->front(), folder);
  options.shape_in_file = [files](size_t index, const std::string& name) {
    for (const std::string& file : files) {
      if (!is_archive_file(file) && is_named_after(file, name))
        return shapes_in_files({file})(0, name);
    }
    return shapes_in_files(files)(index, name);
  };
}

std::vector<Sample> pick_stand_ins(const ModelRequest& model, const std::string& folder) {
  const std::vector<Expected> inputs = inputs_of(import_graph(model));
  const SampleList all = find_samples(folder, inputs).samples;
  const size_t count = std::min(kStandIns, all.size());
  std::vector<Sample> picked;
  Outcome failures;
  for (size_t part = 0; part < count; ++part) {
    const size_t before = picked.size(), end = (part + 1) * all.size() / count;
    for (size_t index = part * all.size() / count; index < end && picked.size() == before; ++index)
      failures.attempt(
          [&] { picked.push_back(read_inputs(all[index], inputs, model.inputs.image)); });
  }
  if (picked.empty()) throw InputError(Diagnostics{failures.diagnostics.at(0)});
  return picked;
}

}  // namespace npusim
