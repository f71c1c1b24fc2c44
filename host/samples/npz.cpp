#include "host/samples/npz.h"

#include <fmt/core.h>
#include <zip.h>

#include "firmware/npy.h"
#include "support/diagnostic.h"
#include "support/text.h"

namespace npusim {
namespace {

// The best that deflate can do. A size past it is false, and must not claim the memory.
constexpr uint64_t kMostCompression = 1032;

}  // namespace

Arrays parse_npz(std::string_view bytes, const std::string& name) {
  const auto damaged = [&] {
    return InputError("bad-input", name + " is no complete .npz archive",
                      "save it again with numpy.savez");
  };
  const std::unique_ptr<zip_source_t, decltype(&zip_source_free)> source(
      zip_source_buffer_create(bytes.data(), bytes.size(), 0, nullptr), zip_source_free);
  const std::unique_ptr<zip_t, decltype(&zip_discard)> archive(
      zip_open_from_source(source.get(), ZIP_RDONLY, nullptr), zip_discard);
  if (!archive) throw damaged();
  zip_source_keep(source.get());  // The archive frees it too.

  Arrays arrays;
  uint64_t room = kMaxTensorBytes;
  for (int64_t index = 0; index < zip_get_num_entries(archive.get(), 0); ++index) {
    zip_stat_t entry;
    if (zip_stat_index(archive.get(), index, 0, &entry) != 0) throw damaged();
    if (entry.size > kMostCompression * bytes.size()) throw damaged();
    if (entry.size > room)
      throw InputError("limit-exceeded", name + " unpacks to more than 2 GiB",
                       "give each input its own .npy file");
    room -= entry.size;
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(
        zip_fopen_index(archive.get(), index, 0), zip_fclose);
    std::string content(entry.size + 1, '\0');  // Reading past the end checks the checksum.
    if (!file || zip_fread(file.get(), content.data(), content.size()) != std::ssize(content) - 1)
      throw damaged();
    content.pop_back();
    std::string key = entry.name;
    if (key.ends_with(".npy")) key.erase(key.rfind('.'));
    arrays[key] = parse_npy(content, fmt::format("{} in {}", printable(key), name));
  }
  return arrays;
}

}  // namespace npusim
