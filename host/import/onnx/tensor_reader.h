#pragma once

#include <filesystem>
#include <map>

#include "firmware/tensor.h"

namespace onnx {
class TensorProto;
}

namespace npusim::onnx_import {

// Gives views of a model's tensors, whether they lie in the model or in files beside it.
class TensorReader {
 public:
  // `model` owns the protos.
  TensorReader(std::shared_ptr<const void> model, const std::filesystem::path& model_file);
  Tensor read(onnx::TensorProto& proto);
  // The graph has no 4-bit or bfloat16 tensors. This names such a type, and is otherwise empty.
  static std::string_view narrow_type(const onnx::TensorProto& proto);
  Tensor read_widened(onnx::TensorProto& proto);  // To 8 bits, or to fp32.

 private:
  Tensor read_as(onnx::TensorProto& proto, const TensorType& type);
  Tensor read_external(const onnx::TensorProto& proto, const TensorType& type);
  std::shared_ptr<std::string> file_at(const std::string& location);

  std::shared_ptr<const void> model_;
  std::filesystem::path model_file_, folder_;
  std::map<std::filesystem::path, std::shared_ptr<std::string>> files_;
};

}  // namespace npusim::onnx_import
