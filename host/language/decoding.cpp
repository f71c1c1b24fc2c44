#include "host/language/decoding.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "host/language/architecture.h"
#include "host/language/config.h"
#include "support/files.h"

namespace npusim {
namespace {

using Tokens = std::span<const int64_t>;

Config decoding_settings(const std::filesystem::path& config_file, std::string_view config_text) {
  const auto own = config_file.parent_path() / "generation_config.json";
  std::error_code error;
  // A config under another name is one of several in its folder.
  if (config_file.filename() == "config.json" && exists(symlink_status(own, error)))
    return {read_file(own, kMaxConfigBytes), own.string()};
  const Config outer(config_text, config_file.string());
  nlohmann::json merged = outer.part("text_config").keys();
  for (const auto& [key, value] : outer.keys().items()) {
    if (!value.is_null()) merged[key] = value;
  }
  return {merged.dump(), outer.file()};
}

std::string other_search(const Config& config) {
  if (config.count("num_beams", INT32_MAX, 1) > 1) return "num_beams";
  if (config.has("guidance_scale") && config.at("guidance_scale") != 1) return "guidance_scale";
  if (config.turns_on("penalty_alpha") && config.count("top_k", INT32_MAX, 0) != 1)
    return "penalty_alpha";
  if (config.word("cache_implementation") == "quantized") return "cache_implementation";
  for (const char* key : {"constraints", "dola_layers", "force_words_ids", "max_time",
                          "stop_strings", "token_healing", "watermarking_config"}) {
    if (config.turns_on(key)) return key;
  }
  return "";
}

// `list` is the value of `key`, or a part of it. A single value counts as a list of one.
Dims tokens_in(const nlohmann::json& list, const Config& config, const char* key) {
  Dims tokens;
  for (const nlohmann::json& token : list) {
    if (!token.is_number_integer()) config.refuse(key, "made of tokens, which are whole numbers");
    tokens.push_back(token);
  }
  return tokens;
}

void read_biases(const Config& config, Decoding& rules) {
  const auto sequence = [&](const nlohmann::json& list, const char* key) {
    if (!list.is_array() || list.empty()) config.refuse(key, "made of lists of tokens");
    return tokens_in(list, config, key);
  };
  for (const auto& pair : config.keys().value("sequence_bias", nlohmann::json())) {
    if (!pair.is_array() || pair.size() != 2 || !pair[1].is_number())
      config.refuse("sequence_bias", "a list of [tokens, bias]");
    rules.biases[sequence(pair[0], "sequence_bias")] = pair[1];
  }
  for (const auto& list : config.keys().value("bad_words_ids", nlohmann::json())) {
    const Dims word = sequence(list, "bad_words_ids");
    if (word.size() > 1 || std::ranges::count(rules.end_tokens, word[0]) == 0)
      rules.biases[word] = -HUGE_VALF;
  }
}

void read_decay(const Config& config, Decoding& rules) {
  constexpr const char* kKey = "exponential_decay_length_penalty";
  if (!config.has(kKey)) return;
  const nlohmann::json& pair = config.at(kKey);
  if (!pair.is_array() || pair.size() != 2 || !pair[0].is_number_integer() || pair[0] < 0 ||
      pair[0] > INT32_MAX || !pair[1].is_number())
    config.refuse(kKey, "[start, factor]");
  rules.decay_start = pair[0];
  rules.decay = pair[1];
}

bool ends_with(Tokens text, Tokens end) {
  return end.size() <= text.size() && std::ranges::equal(text.last(end.size()), end);
}

// The tokens with which `text` would end in a run of `length` that `source` has.
Dims repeaters(Tokens source, Tokens text, int64_t length) {
  Dims found;
  for (int64_t first = 0; length > 0 && first + length <= std::ssize(source); ++first) {
    if (ends_with(text, source.subspan(first, length - 1)))
      found.push_back(source[first + length - 1]);
  }
  return found;
}

}  // namespace

int64_t Decoding::most_new_tokens(int64_t prompt_tokens, int64_t usual) const {
  if (max_new_tokens > 0) return std::min(usual, max_new_tokens);
  return max_length > prompt_tokens ? std::min(usual, max_length - prompt_tokens) : usual;
}

// The rules come in the order of transformers' logits processors.
int64_t Decoding::choose(std::vector<float> logits, Tokens text, int64_t prompt_tokens,
                         int64_t new_tokens) const {
  const auto change = [&](Tokens tokens, const auto& changed) {
    for (const int64_t token : std::set(tokens.begin(), tokens.end())) {
      if (token >= 0 && token < std::ssize(logits))
        logits[token] = static_cast<float>(changed(logits[token]));
    }
  };
  const auto penalise = [&](Tokens tokens, double by) {
    change(tokens, [&](float logit) { return logit < 0 ? logit * by : logit / by; });
  };
  const auto forbid = [&](Tokens tokens) { change(tokens, [](float) { return -HUGE_VALF; }); };
  const auto force = [&](Tokens tokens) {
    if (!tokens.empty()) std::ranges::fill(logits, -HUGE_VALF);
    change(tokens, [](float) { return 0; });
  };
  const Tokens prompt = text.first(prompt_tokens);
  const int64_t made = std::ssize(text) - prompt_tokens;
  for (const auto& biased : biases) {
    const Tokens sequence = biased.first;
    if (ends_with(text, sequence.first(sequence.size() - 1)))
      change(sequence.last(1), [&](float logit) { return logit + biased.second; });
  }
  penalise(prompt, 1 / prompt_reward);
  penalise(text, repetition_penalty);
  forbid(repeaters(text, text, unique_run));
  forbid(repeaters(prompt, text, unique_prompt_run));
  if (made < min_new_tokens.value_or(min_length - prompt_tokens)) forbid(end_tokens);
  if (text.size() == 1) force(forced_second);
  if (made == new_tokens - 1) force(forced_last);
  if (made > decay_start) {
    const double growth = std::pow(decay, made - decay_start) - 1;
    change(end_tokens, [&](float logit) {
      return std::isinf(logit) ? logit : logit + std::abs(logit) * growth;
    });
  }
  forbid(suppressed);
  if (made == (prompt_tokens == 1 && !forced_second.empty() ? 1 : 0)) forbid(suppressed_at_first);
  return std::ranges::max_element(logits) - logits.begin();
}

Decoding read_decoding(const std::filesystem::path& config_file, std::string_view config_text) {
  const Config config = decoding_settings(config_file, config_text);
  const auto tokens = [&](const char* key) {
    return config.has(key) ? tokens_in(config.at(key), config, key) : Dims();
  };
  const auto length = [&](const char* key) { return config.count(key, INT32_MAX, 0); };
  Decoding rules{.file = config.file(),
                 .unsupported = other_search(config),
                 .samples = config.flag("do_sample"),
                 .end_tokens = tokens("eos_token_id"),
                 .min_length = length("min_length"),
                 .max_length = length("max_length"),
                 .max_new_tokens = length("max_new_tokens"),
                 .repetition_penalty = config.real("repetition_penalty", 1),
                 .prompt_reward = config.real("encoder_repetition_penalty", 1),
                 .unique_run = length("no_repeat_ngram_size"),
                 .unique_prompt_run = length("encoder_no_repeat_ngram_size"),
                 .suppressed = tokens("suppress_tokens"),
                 .suppressed_at_first = tokens("begin_suppress_tokens"),
                 .forced_second = tokens("forced_bos_token_id"),
                 .forced_last = tokens("forced_eos_token_id")};
  if (config.has("min_new_tokens")) rules.min_new_tokens = length("min_new_tokens");
  read_biases(config, rules);
  read_decay(config, rules);
  return rules;
}

}  // namespace npusim
