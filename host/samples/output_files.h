#pragma once

// All of these throw InputError.

#include <functional>
#include <string>
#include <vector>

#include "firmware/tensor.h"
#include "support/file_set.h"

namespace npusim {

std::string output_path(const std::string& folder, size_t index);  // FOLDER/output_0.npy
std::vector<std::string> outputs_from(const std::string& folder, size_t first);  // That exist.

void remove_outputs_from(FileSet& files, const std::string& folder, size_t first);

// The further outputs of an earlier run go.
void add_outputs(FileSet& files, const std::string& folder, const std::vector<Tensor>& outputs);
void write_outputs(const std::string& folder, const std::vector<Tensor>& outputs);

// The bytes of the first outputs, one to each path.
void add_raw_outputs(FileSet& files, const std::vector<std::string>& paths,
                     const std::vector<Tensor>& outputs);

// Removes an earlier result's numbered files, from `first` on. It had every number up to its last,
// so a file past a gap is somebody else's.
void remove_stale(FileSet& files, const std::function<std::filesystem::path(size_t)>& path_of,
                  size_t first);

}  // namespace npusim
