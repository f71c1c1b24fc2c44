#pragma once

// The one place that writes files. All of it throws InputError.

#include <csignal>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace npusim {

// The files of one result, which replace the earlier ones all together or not at all. While it
// lives, Ctrl-C and its kin wait, so that they leave no draft behind.
class FileSet {
 public:
  // `feeds` are inputs that it may replace all the same, so that one run can feed the next.
  explicit FileSet(std::vector<std::string> feeds = {});
  ~FileSet();
  FileSet(const FileSet&) = delete;
  FileSet& operator=(const FileSet&) = delete;

  // Writes a draft, and makes missing folders. A pipe or a device gets its bytes at once.
  void add(const std::filesystem::path& path, std::string_view contents);
  // The same in two steps, for a child process that has the contents. It fills the draft.
  void expect(const std::filesystem::path& path);
  void fill(const std::filesystem::path& path, std::string_view contents) const;
  // A file of the earlier result that this one lacks. It stays if the command reads it.
  void remove(const std::filesystem::path& path);

  void stop_if_interrupted() const;  // For a set that is long in the making.
  void commit();

 private:
  struct Entry {
    std::filesystem::path target;  // Where the path leads, so that a link stays a link.
    std::filesystem::path draft;   // Empty if the file is to go.
  };
  void make_folder(const std::filesystem::path& folder);

  std::vector<std::string> feeds_;
  std::map<std::filesystem::path, Entry> entries_;  // By the path as it was given.
  std::set<std::filesystem::path> claimed_;         // Their targets.
  std::vector<std::filesystem::path> made_folders_;
  sigset_t signals_before_{};
};

void write_file(const std::filesystem::path& path, std::string_view contents);  // A set of one.

// What a FileSet will say of a file that the command reads, for use ahead of long work.
void refuse_to_replace_input(const std::filesystem::path& output);

// Whether writing `output` would replace `other`, which need not exist yet.
bool would_replace(const std::filesystem::path& output, const std::filesystem::path& other);

}  // namespace npusim
