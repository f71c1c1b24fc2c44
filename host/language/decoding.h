#pragma once

// Greedy decoding, with the rules of a generation_config.json as transformers applies them.

#include <filesystem>
#include <map>
#include <optional>
#include <span>

#include "firmware/ops/attributes.h"

namespace npusim {

struct Decoding {
  std::string file;
  std::string unsupported;  // Names a key that asks for another kind of search.
  bool samples = false;     // The file asks for random choices.
  Dims end_tokens;
  int64_t min_length = 0, max_length = 0, max_new_tokens = 0;  // 0 is none.
  std::optional<int64_t> min_new_tokens;
  double repetition_penalty = 1, prompt_reward = 1;
  int64_t unique_run = 0, unique_prompt_run = 0;  // No run of so many tokens comes again.
  std::map<Dims, float> biases;                   // For the last token of each sequence.
  Dims suppressed, suppressed_at_first, forced_second, forced_last;
  int64_t decay_start = 0;  // Past so many new tokens, each makes the end likelier by `decay`.
  double decay = 1;

  // `usual`, or fewer if the file says so.
  int64_t most_new_tokens(int64_t prompt_tokens, int64_t usual) const;
  // The token that follows `text`, which is the prompt and at most `new_tokens` - 1 more.
  int64_t choose(std::vector<float> logits, std::span<const int64_t> text, int64_t prompt_tokens,
                 int64_t new_tokens) const;
};

// From the generation_config.json beside `config_file`, or without one from `config_text`. Throws
// InputError.
Decoding read_decoding(const std::filesystem::path& config_file, std::string_view config_text);

}  // namespace npusim
