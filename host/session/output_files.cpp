#include "host/session/output_files.h"

#include <fmt/core.h>
#include <algorithm>

#include "firmware/npy.h"
#include "support/table.h"
#include "support/text.h"

namespace npusim {
namespace {

namespace fs = std::filesystem;

std::string tensor_name(size_t index) { return fmt::format("tensor_{:04}.npy", index); }

// An earlier result has every number up to its last, so a file past a gap is somebody else's.
void remove_stale(FileSet& files, const std::function<fs::path(size_t)>& path_of, size_t first) {
  std::error_code error;
  for (size_t index = first; fs::exists(path_of(index), error); ++index)
    files.remove(path_of(index));
}

}  // namespace

std::string output_path(const std::string& folder, size_t index) {
  return fs::path(folder) / fmt::format("output_{}.npy", index);
}

std::vector<std::string> outputs_from(const std::string& folder, size_t first) {
  std::vector<std::string> found;
  std::error_code missing;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, missing)) {
    const std::string stem = entry.path().stem();
    const auto index = number_in<size_t>(stem.substr(stem.find('_') + 1));
    if (index && *index >= first && entry.path() == output_path(folder, *index))
      found.push_back(entry.path());
  }
  std::ranges::sort(found);
  return found;
}

void remove_outputs_from(FileSet& files, const std::string& folder, size_t first) {
  remove_stale(files, std::bind_front(output_path, folder), first);
}

void add_outputs(FileSet& files, const std::string& folder, const std::vector<Tensor>& outputs) {
  for (size_t index = 0; index < outputs.size(); ++index)
    files.add(output_path(folder, index), serialize_npy(outputs[index]));
  remove_outputs_from(files, folder, outputs.size());
}

void write_outputs(const std::string& folder, const std::vector<Tensor>& outputs) {
  FileSet files;
  add_outputs(files, folder, outputs);
  files.commit();
}

void add_raw_outputs(FileSet& files, const std::vector<std::string>& paths,
                     const std::vector<Tensor>& outputs) {
  if (paths.size() > outputs.size()) {
    throw InputError("usage",
                     fmt::format("-o was given {} times, but there are {} outputs", paths.size(),
                                 outputs.size()),
                     "give -o once for each");
  }
  for (size_t index = 0; index < paths.size(); ++index) {
    const Tensor dense = to_dense(outputs[index]);
    files.add(paths[index], {dense.as<char>(), static_cast<size_t>(dense.bytes())});
  }
}

void add_kept_tensors(FileSet& files, const std::string& folder, const Compiled& compiled,
                      const std::vector<Tensor>& outputs) {
  Table index{{"file", "node", "op", "name", "dtype", "shape", "scale", "zero_point"}};
  for (size_t kept = 0; kept < compiled.kept.size(); ++kept) {
    const size_t output = outputs.size() - compiled.kept.size() + kept;
    const Port& port = compiled.stream.outputs[output];
    const std::string file = tensor_name(kept);
    files.add(fs::path(folder) / file, serialize_npy(outputs[output]));
    index.rows.push_back(
        {file, std::to_string(compiled.kept[kept].last.index), compiled.kept[kept].last.op,
         port.name, std::string(name_of(port.type.dtype)), to_string(port.type.shape),
         fmt::format("{}", port.type.quant.scale), std::to_string(port.type.quant.zero_point)});
  }
  remove_stale(
      files, [&](size_t index) { return fs::path(folder) / tensor_name(index); },
      compiled.kept.size());
  files.add(fs::path(folder) / "tensors.csv", index.csv());
}

}  // namespace npusim
