#include "support/files.h"

#include <fmt/core.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>

#include "support/diagnostic.h"
#include "support/encoding.h"
#include "support/file_record.h"

namespace npusim {

namespace fs = std::filesystem;

namespace {

InputError unreadable(const fs::path& path, const std::string& cause) {
  return {"unreadable-file", fmt::format("cannot read {}: {}", path.string(), cause),
          "check that the path names a file that you may read"};
}

int64_t bytes_in(const fs::path& path) {
  std::error_code error;
  const auto size = static_cast<int64_t>(fs::file_size(path, error));
  if (error) throw unreadable(path, error.message());
  return size;
}

std::string first_bytes(const fs::path& path, int64_t count) {
  std::string contents(std::min(count, bytes_in(path)), '\0');
  if (!std::ifstream(path, std::ios::binary).read(contents.data(), std::ssize(contents))) {
    throw unreadable(path, std::strerror(errno));
  }
  return contents;
}

}  // namespace

std::string read_start(const fs::path& path, int64_t count) {
  record_use(path, FileUse::read);
  return first_bytes(path, count);
}

std::string read_earlier_result(const fs::path& path, int64_t limit) {
  const int64_t size = bytes_in(path);
  if (size > limit) {
    throw InputError(
        "limit-exceeded",
        fmt::format("{} has {} bytes; the limit for such a file is {}", path.string(), size, limit),
        "check that this is the file you meant");
  }
  return first_bytes(path, size);
}

std::string read_file(const fs::path& path, int64_t limit) {
  record_use(path, FileUse::read);
  return read_earlier_result(path, limit);
}

std::string read_file_or_pipe(const fs::path& path, int64_t limit) {
  std::error_code error;
  if (!fs::is_other(path, error)) return read_file(path, limit);
  std::ifstream pipe(path, std::ios::binary);
  std::string contents;
  for (std::array<char, 1 << 16> block{}; pipe && std::ssize(contents) <= limit;) {
    pipe.read(block.data(), block.size());
    contents.append(block.data(), pipe.gcount());
  }
  if (std::ssize(contents) <= limit) return contents;
  throw InputError("limit-exceeded",
                   fmt::format("{} gives more than the limit of {} bytes", path.string(), limit),
                   "send only its end, with tail");
}

void refuse_lfs_pointer(std::string_view bytes, const std::string& file) {
  if (!text_of(bytes.substr(0, 128)).starts_with("version https://git-lfs")) return;
  throw InputError("lfs-pointer", file + " is a Git LFS pointer, not the file that it stands for",
                   "fetch the file with 'git lfs pull'");
}

}  // namespace npusim
