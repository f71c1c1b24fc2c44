#include "host/session/output_files.h"

#include <fmt/core.h>
#include <algorithm>

#include "firmware/npy.h"
#include "support/table.h"
#include "support/text.h"

namespace npusim {
namespace {

namespace fs = std::filesystem;

// Those named PREFIX<number>.npy, from the number `first` on.
std::vector<std::string> numbered_files(const std::string& folder, std::string_view prefix,
                                        size_t first) {
  std::vector<std::string> found;
  std::error_code missing;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, missing)) {
    const std::string stem = entry.path().stem();
    if (entry.path().extension() == ".npy" && stem.starts_with(prefix) &&
        number_in<size_t>(stem.substr(prefix.size())) >= first)
      found.push_back(entry.path());
  }
  std::ranges::sort(found);
  return found;
}

}  // namespace

std::string output_path(const std::string& folder, size_t index) {
  return fs::path(folder) / fmt::format("output_{}.npy", index);
}

std::vector<std::string> outputs_from(const std::string& folder, size_t first) {
  return numbered_files(folder, "output_", first);
}

void add_outputs(FileSet& files, const std::string& folder, const std::vector<Tensor>& outputs) {
  for (size_t index = 0; index < outputs.size(); ++index)
    files.add(output_path(folder, index), serialize_npy(outputs[index]));
  for (const std::string& stale : outputs_from(folder, outputs.size())) files.remove(stale);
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
    const std::string file = fmt::format("tensor_{:04}.npy", kept);
    files.add(fs::path(folder) / file, serialize_npy(outputs[output]));
    index.rows.push_back(
        {file, std::to_string(compiled.kept[kept].last.index), compiled.kept[kept].last.op,
         port.name, std::string(name_of(port.type.dtype)), to_string(port.type.shape),
         fmt::format("{}", port.type.quant.scale), std::to_string(port.type.quant.zero_point)});
  }
  for (const std::string& stale : numbered_files(folder, "tensor_", compiled.kept.size()))
    files.remove(stale);
  files.add(fs::path(folder) / "tensors.csv", index.csv());
}

}  // namespace npusim
