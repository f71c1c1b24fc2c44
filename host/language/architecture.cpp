#include "host/language/architecture.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

#include "host/language/config.h"
#include "support/diagnostic.h"
#include "support/text.h"

namespace npusim {
namespace {

using nlohmann::json;

constexpr int64_t kMaxLayers = 256, kMaxHeads = 1024, kMaxWidth = 65535, kMaxVocabulary = 1 << 20;

// What transformers takes for the keys that a file leaves out. `sizes` are those of kSizeKeys.
const json& defaults_by_kind() {
  static const json kDefaults = json::parse(R"({
    "llama": {"sizes": [4096, 11008, 32, 32, 32000], "max_position_embeddings": 2048},
    "mistral": {"sizes": [4096, 14336, 32, 32, 32000], "max_position_embeddings": 131072,
                "num_key_value_heads": 8, "sliding_window": 4096},
    "qwen2": {"sizes": [4096, 22016, 32, 32, 151936], "max_position_embeddings": 32768,
              "max_window_layers": 28, "sliding_window": 4096},
    "qwen3": {"sizes": [4096, 22016, 32, 32, 151936], "max_position_embeddings": 32768,
              "max_window_layers": 28, "sliding_window": 4096, "head_dim": 128},
    "phi": {"sizes": [2048, 8192, 24, 32, 51200], "max_position_embeddings": 2048,
            "layer_norm_eps": 1e-5, "partial_rotary_factor": 0.5, "hidden_act": "gelu_new"},
    "phi3": {"sizes": [3072, 8192, 32, 32, 32064], "max_position_embeddings": 4096,
             "rms_norm_eps": 1e-5, "original_max_position_embeddings": 4096},
    "gemma": {"sizes": [3072, 24576, 28, 16, 256000], "max_position_embeddings": 8192,
              "head_dim": 256, "tie_word_embeddings": true},
    "gemma2": {"sizes": [2304, 9216, 26, 8, 256000], "max_position_embeddings": 8192,
               "head_dim": 256, "tie_word_embeddings": true, "query_pre_attn_scalar": 256,
               "num_key_value_heads": 4, "sliding_window": 4096,
               "attn_logit_softcapping": 50, "final_logit_softcapping": 30},
    "gemma3_text": {"sizes": [2304, 9216, 26, 8, 262208], "max_position_embeddings": 131072,
                    "head_dim": 256, "tie_word_embeddings": true, "query_pre_attn_scalar": 256,
                    "sliding_window": 4096, "sliding_window_pattern": 6, "rope_theta": 1e6,
                    "num_attention_heads": 8, "num_key_value_heads": 4, "vocab_size": 262208}
  })");
  return kDefaults;
}

constexpr std::array kSizeKeys = {"hidden_size", "intermediate_size", "num_hidden_layers",
                                  "num_attention_heads", "vocab_size"};

// The multimodal models that give a text to their text model unchanged, and its usual kind.
const std::map<std::string, std::string>& text_kinds() {
  static const std::map<std::string, std::string> kKinds = {
      {"gemma3", "gemma3_text"},    {"idefics2", "mistral"}, {"idefics3", "llama"},
      {"internvl", "qwen2"},        {"llava", "llama"},      {"llava_next", "llama"},
      {"llava_onevision", "qwen2"}, {"mistral3", "mistral"}, {"smolvlm", "llama"}};
  return kKinds;
}

// The text model's keys, with its kind's defaults.
Config text_settings(const Config& whole, Architecture& model) {
  const std::string outer = whole.word("model_type");
  const bool nested = whole.has("text_config") && !defaults_by_kind().contains(outer);
  const Config given = nested ? whole.part("text_config") : whole;
  const auto usual = text_kinds().find(outer);
  model.kind = given.word("model_type", usual == text_kinds().end() ? outer : usual->second);
  if (model.kind.empty()) given.refuse("model_type", "a name");
  if (model.kind == "gemma3") model.kind = "gemma3_text";
  if (!defaults_by_kind().contains(model.kind)) {
    std::vector<std::string> kinds;
    for (const auto& known : defaults_by_kind().items()) kinds.push_back(known.key());
    throw Rejection(
        "unsupported-feature",
        fmt::format("{}: the model_type '{}' is not supported", whole.file(),
                    printable(model.kind)),
        fmt::format("give one of {}, or export the model to ONNX for `npusim run`", join(kinds)));
  }
  if (nested && !outer.empty() && usual == text_kinds().end())
    model.obstacles.push_back({fmt::format("the model_type '{}'", outer)});
  json defaults = defaults_by_kind()[model.kind];
  // A text_config is saved without the sizes that are its kind's own. Elsewhere that is a mistake.
  for (size_t i = 0; nested && i < kSizeKeys.size(); ++i) {
    const int64_t size = defaults["sizes"][i];
    defaults[kSizeKeys[i]] = size;
  }
  return given.over(defaults);
}

void refuse_other_blocks(const Config& config) {
  const auto refuse_key = [&](const char* key) {
    throw Rejection("unsupported-feature",
                    fmt::format("{}: a model with {} is not supported", config.file(), key),
                    "export the model to ONNX for `npusim run`");
  };
  for (const char* key :
       {"num_experts", "num_local_experts", "n_routed_experts", "moe_num_experts"}) {
    if (config.count(key, INT32_MAX, 0) > 1) refuse_key(key);
  }
  for (const char* key :
       {"add_cross_attention", "attention_chunk_size", "cross_attention_layers",
        "is_encoder_decoder", "kv_lora_rank", "kv_sharing_modes", "num_kv_shared_layers",
        "per_layer_config", "qk_layernorm", "use_bidirectional_attention"}) {
    if (config.turns_on(key)) refuse_key(key);
  }
  if (!config.flag("is_causal", true)) refuse_key("is_causal set to false");
}

// Each quantiser has its own word for it.
int64_t bits_in(const Config& quantization) {
  constexpr int64_t kMaxBits = 64;
  if (quantization.flag("load_in_4bit")) return 4;
  if (quantization.flag("load_in_8bit")) return 8;
  for (const char* key : {"bits", "w_bit", "nbits"}) {
    if (quantization.has(key) && quantization.at(key).is_number_integer())
      return quantization.count(key, kMaxBits);
  }
  const Config groups = quantization.part("config_groups");
  int64_t widest = 0;
  for (const auto& group : groups.keys().items()) {
    if (!group.value().is_object()) continue;
    const Config weights = groups.part(group.key().c_str()).part("weights");
    widest = std::max(widest, weights.count("num_bits", kMaxBits, 0));
  }
  const std::string method = quantization.word("quant_method");
  return method.ends_with("fp8") ? 8 : method.ends_with("fp4") ? 4 : widest;
}

// What a multimodal model says outside its text_config.
void read_surroundings(const Config& whole, const Config& text, Architecture& model) {
  const std::string outer = whole.word("model_type");
  const bool ties =
      whole.has("text_config") && (outer == "gemma3" || outer == "internvl" || outer == "mistral3");
  const bool inner_tie = text.flag("tie_word_embeddings");
  model.tied_head = whole.flag("tie_word_embeddings", inner_tie || ties) ||
                    (inner_tie && outer.starts_with("llava"));
  if (outer == "gemma3" && whole.has("text_config")) model.logit_cap = 0;
  for (const Config* config : {&text, &whole}) {
    for (const char* key : {"quantization", "compression_config", "quantization_config"}) {
      if (!config->turns_on(key)) continue;
      model.stored_bits = bits_in(config->part(key));
      model.obstacles.push_back({fmt::format("a checkpoint with a {}", key)});
    }
  }
  for (const auto& [key, value] : whole.keys().items()) {
    const auto names = [&key = key](const char* sense) {
      return key.find(sense) != std::string::npos;
    };
    if ((value.is_object() || key.ends_with("_tower")) && !value.is_null() &&
        std::ranges::any_of(std::array{"vision", "visual", "audio", "speech"}, names))
      model.other_parts.push_back(key);
  }
  if (!whole.word("transformers_weights").empty())
    model.weights_file = whole.at("transformers_weights");
}

bool slides(const Config& config, const Architecture& model, int64_t layer) {
  if (config.has("layer_types")) {
    const json& types = config.at("layer_types");
    if (!types.is_array() || layer >= std::ssize(types) ||
        (types[layer] != "sliding_attention" && types[layer] != "full_attention"))
      config.refuse("layer_types", "full_attention or sliding_attention for each layer");
    return types[layer] == "sliding_attention";
  }
  if (model.kind.starts_with("qwen"))
    return config.flag("use_sliding_window") && config.has("sliding_window") &&
           layer >= config.count("max_window_layers", INT32_MAX, 0);
  if (model.kind == "gemma2") return layer % 2 == 0;
  if (model.kind == "gemma3_text")
    return (layer + 1) % config.count("sliding_window_pattern", kMaxLayers) != 0;
  return (model.kind == "mistral" || model.kind == "phi3") && config.has("sliding_window");
}

// With these keys, transformers gives such a model a cache that its masks do not match.
void check_window(const Config& config, Architecture& model) {
  const std::string& kind = model.kind;
  const bool windowless = kind == "llama" || kind == "phi" || kind == "gemma";
  if (!config.turns_on("sliding_window") ||
      !(windowless || (kind == "phi3" && config.has("layer_types"))))
    return;
  model.obstacles.push_back({fmt::format("a text longer than the sliding_window of a {}", kind),
                             config.count("sliding_window", INT32_MAX)});
}

void read_layers(const Config& config, Architecture& model) {
  std::vector<bool> kinds;
  for (int64_t layer = 0; layer < config.count("num_hidden_layers", kMaxLayers); ++layer) {
    const bool sliding = slides(config, model, layer);
    if (std::ranges::count(kinds, sliding) == 0) {
      kinds.push_back(sliding);
      const AttentionSpan span{sliding ? config.count("sliding_window", INT32_MAX) : 0,
                               read_rotation(config, model.kind, model.head_depth, sliding)};
      if (!span.rotation.unsupported.empty())
        model.obstacles.push_back({span.rotation.unsupported});
      model.spans.push_back(span);
    }
    model.layers.push_back(kinds[0] == sliding ? 0 : 1);
  }
}

InnerActivation activation_of(const Config& config, const Architecture& model) {
  using enum InnerActivation;
  static const std::map<std::string, InnerActivation> kByName = {
      {"silu", silu},          {"swish", silu},          {"gelu", gelu},
      {"gelu_new", tanh_gelu}, {"gelu_fast", tanh_gelu}, {"gelu_pytorch_tanh", tanh_gelu},
      {"relu", relu},          {"relu2", squared_relu}};
  const char* key = model.closing_norms ? "hidden_activation" : "hidden_act";
  const auto found = kByName.find(config.word(key, model.norms_add_one ? "gelu_new" : "silu"));
  if (found == kByName.end()) {
    std::vector<std::string> names;
    names.reserve(kByName.size());
    for (const auto& known : kByName) names.push_back(known.first);
    config.refuse(key, "one of " + join(names));
  }
  // The first Gemma files say gelu and mean the one around tanh.
  return model.kind == "gemma" && found->second == gelu ? tanh_gelu : found->second;
}

// As in transformers, a key counts only for the kinds that have it.
void read_blocks(const Config& config, Architecture& model) {
  const std::string& kind = model.kind;
  model.parallel = kind == "phi";
  model.fused_weights = kind == "phi3";
  model.norms_add_one = kind.starts_with("gemma");
  model.closing_norms = model.norms_add_one && kind != "gemma";
  model.head_norms = kind == "qwen3" || kind == "gemma3_text";
  model.rereads = kind == "phi3";
  const bool may_bias = kind == "llama" || kind == "qwen3" || model.norms_add_one;
  model.output_bias = model.parallel || (may_bias && config.flag("attention_bias"));
  model.query_bias = model.output_bias || kind == "qwen2";
  model.inner_bias = model.parallel || (kind == "llama" && config.flag("mlp_bias"));
  model.epsilon = config.real(model.parallel ? "layer_norm_eps" : "rms_norm_eps", 1e-6);
  model.embedding_gain = model.norms_add_one ? std::sqrt(model.width) : 1;
  const auto depth = static_cast<double>(model.head_depth);
  model.score_gain =
      1 / std::sqrt(model.closing_norms ? config.real("query_pre_attn_scalar", depth) : depth);
  if (kind == "gemma2") model.score_cap = config.real("attn_logit_softcapping", 0);
  if (model.closing_norms) model.logit_cap = config.real("final_logit_softcapping", 0);
  model.activation = activation_of(config, model);
}

}  // namespace

