#include "host/samples/output_files.h"

#include <fmt/core.h>
#include <algorithm>

#include "firmware/npy.h"
#include "support/diagnostic.h"
#include "support/text.h"

namespace npusim {

namespace fs = std::filesystem;

void remove_stale(FileSet& files, const std::function<fs::path(size_t)>& path_of, size_t first) {
  std::error_code error;
  for (size_t index = first; fs::exists(path_of(index), error); ++index)
    files.remove(path_of(index));
}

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

}  // namespace npusim
