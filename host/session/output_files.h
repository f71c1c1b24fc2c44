#pragma once

// All of these throw InputError.

#include <string>
#include <vector>

#include "host/compiler/compiler.h"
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

// The kept tensors among a run's outputs, and their index. Files are numbered, so that no name in a
// model decides a path.
void add_kept_tensors(FileSet& files, const std::string& folder, const Compiled& compiled,
                      const std::vector<Tensor>& outputs);

}  // namespace npusim
