#pragma once

// A decoder-only language model, as a Hugging Face config.json describes it.

#include <optional>
#include <string>
#include <vector>

#include "host/language/rotation.h"

namespace npusim {

constexpr int64_t kMaxConfigBytes = 1 << 20;

// How far back a layer looks, and how it marks positions.
struct AttentionSpan {
  int64_t window = 0;  // Tokens, the query's own among them; 0 is no limit.
  Rotation rotation;
};

enum class InnerActivation : uint8_t { silu, gelu, tanh_gelu, relu, squared_relu };

// A setting with which a model can be timed, but its tokens cannot be computed.
struct Obstacle {
  std::string setting;
  int64_t harmless_tokens = 0;  // A text that is no longer does not meet it.
};

struct Architecture {
  std::string kind;  // The file's model_type.
  int64_t width = 0, inner_width = 0, heads = 0, cache_heads = 0, head_depth = 0, vocabulary = 0;
  std::vector<size_t> layers;  // Each is a place in `spans`.
  std::vector<AttentionSpan> spans;
  double epsilon = 0, embedding_gain = 1, score_gain = 1;
  double score_cap = 0, logit_cap = 0;  // 0 is none.
  InnerActivation activation = InnerActivation::silu;
  bool tied_head = false;
  bool query_bias = false, output_bias = false, inner_bias = false;
  bool head_norms = false;     // Of the queries and the keys.
  bool closing_norms = false;  // After attention and after the feed-forward part, too.
  bool norms_add_one = false;  // To their stored weights.
  bool fused_weights = false;  // One tensor has the queries, keys and values, and one gate and up.
  // As in Phi-2: one layer norm feeds both parts, the second has no gate, and the head has a bias.
  bool parallel = false;
  // As in Phi-3: a text that outgrows its rotation's trained tokens is read again from its start.
  bool rereads = false;
  std::optional<int64_t> stored_bits;  // Of a quantised checkpoint's weights; 0 if it does not say.
  std::string weights_file;            // Where the config names one.
  std::vector<std::string> other_parts;  // The keys that describe towers for pictures or sound.
  std::vector<Obstacle> obstacles;

  int64_t parameters() const;  // In its matrices.
};

// `file` is for messages. Throws InputError, or Rejection for a kind that npusim does not know.
Architecture parse_architecture(std::string_view text, const std::string& file);

}  // namespace npusim
