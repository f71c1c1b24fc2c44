#pragma once

#include <unistd.h>

#include <filesystem>
#include <string>

#include "support/diagnostic.h"
#include "support/file_set.h"

namespace npusim {

// A folder that lasts as long as one test, which has a process to itself.
struct Scratch {
  std::filesystem::path folder =
      std::filesystem::temp_directory_path() / ("npusim-test-" + std::to_string(getpid()));

  ~Scratch() {
    std::error_code ignored;
    std::filesystem::remove_all(folder, ignored);
  }
  std::string write(const std::string& name, std::string_view contents) const {
    write_file(folder / name, contents);
    return folder / name;
  }
};

// "code: message; fix" for the first thing that `action` complains of, or nothing.
template <typename Action>
std::string complaint(Action action) {
  try {
    action();
  } catch (const Error& error) {
    const Diagnostic& first = error.diagnostics().front();
    return first.code + ": " + first.message + "; " + first.fix;
  }
  return "";
}

inline bool mentions(const std::string& text, std::string_view part) {
  return text.find(part) != std::string::npos;
}

}  // namespace npusim
