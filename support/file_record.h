#pragma once

// The one record of the files that a command reads. Whatever reads a file enters it
// here, and FileSet, which does all the writing, asks before it replaces one.

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace npusim {

enum class FileUse : uint8_t {
  read,
  kept,  // Read or only named, and never replaced, not even as a run's input.
};

// The record is kept while any of these lives, and is forgotten with the last.
class FileRecord {
 public:
  FileRecord();
  ~FileRecord();
  FileRecord(const FileRecord&) = delete;
  FileRecord& operator=(const FileRecord&) = delete;
};

// Only a regular file that exists is recorded. All its names and links are one entry.
void record_use(const std::filesystem::path& path, FileUse use);
std::optional<FileUse> recorded_use(const std::filesystem::path& path);
const std::vector<std::string>& recorded_inputs();  // Absolute, in the order of their first use.

// The reports that the command is yet to write. No other result is written in their place, nor at
// all once one of them turns out to be an input.
std::vector<std::filesystem::path>& planned_reports();

}  // namespace npusim
