#include "firmware/assembly/assembler.h"

#include <fmt/core.h>

#include "firmware/assembly/text/text.h"
#include "firmware/container.h"
#include "firmware/npy.h"
#include "soc_configs/loader/soc_config.h"
#include "soc_configs/loader/soc_files.h"
#include "support/files.h"
#include "support/text.h"

namespace npusim {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kMaxNpyHeaderBytes = 1 << 16;

EngineVersions versions_of(const SocConfig& soc) {
  EngineVersions versions;
  for (const EngineKind& kind : engine_kinds()) {
    const Engine engine = kind.engine;
    if (const auto version = soc.version_of(engine)) versions[engine] = *version;
  }
  return versions;
}

std::string bytes_of(const fs::path& path, const TensorType& type) {
  std::string bytes = read_file(path, kMaxTensorBytes + kMaxNpyHeaderBytes);
  if (lower_case(path.extension().string()) != ".npy") return bytes;
  const Tensor array = parse_npy(bytes, path.string());
  if (array.dtype != type.dtype || array.shape != type.shape) {
    throw InputError(
        "invalid-npy",
        fmt::format("{} holds {}, not {}", path.string(), to_string(array.type()), to_string(type)),
        "save it with astype and reshape, or change the declaration");
  }
  return {array.as<char>(), static_cast<size_t>(array.bytes())};
}

Stream assemble_from(const fs::path& path, bool own_lines, SourceNames* names = nullptr) {
  const fs::path folder = path.parent_path();
  AssemblyContext context{.path = path.string(), .own_lines = own_lines, .names = names};
  context.versions_of = [&](const std::string& soc) {
    return versions_of(load_soc(find_soc_file(soc, folder).string()));
  };
  context.bytes_of = [&](const std::string& file, const TensorType& type) {
    return bytes_of(folder / file, type);
  };
  return assemble(read_file(path, kMaxTextBytes), context);
}

}  // namespace

bool is_stream_source(const fs::path& path) {
  return lower_case(path.extension().string()) == ".npasm";
}

Stream assemble_file(const fs::path& path) { return assemble_from(path, false); }

Stream load_stream(const fs::path& path, SourceNames* names) {
  return is_stream_source(path) ? assemble_from(path, true, names) : read_stream(path);
}

}  // namespace npusim
