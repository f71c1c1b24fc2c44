#include "host/language/step_graph.h"

#include "host/graph/graph_builder.h"

namespace npusim {
namespace {

// An MDLA takes at most 65535 channels.
constexpr int64_t kLogitsAtOnce = 32768;

class StepBuilder {
 public:
  StepBuilder(const Architecture& model, const Checkpoint& weights, int64_t tokens, int64_t context)
      : model_(model), weights_(weights), tokens_(tokens), context_(context) {}

  Graph build() {
    ValueId state = input("embeddings", {tokens_, model_.width});
    for (const AttentionSpan& span : model_.spans) {
      const std::string kind = span.window > 0 ? "window." : "";
      const int64_t places = cache_places(span, context_);
      spans_.push_back({input(kind + "cosines", {tokens_, 1, model_.head_depth}),
                        input(kind + "sines", {tokens_, 1, model_.head_depth}),
                        input(kind + "mask", {tokens_, places + tokens_}), places});
    }
    for (size_t layer = 0; layer < model_.layers.size(); ++layer) {
      scope_ = fmt::format("model.layers.{}.", layer);
      state = block(state, spans_[model_.layers[layer]]);
    }
    scope_ = "model.";
    if (tokens_ > 1) state = step("last_token", "Slice").part(state, 0, tokens_ - 1, tokens_);
    head(norm(model_.parallel ? "final_layernorm" : "norm", state));
    return std::move(graph_);
  }

 private:
  struct Span {
    ValueId cosines, sines, mask;
    int64_t places;
  };
  struct Rows {  // Some of a stored matrix's.
    int64_t first, count, all;
  };

  GraphBuilder step(const std::string& name, const char* op) {
    return {graph_, {scope_ + name, op, steps_++}, Rounding::onnx, false};
  }

  ValueId input(const std::string& name, const Dims& shape) {
    return graph_.inputs.emplace_back(
        graph_.add_value(name, within_limits({DataType::fp32, shape}, name)));
  }

  ValueId stored(const std::string& name, const Dims& shape, Rows rows) {
    within_limits({DataType::fp32, {rows.count, shape.size() > 1 ? shape[1] : 1}}, name);
    return graph_.add_constant(name, weights_.rows(name, shape, rows.first, rows.count));
  }

  ValueId product(GraphBuilder node, ValueId x, const std::string& weights, Rows rows,
                  const std::string& bias) {
    return node.emit(Op::fully_connected,
                     {x, stored(weights, {rows.all, node.shape(x).back()}, rows),
                      bias.empty() ? kAbsent : stored(bias, {rows.all}, rows)});
  }

  ValueId linear(const std::string& name, ValueId x, int64_t width, bool biased) {
    return product(step(name, "MatMul"), x, scope_ + name + ".weight", {0, width, width},
                   biased ? scope_ + name + ".bias" : "");
  }

  // One of several products that a checkpoint may keep in the matrix `fused`.
  ValueId projection(const std::string& name, const std::string& fused, ValueId x, Rows rows,
                     bool biased) {
    if (!model_.fused_weights) return linear(name, x, rows.count, biased);
    return product(step(name, "MatMul"), x, scope_ + fused + ".weight", rows, "");
  }

  ValueId norm(const std::string& name, ValueId x) {
    GraphBuilder node = step(name, model_.parallel ? "LayerNormalization" : "RMSNormalization");
    const int64_t width = node.shape(x).back();
    ValueId gains = stored(scope_ + name + ".weight", {width}, {0, width});
    if (model_.norms_add_one) gains = node.emit(Op::add, {gains, node.scalar_like(gains, 1)});
    return node.emit(
        Op::layer_norm,
        {x, gains,
         model_.parallel ? stored(scope_ + name + ".bias", {width}, {0, width}) : kAbsent},
        Attributes()
            .set_int("axis", node.rank(x) - 1)
            .set_real("epsilon", model_.epsilon)
            .set_int("centered", model_.parallel ? 1 : 0));
  }

