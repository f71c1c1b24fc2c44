#include "host/import/onnx/tensor_reader.h"

#include <onnx/onnx_pb.h>

#include <array>
#include <cstring>

#include "host/graph/narrow_types.h"
#include "host/import/onnx/operators.h"
#include "support/diagnostic.h"
#include "support/files.h"
#include "support/text.h"

namespace npusim::onnx_import {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kMaxExternalBytes = int64_t{1} << 33;  // In one file.
constexpr int kBfloat16 = 16, kUint4 = 21, kInt4 = 22;

TensorType type_as(const onnx::TensorProto& proto, DataType dtype) {
  return within_limits({dtype, {proto.dims().begin(), proto.dims().end()}}, proto.name());
}

// A typed field holds each element in a number that is at least as wide, fp16 as its bits.
template <typename Field>
Tensor from_field(const Field& field, const TensorType& type, const std::string& name) {
  if (field.size() != type.elements()) {
    invalid("'{}' is {}, but holds {} values", name, to_string(type), field.size());
  }
  Tensor tensor = Tensor::allocate(type);
  const int64_t size = size_of(type.dtype);
  for (int i = 0; i < field.size(); ++i) std::memcpy(tensor.data() + i * size, &field[i], size);
  return tensor;
}

int64_t byte_count(const std::string& text, const std::string& name) {
  const std::optional<int64_t> count = count_in(text);
  if (!count) invalid("'{}' has an offset or a length of '{}'", name, text);
  return *count;
}

}  // namespace

TensorReader::TensorReader(std::shared_ptr<const void> model, const fs::path& model_file)
    : model_(std::move(model)),
      model_file_(fs::absolute(model_file)),
      folder_(model_file_.parent_path()) {}

Tensor TensorReader::read(onnx::TensorProto& proto) {
  return read_as(proto, type_as(proto, data_type(proto.data_type())));
}

std::string_view TensorReader::narrow_type(const onnx::TensorProto& proto) {
  const int code = proto.data_type();
  return code == kBfloat16 ? "bfloat16" : code == kUint4 ? "uint4" : code == kInt4 ? "int4" : "";
}

Tensor TensorReader::read_widened(onnx::TensorProto& proto) {
  if (proto.data_type() != kBfloat16) {
    const TensorType type =
        type_as(proto, proto.data_type() == kInt4 ? DataType::int8 : DataType::uint8);
    const Tensor pairs = read_as(proto, {DataType::uint8, {(type.elements() + 1) / 2}});
    return from_nibbles({pairs.data(), static_cast<size_t>(pairs.bytes())}, type);
  }
  type_as(proto, DataType::fp32);
  return from_bfloat16(read_as(proto, type_as(proto, DataType::uint16)));
}

Tensor TensorReader::read_as(onnx::TensorProto& proto, const TensorType& type) {
  const std::string& name = proto.name();
  if (proto.data_location() == onnx::TensorProto::EXTERNAL) return read_external(proto, type);
  if (proto.has_raw_data()) {
    std::string& bytes = *proto.mutable_raw_data();
    if (std::ssize(bytes) != type.bytes()) {
      invalid("'{}' is {}, but holds {} bytes", name, to_string(type), bytes.size());
    }
    return {View(type), reinterpret_cast<std::byte*>(bytes.data()), model_};
  }
  switch (type.dtype) {
    case DataType::fp32:
      return from_field(proto.float_data(), type, name);
    case DataType::fp64:
      return from_field(proto.double_data(), type, name);
    case DataType::int64:
      return from_field(proto.int64_data(), type, name);
    case DataType::uint32:
    case DataType::uint64:
      return from_field(proto.uint64_data(), type, name);
    default:
      return from_field(proto.int32_data(), type, name);
  }
}

Tensor TensorReader::read_external(const onnx::TensorProto& proto, const TensorType& type) {
  std::string location;
  View view(type);
  int64_t length = type.bytes();
  for (const auto& entry : proto.external_data()) {
    if (entry.key() == "location") location = entry.value();
    if (entry.key() == "offset") view.offset = byte_count(entry.value(), proto.name());
    if (entry.key() == "length") length = byte_count(entry.value(), proto.name());
  }
  if (length != type.bytes())
    invalid("'{}' is {}, but holds {} bytes", proto.name(), to_string(type), length);
  const std::shared_ptr<std::string> bytes = file_at(location);
  if (view.offset > std::ssize(*bytes) - length)
    invalid("'{}' reaches past the end of {}", proto.name(), location);
  return {view, reinterpret_cast<std::byte*>(bytes->data()), bytes};
}

// Links are followed first, so that a model cannot name a file from elsewhere through one. In a
// download cache the model is a link too, and its data lie beside the file that it leads to.
std::shared_ptr<std::string> TensorReader::file_at(const std::string& location) {
  std::error_code error;
  const fs::path path = fs::weakly_canonical(folder_ / location, error);
  const auto stays_inside = [](const fs::path& relative) {
    return !relative.empty() && relative.is_relative() && *relative.begin() != "..";
  };
  const auto lies_in = [&](const fs::path& folder) {
    return stays_inside(path.lexically_relative(folder));
  };
  const bool cached = stays_inside(fs::path(location).lexically_normal()) &&
                      lies_in(fs::canonical(model_file_, error).parent_path());
  if (fs::path(location).is_absolute() || !(cached || lies_in(fs::canonical(folder_, error)))) {
    throw InputError("invalid-model",
                     fmt::format("the model's data file '{}' is not within {}", printable(location),
                                 folder_.string()),
                     "keep the data file itself beside the model, under a relative name");
  }
  if (!fs::is_regular_file(path, error)) {
    throw InputError("invalid-model",
                     fmt::format("the model's data file '{}' is missing from {}",
                                 printable(location), folder_.string()),
                     "copy it there together with the model");
  }
  std::shared_ptr<std::string>& bytes = files_[path];
  if (!bytes) bytes = std::make_shared<std::string>(read_file(path, kMaxExternalBytes));
  return bytes;
}

DataType data_type(int64_t onnx_code) {
  using enum DataType;
  constexpr std::array kTypes = {none,  fp32, uint8,   int8, uint16, int16,  int32,
                                 int64, none, boolean, fp16, fp64,   uint32, uint64};
  if (onnx_code < 0 || onnx_code >= std::ssize(kTypes) || kTypes[onnx_code] == none) {
    const auto code = static_cast<int>(std::clamp<int64_t>(onnx_code, 0, 1000));
    const bool named = onnx::TensorProto::DataType_IsValid(code);
    unsupported("the tensor type {}",
                named ? onnx::TensorProto::DataType_Name(code) : std::to_string(onnx_code));
  }
  return kTypes[onnx_code];
}

}  // namespace npusim::onnx_import

npusim::Tensor npusim::parse_tensor_proto(std::string_view bytes, const std::string& file) {
  const auto proto = std::make_shared<onnx::TensorProto>();
  try {
    if (!proto->ParseFromArray(bytes.data(), static_cast<int>(bytes.size())) ||
        proto->data_type() == 0)
      invalid("it is no ONNX tensor");
    return onnx_import::TensorReader(proto, file).read(*proto);
  } catch (const InputError&) {
    throw;
  } catch (const std::runtime_error& error) {
    throw InputError("bad-input", fmt::format("cannot read {}: {}", file, printable(error.what())),
                     "give a TensorProto, such as the input_0.pb beside a model, or a .npy file");
  }
}
