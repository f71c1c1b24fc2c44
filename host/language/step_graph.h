#pragma once

// One call of a language model, as an application gives it to an accelerator. The application looks
// the tokens up and keeps the cache, so the graph has only static shapes and no table look-ups.
//
// Inputs: the embeddings [tokens, width]; for each span its cosines and its signed sines
// [tokens, 1, depth] and its mask [tokens, places + tokens]; for each layer its cached keys
// [heads, depth, places] and values [heads, places, depth].
// Outputs: for each layer the new keys and values, in the same order of axes; then the last
// token's logits, in parts.

#include "host/graph/graph.h"
#include "host/language/architecture.h"
#include "host/language/checkpoint.h"

namespace npusim {

// A layer with a window keeps no more than that.
inline int64_t cache_places(const AttentionSpan& span, int64_t context) {
  return span.window > 0 ? std::min(span.window, context) : context;
}

// Throws InputError.
Graph step_graph(const Architecture& model, const Checkpoint& weights, int64_t tokens,
                 int64_t context);

}  // namespace npusim
