#pragma once

#include <filesystem>
#include <map>

#include "firmware/tensor.h"
#include "host/language/architecture.h"

namespace npusim {

constexpr const char* kEmbeddingName = "model.embed_tokens.weight";
constexpr const char* kHeadName = "lm_head.weight";

// A language model's weights, by their names in transformers. All of it throws InputError.
class Checkpoint {
 public:
  Checkpoint() = default;  // It has no values: every weight is a 0 that takes no memory.
  // From those .safetensors files of the folder that transformers reads.
  Checkpoint(const std::filesystem::path& folder, const Architecture& model);

  // Adds the tensors of one file, which keep `bytes` alive.
  void add(const std::shared_ptr<std::string>& bytes, const std::string& file);
  // `count` rows from `first` on, in fp32, of a tensor that must have `shape`.
  Tensor rows(const std::string& name, const Dims& shape, int64_t first, int64_t count) const;
  Tensor whole(const std::string& name, const Dims& shape) const {
    return rows(name, shape, 0, shape[0]);
  }

 private:
  std::string folder_;
  std::map<std::string, Tensor> stored_;            // A bfloat16 is held as a uint16.
  std::map<std::string, std::string> other_types_;  // Of the tensors that hold no plain floats.
};

}  // namespace npusim
