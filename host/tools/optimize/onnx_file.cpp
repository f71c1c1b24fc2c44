#include "host/tools/optimize/onnx_file.h"

#include <fmt/core.h>

#include "host/import/extents.h"
#include "host/import/formats.h"
#include "host/import/onnx/cut.h"
#include "host/import/onnx/tensor_reader.h"
#include "host/tools/optimize/protos.h"
#include "support/file_set.h"
#include "support/files.h"

namespace npusim::optimize {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kMaxProtoBytes = (int64_t{1} << 31) - 2;
constexpr size_t kDataAlignment = 64;

bool is_external(const onnx::TensorProto& tensor) {
  return tensor.data_location() == onnx::TensorProto::EXTERNAL;
}

std::string external_entry(const onnx::TensorProto& tensor, std::string_view key) {
  for (const auto& entry : tensor.external_data()) {
    if (entry.key() == key) return entry.value();
  }
  return "";
}

void move_data(onnx::TensorProto& tensor, onnx_import::TensorReader& reader,
               const std::string& location, std::string& data) {
  // As plain bytes, since the reader has no type for some that a file may hold.
  onnx::TensorProto source = tensor;
  if (const std::string length = external_entry(tensor, "length"); !length.empty()) {
    source.set_data_type(onnx::TensorProto::UINT8);
    source.clear_dims();
    source.add_dims(std::strtoll(length.c_str(), nullptr, 10));
  }
  const Tensor bytes = reader.read(source);
  data.resize((data.size() + kDataAlignment - 1) / kDataAlignment * kDataAlignment);
  tensor.clear_external_data();
  for (const auto& [key, value] : {std::pair{"location", location},
                                   {"offset", std::to_string(data.size())},
                                   {"length", std::to_string(bytes.bytes())}}) {
    onnx::StringStringEntryProto& entry = *tensor.add_external_data();
    entry.set_key(key);
    entry.set_value(value);
  }
  data.append(bytes.as<char>(), bytes.bytes());
}

bool declare_shape(onnx::ValueInfoProto& port, const Dims& shape) {
  onnx::TensorShapeProto fixed;
  for (const int64_t extent : shape) fixed.add_dim()->set_dim_value(extent);
  onnx::TensorShapeProto& declared = *port.mutable_type()->mutable_tensor_type()->mutable_shape();
  const bool same = std::ranges::equal(declared.dim(), shape, [](const auto& dim, int64_t extent) {
    return dim.has_dim_value() && dim.dim_value() == extent;
  });
  declared = fixed;
  return !same;
}

}  // namespace

OnnxFile OnnxFile::read(const std::string& path, ImportOptions options) {
  const auto proto = std::make_shared<onnx::ModelProto>();
  if (!proto->ParseFromString(read_file(path, kMaxProtoBytes))) {
    throw InputError("invalid-model", path + " changed while it was read", "try again");
  }
  return {proto, path, std::move(options)};
}

OnnxFile OnnxFile::cut() const {
  if (!options.cuts()) return *this;
  const auto part = std::make_shared<onnx::ModelProto>(*proto);
  ImportOptions remaining = options;
  cut_onnx(*part, path, remaining);
  declare_onnx_ports(*part, path, remaining);
  return {part, path, remaining};
}

Graph OnnxFile::whole_graph() const {
  return import_onnx(proto->SerializeAsString(), path, options);
}

Graph for_compiling(Graph whole, const std::string& path) {
  add_extent_outputs(whole);
  whole.name = fs::path(path).stem().string();
  whole.remove_dead_nodes();
  return whole;
}

std::optional<OnnxFile> OnnxFile::with_shapes_of(const Graph& graph) const {
  const auto fixed = std::make_shared<onnx::ModelProto>(*proto);
  onnx::GraphProto& body = *fixed->mutable_graph();
  bool changed = false;
  for (onnx::ValueInfoProto& port : *body.mutable_input()) {
    for (const ValueId input : graph.inputs) {
      if (graph.values[input].name == port.name())
        changed |= declare_shape(port, graph.type(input).shape);
    }
  }
  if (!changed) return std::nullopt;
  for (int index = 0; index < body.output_size(); ++index) {
    const Value& value = graph.values[graph.outputs[index]];
    if (!value.extent) declare_shape(*body.mutable_output(index), value.type.shape);
  }
  body.clear_value_info();
  return OnnxFile{fixed, path, options};
}

void OnnxFile::write(const std::string& output) const {
  onnx::ModelProto moved = *proto;
  onnx_import::TensorReader reader(proto, path);
  const std::string location = fs::path(output).filename().string() + ".data";
  std::string data, bytes;
  bool has_data = false;
  try {
    for (const onnx::TensorProto* tensor : tensors_of(moved)) {
      if (!is_external(*tensor)) continue;
      has_data = true;
      // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): it is part of `moved`.
      move_data(const_cast<onnx::TensorProto&>(*tensor), reader, location, data);
    }
  } catch (const Error&) {
    throw;
  } catch (const std::runtime_error& error) {
    throw InputError("invalid-model",
                     fmt::format("cannot copy the data of {}: {}", path, error.what()),
                     "save the model again with the onnx package");
  }
  if (moved.ByteSizeLong() > kMaxProtoBytes || !moved.SerializeToString(&bytes)) {
    throw InputError("limit-exceeded", output + " would be larger than 2 GiB",
                     "save the original with external data");
  }
  FileSet files;
  if (has_data) files.add(output + ".data", data);
  files.add(output, bytes);
  files.commit();
}

}  // namespace npusim::optimize
