#pragma once

#include <filesystem>
#include <functional>
#include <map>

#include "host/graph/graph.h"

namespace npusim {

struct ImportOptions;

// What one import of a file keeps, so that the next need neither read nor parse it.
struct ImportCache {
  ImportCache();
  std::function<Graph(const ImportOptions&)> import_again;
  std::shared_ptr<ConstantMemo> memo;
};

struct ImportOptions {
  std::map<std::string, Dims> input_shapes;  // By an input's name, or one extent by a dimension's.
  std::string signature;  // Which entry point of a TFLite file. By default its first subgraph.
  // The shape of the array that the user has for an input, if any. It settles dynamic extents, and
  // without it a dynamic batch is 1.
  std::function<std::optional<Dims>(size_t index, const std::string& name)> shape_in_file;
  // The tensors at which to cut the model. Each word is a name, or several with commas.
  std::vector<std::string> inputs, outputs;
  std::shared_ptr<ImportCache> cache;  // For one file only.

  bool cuts() const { return !inputs.empty() || !outputs.empty(); }
};

// Reads a TFLite or ONNX file, known by its contents. Throws InputError for a damaged file, and
// Rejection, naming them all at once, for operators that npusim does not know.
Graph import_model(const std::filesystem::path& path, const ImportOptions& options = {});

// A tensor as the ONNX model zoo stores its test inputs. Throws InputError.
Tensor parse_tensor_proto(std::string_view bytes, const std::string& file);

}  // namespace npusim