  // From [tokens, width] to [tokens, heads, depth], with its positions marked.
  ValueId positioned(const std::string& which, ValueId x, int64_t heads, const Span& span) {
    GraphBuilder node = step("self_attn." + which + "_rotation", "RotaryEmbedding");
    x = node.reshape(x, {tokens_, heads, model_.head_depth});
    if (model_.head_norms) x = norm("self_attn." + which + "_norm", x);
    const int64_t pairs = std::ssize(model_.spans[&span - spans_.data()].rotation.frequencies);
    Values partners = {node.part(x, 2, pairs, 2 * pairs), node.part(x, 2, 0, pairs)};
    if (2 * pairs < model_.head_depth)
      partners.push_back(node.part(x, 2, 2 * pairs, model_.head_depth));
    const ValueId turned = node.emit(Op::mul, {node.concat(partners, 2), span.sines});
    return node.emit(Op::add, {node.emit(Op::mul, {x, span.cosines}), turned});
  }

  static ValueId capped(GraphBuilder node, ValueId x, double limit) {
    if (limit == 0) return x;
    const ValueId bent =
        node.emit(Op::tanh, {node.emit(Op::mul, {x, node.scalar_like(x, 1 / limit)})});
    return node.emit(Op::mul, {bent, node.scalar_like(x, limit)});
  }

  // The cache is multiplied where it lies, since joining the new tokens to it would copy it all.
  ValueId attend(ValueId queries, ValueId keys, ValueId values, const Span& span) {
    const int64_t heads = model_.cache_heads, depth = model_.head_depth,
                  rows = model_.heads / heads * tokens_, all = span.places + tokens_;
    const ValueId old_keys = input(scope_ + "keys", {heads, depth, span.places}),
                  old_values = input(scope_ + "values", {heads, span.places, depth});
    GraphBuilder scoring = step("self_attn.scores", "MatMul");
    queries = scoring.emit(Op::mul, {queries, scoring.scalar_like(queries, model_.score_gain)});
    queries = scoring.reshape(scoring.transpose(queries, {1, 0, 2}), {heads, rows, depth});
    keys = graph_.outputs.emplace_back(scoring.transpose(keys, {1, 2, 0}, {scope_ + "new_keys"}));
    ValueId scores = scoring.concat(
        {scoring.emit(Op::matmul, {queries, old_keys}), scoring.emit(Op::matmul, {queries, keys})},
        2);
    scores = capped(step("self_attn.cap", "Tanh"),
                    scoring.reshape(scores, {model_.heads, tokens_, all}), model_.score_cap);
    GraphBuilder sharing = step("self_attn.softmax", "Softmax");
    scores = sharing.emit(Op::softmax, {sharing.emit(Op::add, {scores, span.mask})},
                          Attributes().set_int("axis", 2));
    GraphBuilder weighing = step("self_attn.sums", "MatMul");
    scores = weighing.reshape(scores, {heads, rows, all});
    values = graph_.outputs.emplace_back(weighing.transpose(
        weighing.reshape(values, {tokens_, heads, depth}), {1, 0, 2}, {scope_ + "new_values"}));
    const ValueId recalled =
        weighing.emit(Op::matmul, {weighing.part(scores, 2, 0, span.places), old_values});
    const ValueId sums = weighing.emit(
        Op::add, {recalled,
                  weighing.emit(Op::matmul, {weighing.part(scores, 2, span.places, all), values})});
    return weighing.reshape(
        weighing.transpose(weighing.reshape(sums, {model_.heads, tokens_, depth}), {1, 0, 2}),
        {tokens_, model_.heads * depth});
  }

