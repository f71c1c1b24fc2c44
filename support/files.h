#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

namespace npusim {

// The whole file. Throws InputError if it is missing, unreadable or larger than `limit` bytes.
std::string read_file(const std::filesystem::path& path, int64_t limit);
// Its first `count` bytes, or all if it has fewer.
std::string read_start(const std::filesystem::path& path, int64_t count);
// The whole of what may also be a pipe or a terminal, whose size shows only at its end.
std::string read_file_or_pipe(const std::filesystem::path& path, int64_t limit);

// What an earlier command wrote, and this one may replace. The others record the file as an input.
std::string read_earlier_result(const std::filesystem::path& path, int64_t limit);

// Throws InputError if `bytes` are what a clone without Git LFS holds in place of a large file.
void refuse_lfs_pointer(std::string_view bytes, const std::string& file);

}  // namespace npusim