int64_t Architecture::parameters() const {
  const int64_t layer =
      width * (2 * (heads + cache_heads) * head_depth + (parallel ? 2 : 3) * inner_width);
  return std::ssize(layers) * layer + (tied_head ? 1 : 2) * vocabulary * width;
}

Architecture parse_architecture(std::string_view text, const std::string& file) {
  const Config whole(text, file);
  Architecture model;
  const Config config = text_settings(whole, model);
  refuse_other_blocks(config);
  model.width = config.count("hidden_size", kMaxWidth);
  model.inner_width = config.count("intermediate_size", kMaxWidth);
  model.heads = config.count("num_attention_heads", kMaxHeads);
  model.cache_heads = config.count("num_key_value_heads", kMaxHeads, model.heads);
  model.head_depth = config.count("head_dim", kMaxHeads, model.width / model.heads);
  model.vocabulary = config.count("vocab_size", kMaxVocabulary);
  if (model.head_depth < 2) config.refuse("num_attention_heads", "at most half of hidden_size");
  if (model.heads % model.cache_heads != 0)
    config.refuse("num_key_value_heads", "a divisor of num_attention_heads");
  read_blocks(config, model);
  read_layers(config, model);
  check_window(config, model);
  read_surroundings(whole, config, model);
  return model;
}

}  // namespace npusim
