#include "host/language/checkpoint.h"

#include <fmt/core.h>

#include <cstring>
#include <set>

#include "host/graph/narrow_types.h"
#include "host/language/config.h"
#include "host/language/json_file.h"
#include "models/datapath/datapath.h"
#include "support/files.h"
#include "support/text.h"

namespace npusim {
namespace {

constexpr int64_t kMaxCheckpointBytes = int64_t{1} << 34;  // In one file.
constexpr uint64_t kMaxHeaderBytes = 1 << 24;
constexpr const char* kCheckpointFix =
    "give the folder of a model in F32, F16 or BF16, as transformers saves it";

[[noreturn]] void refuse_checkpoint(const std::string& file, const std::string& cause) {
  throw InputError("invalid-model", printable(fmt::format("{} {}", file, cause)), kCheckpointFix);
}

// A checkpoint that also has a vision tower nests the names, and one without a head has no
// "model.".
std::string text_name(std::string name) {
  for (const std::string_view nest : {"language_model.", "text_model."}) {
    if (const size_t at = name.find(nest); at != std::string::npos) name.erase(at, nest.size());
  }
  return name.starts_with("model.") || name.starts_with("lm_head.") ? name : "model." + name;
}

using Files = std::set<std::filesystem::path>;

std::filesystem::path file_within(const std::filesystem::path& folder, const std::string& name) {
  const std::filesystem::path place = std::filesystem::path(name).lexically_normal();
  if (place.empty() || place.is_absolute() || *place.begin() == "..")
    refuse_checkpoint(folder.string(), fmt::format("names weights outside it, '{}'", name));
  return folder / place;
}

Files shards_in(const std::filesystem::path& index, const std::filesystem::path& folder) {
  const Config config(read_file(index, kMaxHeaderBytes), index.string());
  const Config places = config.part("weight_map");
  if (places.keys().empty() || !std::ranges::all_of(places.keys(), &nlohmann::json::is_string))
    config.refuse("weight_map", "an object that names a file for each tensor");
  Files files;
  for (const nlohmann::json& name : places.keys()) files.insert(file_within(folder, name));
  return files;
}

// Empty if the folder has none under the names that transformers looks for.
Files named_files(const std::filesystem::path& folder, const std::string& chosen) {
  if (chosen.ends_with(".json")) return shards_in(file_within(folder, chosen), folder);
  if (!chosen.empty()) return {file_within(folder, chosen)};
  const auto single = folder / "model.safetensors", index = folder / "model.safetensors.index.json";
  std::error_code error;
  if (exists(single, error)) return {single};
  return exists(index, error) ? shards_in(index, folder) : Files();
}

}  // namespace

Checkpoint::Checkpoint(const std::filesystem::path& folder, const Architecture& model)
    : folder_(folder.string()) {
  std::error_code error;
  if (exists(folder / "adapter_config.json", error)) {
    throw Rejection("unsupported-feature",
                    printable(folder_) + " has an adapter_config.json, which is not supported",
                    "merge the adapter into the weights, and save them to another folder");
  }
  Files files = named_files(folder, model.weights_file);
  const bool named = !files.empty();
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    if (!named && lower_case(entry.path().extension().string()) == ".safetensors")
      files.insert(entry.path());
  }
  if (files.empty()) refuse_checkpoint(folder_, "has no .safetensors file");
  for (const auto& file : files) {
    Checkpoint part;
    part.add(std::make_shared<std::string>(read_file(file, kMaxCheckpointBytes)), file.string());
    part.stored_.merge(stored_);
    if (!named && !stored_.empty()) {
      refuse_checkpoint(folder_, fmt::format("has '{}' twice, and no model.safetensors.index.json",
                                             stored_.begin()->first));
    }
    stored_ = std::move(part.stored_);
    other_types_.merge(part.other_types_);
  }
  // Either of two tied matrices stands for the other. If both are stored, each is used.
  for (const auto& [kept, omitted] :
       {std::pair(kEmbeddingName, kHeadName), std::pair(kHeadName, kEmbeddingName)}) {
    if (model.tied_head && stored_.contains(kept) && !other_types_.contains(omitted))
      stored_.emplace(omitted, stored_.at(kept));
  }
}

// A file is the length of its header, that header in JSON, and the tensors' bytes.
void Checkpoint::add(const std::shared_ptr<std::string>& bytes, const std::string& file) {
  static const std::map<std::string, DataType> kTypes = {{"F64", DataType::fp64},
                                                         {"F32", DataType::fp32},
                                                         {"F16", DataType::fp16},
                                                         {"BF16", DataType::uint16}};
  refuse_lfs_pointer(*bytes, file);
  uint64_t length = UINT64_MAX;
  if (bytes->size() >= sizeof length) std::memcpy(&length, bytes->data(), sizeof length);
  if (length > std::min(kMaxHeaderBytes, bytes->size() - sizeof length))
    refuse_checkpoint(file, "is no complete safetensors file");
  const std::span data = std::as_writable_bytes(std::span(*bytes)).subspan(sizeof length + length);
  const nlohmann::json header = parse_json_object(
      std::string_view(*bytes).substr(sizeof length, length), file, kCheckpointFix);
  for (const auto& [name, entry] : header.items()) {
    if (name == "__metadata__") continue;
    try {
      const auto dtype = kTypes.find(entry.at("dtype"));
      if (dtype == kTypes.end()) {
        other_types_[text_name(name)] = entry.at("dtype");
        continue;
      }
      const TensorType type{dtype->second, entry.at("shape").get<Dims>()};
      const auto [first, end] = entry.at("data_offsets").get<std::array<uint64_t, 2>>();
      if (!type.within_limits())
        refuse_checkpoint(file, fmt::format("holds '{}', of over {} bytes", name, kMaxTensorBytes));
      if (first > end || end > data.size() || end - first != static_cast<uint64_t>(type.bytes()))
        refuse_checkpoint(file, fmt::format("lacks some bytes of '{}'", name));
      stored_[text_name(name)] = {View(type), data.data() + first, bytes};
    } catch (const nlohmann::json::exception&) {
      refuse_checkpoint(file, fmt::format("has a damaged entry for '{}'", name));
    }
  }
}

Tensor Checkpoint::rows(const std::string& name, const Dims& shape, int64_t first,
                        int64_t count) const {
  Tensor tensor = Tensor::allocate({DataType::fp32});
  tensor.broadcast(shape);
  if (!folder_.empty()) {
    if (other_types_.contains(name))
      refuse_checkpoint(folder_, fmt::format("holds '{}' as {}", name, other_types_.at(name)));
    const auto found = stored_.find(name);
    if (found == stored_.end())
      refuse_checkpoint(folder_, fmt::format("has no weights '{}'", name));
    tensor = found->second;
    if (tensor.shape != shape)
      refuse_checkpoint(folder_, fmt::format("holds '{}' as {}, but its config.json says {}", name,
                                             to_string(tensor.shape), to_string(shape)));
  }
  tensor.slice(0, first, count);
  if (tensor.dtype == DataType::uint16) return from_bfloat16(tensor);
  return tensor.dtype == DataType::fp32 ? tensor : converted(tensor, DataType::fp32);
}

}  // namespace npusim