  ValueId attention(ValueId x, const Span& span) {
    const int64_t own = model_.heads * model_.head_depth,
                  shared = model_.cache_heads * model_.head_depth;
    const auto project = [&](const std::string& which, int64_t first, int64_t count) {
      return projection("self_attn." + which + "_proj", "self_attn.qkv_proj", x,
                        {first, count, own + 2 * shared}, model_.query_bias);
    };
    const ValueId queries = positioned("q", project("q", 0, own), model_.heads, span);
    const ValueId keys = positioned("k", project("k", own, shared), model_.cache_heads, span);
    const ValueId sums = attend(queries, keys, project("v", own + shared, shared), span);
    return linear(model_.parallel ? "self_attn.dense" : "self_attn.o_proj", sums, model_.width,
                  model_.output_bias);
  }

  ValueId activation(ValueId x) {
    using enum InnerActivation;
    const InnerActivation kind = model_.activation;
    if (kind == gelu || kind == tanh_gelu) {
      return step("mlp.act_fn", "Gelu")
          .emit(Op::gelu, {x}, Attributes().set("approximate", kind == gelu ? "none" : "tanh"));
    }
    GraphBuilder node = step("mlp.act_fn", kind == silu ? "Swish" : "Relu");
    if (kind == silu) return node.emit(Op::mul, {x, node.emit(Op::sigmoid, {x})});
    x = node.emit(Op::relu, {x});
    return kind == relu ? x : node.emit(Op::mul, {x, x});
  }

  ValueId feed_forward(ValueId x) {
    const int64_t inner = model_.inner_width;
    if (model_.parallel)
      return linear("mlp.fc2", activation(linear("mlp.fc1", x, inner, true)), model_.width, true);
    const ValueId gate = activation(projection("mlp.gate_proj", "mlp.gate_up_proj", x,
                                               {0, inner, 2 * inner}, model_.inner_bias));
    const ValueId up = projection("mlp.up_proj", "mlp.gate_up_proj", x, {inner, inner, 2 * inner},
                                  model_.inner_bias);
    return linear("mlp.down_proj", step("mlp.gating", "Mul").emit(Op::mul, {gate, up}),
                  model_.width, model_.inner_bias);
  }

  ValueId block(ValueId state, const Span& span) {
    const bool closes = model_.closing_norms;
    ValueId x = norm("input_layernorm", state);
    const ValueId attended = attention(x, span);
    const ValueId first = closes ? norm("post_attention_layernorm", attended) : attended;
    state = step("attention_residual", "Add").emit(Op::add, {state, first});
    if (!model_.parallel)
      x = norm(closes ? "pre_feedforward_layernorm" : "post_attention_layernorm", state);
    const ValueId second =
        closes ? norm("post_feedforward_layernorm", feed_forward(x)) : feed_forward(x);
    return step("mlp_residual", "Add").emit(Op::add, {state, second});
  }

  void head(ValueId x) {
    scope_ = "lm_head.";
    for (int64_t first = 0; first < model_.vocabulary; first += kLogitsAtOnce) {
      const Rows rows{first, std::min(kLogitsAtOnce, model_.vocabulary - first), model_.vocabulary};
      const ValueId logits = product(step(std::to_string(first), "MatMul"), x, kHeadName, rows,
                                     model_.parallel ? "lm_head.bias" : "");
      graph_.outputs.push_back(
          capped(step(fmt::format("{}.cap", first), "Tanh"), logits, model_.logit_cap));
    }
  }

  const Architecture& model_;
  const Checkpoint& weights_;
  int64_t tokens_, context_;
  Graph graph_;
  std::vector<Span> spans_;
  std::string scope_;  // Of the names.
  int steps_ = 0;
};

}  // namespace

Graph step_graph(const Architecture& model, const Checkpoint& weights, int64_t tokens,
                 int64_t context) {
  const auto too_large = [](const std::exception& error) {
    return InputError("limit-exceeded", error.what(), "use a shorter --context or --chunk-tokens");
  };
  try {
    return StepBuilder(model, weights, tokens, context).build();
  } catch (const PastLimit& error) {
    throw too_large(error);
  } catch (const InvalidOperation& error) {
    throw too_large(error);
  }
}

}  // namespace npusim
