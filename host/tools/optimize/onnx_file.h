#pragma once

#include <memory>

#include "host/import/import.h"

namespace onnx {
class ModelProto;
}

namespace npusim::optimize {

// An ONNX model in memory. It never changes, so copies share it.
struct OnnxFile {
  std::shared_ptr<const onnx::ModelProto> proto;
  std::string path;  // Of the original, beside which its external data lies.
  ImportOptions options;

  // `path` must be a file that import_model takes.
  static OnnxFile read(const std::string& path, ImportOptions options);

  // What the options' `inputs` and `outputs` leave of it, as a model of its own.
  OnnxFile cut() const;

  // With every value that the file names, even those that no output needs.
  Graph whole_graph() const;
  // Gives the inputs and outputs the shapes that they have in `graph`, if any differs.
  std::optional<OnnxFile> with_shapes_of(const Graph& graph) const;

  // External data goes to `output` with ".data" appended. Throws InputError.
  void write(const std::string& output) const;
};

Graph for_compiling(Graph whole, const std::string& path);

}  // namespace npusim::optimize
