#include "support/file_set.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <functional>

#include "support/diagnostic.h"
#include "support/file_record.h"

namespace npusim {
namespace {

namespace fs = std::filesystem;

constexpr std::array kEndingSignals = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};

// A device, a pipe or a descriptor that is open already, none of which may be renamed over.
bool is_stream(const fs::path& path) {
  std::error_code error;
  return fs::is_other(path, error) || path.native().starts_with("/dev/std") ||
         (path.parent_path().filename() == "fd" && fs::is_symlink(path, error));
}

fs::path resolved(const fs::path& path) {
  std::error_code error;
  const fs::path result = fs::weakly_canonical(fs::absolute(path, error), error);
  return error ? path : result;
}

fs::path hidden_beside(const fs::path& path) {
  static int64_t count = 0;
  return path.parent_path() / fmt::format(".npusim-{}-{}.part", getpid(), count++);
}

InputError unwritable(const fs::path& path, int cause) {
  return {"unwritable-file",
          fmt::format("cannot write {}: {}", path.string(), std::generic_category().message(cause)),
          "choose a file that you may write, in a folder that has free space"};
}

void put(const fs::path& file, std::string_view contents, const fs::path& name) {
  std::ofstream stream(file, std::ios::binary);
  stream.write(contents.data(), std::ssize(contents));
  stream.close();
  if (!stream) throw unwritable(name, errno);
}

}  // namespace

FileSet::FileSet(std::vector<std::string> feeds) : feeds_(std::move(feeds)) {
  sigset_t held;
  sigemptyset(&held);
  for (const int signal : kEndingSignals) sigaddset(&held, signal);
  pthread_sigmask(SIG_BLOCK, &held, &signals_before_);
}

FileSet::~FileSet() {
  for (const auto& [path, entry] : entries_) unlink(entry.draft.c_str());
  std::for_each(made_folders_.rbegin(), made_folders_.rend(),
                [](const fs::path& folder) { rmdir(folder.c_str()); });
  pthread_sigmask(SIG_SETMASK, &signals_before_, nullptr);
}

void FileSet::add(const fs::path& path, std::string_view contents) {
  expect(path);
  fill(path, contents);
}

void FileSet::expect(const fs::path& path) {
  if (is_stream(path)) return;
  const auto is_it = [&](const std::string& feed) { return would_replace(path, feed); };
  if (recorded_use(path) != FileUse::read || std::ranges::none_of(feeds_, is_it))
    refuse_to_replace_input(path);
  const fs::path target = resolved(path);
  if (!claimed_.insert(target).second ||
      std::ranges::any_of(planned_reports(), std::bind_front(would_replace, path))) {
    throw InputError("usage", fmt::format("two results would go to {}", path.string()),
                     "give each a file of its own");
  }
  std::error_code error;
  if (fs::is_directory(target, error) || !target.has_filename()) throw unwritable(path, EISDIR);
  if (access(target.c_str(), W_OK) != 0 && errno != ENOENT) throw unwritable(path, errno);
  make_folder(target.parent_path());
  if (access(target.parent_path().c_str(), W_OK) != 0) throw unwritable(path, errno);
  entries_[path] = {target, hidden_beside(target)};
}

void FileSet::fill(const fs::path& path, std::string_view contents) const {
  const auto entry = entries_.find(path);
  if (entry == entries_.end()) {
    sigset_t held;  // A pipe may wait for its reader for ever.
    pthread_sigmask(SIG_SETMASK, &signals_before_, &held);
    put(path, contents, path);
    pthread_sigmask(SIG_SETMASK, &held, nullptr);
    return;
  }
  const auto& [target, draft] = entry->second;
  put(draft, contents, path);
  std::error_code error;
  if (const fs::file_status earlier = fs::status(target, error); fs::is_regular_file(earlier))
    fs::permissions(draft, earlier.permissions(), error);
}

void FileSet::remove(const fs::path& path) {
  if (const auto own = entries_.find(path); own != entries_.end()) {
    unlink(own->second.draft.c_str());
    claimed_.erase(own->second.target);
    entries_.erase(own);
  }
  std::error_code error;
  if (fs::is_regular_file(path, error) && !recorded_use(path) && !claimed_.contains(resolved(path)))
    entries_[path] = {path};
}

void FileSet::make_folder(const fs::path& folder) {
  std::error_code error;
  if (!folder.has_relative_path() || fs::exists(folder, error)) return;
  make_folder(folder.parent_path());
  if (fs::create_directory(folder, error)) made_folders_.push_back(folder);
}

void FileSet::stop_if_interrupted() const {
  sigset_t pending;
  sigpending(&pending);
  for (const int signal : kEndingSignals) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    if (sigismember(&pending, signal) == 1 && action.sa_handler != SIG_IGN)
      throw InputError("process-died", "a signal stopped the command", "run it again");
  }
}

// The earlier files are moved aside until the last new one is in place, so they can be put back.
void FileSet::commit() {
  for (const fs::path& report : planned_reports()) refuse_to_replace_input(report);
  std::vector<std::pair<fs::path, fs::path>> moves;
  std::vector<fs::path> earlier;
  const auto move = [&](const fs::path& from, const fs::path& to, const fs::path& name) {
    if (std::rename(from.c_str(), to.c_str()) == 0) return moves.push_back({from, to});
    const int cause = errno;
    for (auto done = moves.rbegin(); done != moves.rend(); ++done)
      std::rename(done->second.c_str(), done->first.c_str());
    throw unwritable(name, cause);
  };
  for (const auto& [path, entry] : entries_) {
    const bool is_last = &path == &entries_.rbegin()->first && !entry.draft.empty();
    if (!is_last && access(entry.target.c_str(), F_OK) == 0)
      move(entry.target, earlier.emplace_back(hidden_beside(entry.target)), path);
    if (!entry.draft.empty()) move(entry.draft, entry.target, path);
  }
  for (const fs::path& file : earlier) unlink(file.c_str());
  entries_.clear();
}

void write_file(const fs::path& path, std::string_view contents) {
  FileSet files;
  files.add(path, contents);
  files.commit();
}

void refuse_to_replace_input(const fs::path& output) {
  if (is_stream(output) || !recorded_use(output)) return;
  throw InputError(
      "usage",
      fmt::format("the output would replace {}, which this command reads", output.string()),
      "give the output another name");
}

bool would_replace(const fs::path& output, const fs::path& other) {
  return !is_stream(output) && resolved(output) == resolved(other);
}

}  // namespace npusim
