#pragma once

// The application around a step graph: it embeds the tokens, marks their positions, and keeps the
// cache.

#include <functional>
#include <span>

#include "host/language/step_graph.h"

namespace npusim {

class Conversation {
 public:
  using Step = std::function<std::vector<Tensor>(const std::vector<Tensor>&)>;

  // `mask_depth` is taken off the scores of the places that a token must not see.
  Conversation(const Architecture& model, const Checkpoint& weights, int64_t context,
               float mask_depth);

  // Feeds the tokens to a graph that takes `at_once` of them.
  // The inputs of every step share one cache, whose later entries their masks hide.
  void feed(std::span<const int64_t> tokens, int64_t at_once, const Step& step);
  const std::vector<float>& logits() const { return logits_; }  // After the last token.
  const Dims& text() const { return text_; }                    // All that was fed.

 private:
  std::vector<Tensor> inputs_for(std::span<const int64_t> tokens, int64_t at_once) const;
  Tensor mask(const AttentionSpan& span, int64_t at_once, int64_t padding) const;
  void remember(const std::vector<Tensor>& outputs, int64_t at_once, int64_t padding);

  const Architecture& model_;
  const Checkpoint& weights_;
  int64_t context_;
  float mask_depth_;
  std::vector<Tensor> cache_;  // Keys and values by turns. Token n lies at n modulo their length.
  Dims text_;
  int64_t length_ = 0;  // Tokens of the text that the cache has seen.
  std::vector<float> logits_;
};

}  // namespace npusim
