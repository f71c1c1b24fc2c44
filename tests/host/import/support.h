#pragma once

#include <filesystem>
#include <iostream>

#include "host/import/import.h"
#include "support/files.h"
#include "tests/common/scratch.h"

namespace npusim::testing {

namespace fs = std::filesystem;

inline bool missing(const fs::path& path) {
  if (!fs::exists(path)) std::cout << "SKIPPED: " << path << " is missing\n";
  return !fs::exists(path);
}

inline std::string contents(const fs::path& path) { return read_file(path, int64_t{1} << 30); }

inline Graph import_bytes(std::string_view bytes, const ImportOptions& options = {}) {
  return import_model(Scratch().write("model", bytes), options);
}

}  // namespace npusim::testing
