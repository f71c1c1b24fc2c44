#include "host/families/jacinto/options/dialect.h"

#include <fmt/core.h>
#include <array>
#include <nlohmann/json.hpp>
#include <utility>
#include "host/families/jacinto/options/detection_options.h"
#include "host/runtime/number_options.h"
#include "models/jacinto/hardware.h"
#include "soc_configs/loader/toolchain.h"
#include "support/text.h"

namespace npusim {
namespace {

// Level 1 has all three refinements, and level 9 those that are not switched off.
void read_calibration(ProviderOptions& reader, CompileOptions& options, Diagnostics& notes) {
  const std::optional<int> level = reader.one_of("accuracy_level", {0, 1, 2, 9});
  const auto is_on = [&](const std::string& name, bool usually) {
    const std::optional<int> given = reader.one_of("advanced_options:" + name, {0, 1});
    const bool at_level = usually && level == 1;
    if (level == 9) return given ? given == 1 : usually;
    if (given && (given == 1) != at_level) {
      notes.push_back({Severity::warning, "option-ignored",
                       fmt::format("TIDL drops {} unless accuracy_level is 9", name),
                       "set accuracy_level=9"});
    }
    return at_level;
  };
  Refinements& refinements = options.refinements;
  if (is_on("activation_clipping", true) && refinements.ranges == RangeRule::minmax)
    refinements.ranges = RangeRule::percentile;
  if (is_on("weight_clipping", true)) refinements.clips_weights = true;
  if (is_on("bias_calibration", true)) refinements.corrects_biases = true;
  if (is_on("channel_wise_quantization", false)) options.per_channel = true;
}

void read_precision(ProviderOptions& reader, CompileOptions& options, Diagnostics& notes) {
  if (const auto bits = reader.one_of("tensor_bits", {8, 16, 32})) {
    const Precision precision = bits == 8    ? Precision::int8
                                : bits == 16 ? Precision::int16
                                             : Precision::fp32;
    if (options.precision.value_or(precision) != precision) {
      throw InputError("usage", "tensor_bits and --precision disagree", "give only one of them");
    }
    options.precision = precision;
  }
  const auto scales = reader.one_of("advanced_options:quantization_scale_type", {0, 1, 3, 4});
  options.power_of_two_scales = scales == 1;
  if (scales == 4) options.asymmetric = options.per_channel = true;
  read_calibration(reader, options, notes);
  for (const std::string& name : reader.names("advanced_options:output_feature_16bit_names_list")) {
    options.layer_precisions.push_back({.layer = name, .weights = false});
  }
  for (const std::string& name : reader.names("advanced_options:params_16bit_names_list")) {
    options.layer_precisions.push_back({.layer = name, .result = false});
  }
}

void read_placement(ProviderOptions& reader, CompileOptions& options, Diagnostics& notes) {
  options.max_subgraphs = reader.number("max_num_subgraphs", 1, 16).value_or(options.max_subgraphs);
  for (const char* key : {"deny_list", "deny_list:layer_type"}) {
    for (const std::string& op : reader.operators(key, notes))
      options.denied_operators.push_back(op);
  }
  std::ranges::move(reader.names("deny_list:layer_name"),
                    std::back_inserter(options.denied_layers));
  options.allowed_layers = reader.names("allow_list:layer_name");
  if (!options.allowed_layers.empty() &&
      !(options.denied_layers.empty() && options.denied_operators.empty())) {
    throw InputError("usage", "TIDL takes no allow list together with a deny list",
                     "give only one of them");
  }
}

void read_cores(ProviderOptions& reader, CompileOptions& options, Diagnostics& notes) {
  const int usual_mode = options.cores > 1 ? 2 : 0;
  options.cores = reader.number("advanced_options:num_cores", 1, 1024).value_or(options.cores);
  const int mode = reader.one_of("advanced_options:inference_mode", {0, 1, 2}).value_or(usual_mode);
  options.core_use =
      std::array{CoreUse::first_only, CoreUse::frame_each, CoreUse::split_layers}[mode];
  if (mode == 0 && options.cores > 1) {
    notes.push_back(
        {Severity::warning, "cores-unused",
         fmt::format("num_cores is {}, but inference_mode 0 uses one core", options.cores),
         "set advanced_options:inference_mode=2 to split one frame across the cores, or "
         "1 to run a frame on each"});
  }
}

class TidlDialect : public Dialect {
  const Hardware& hardware() const override { return jacinto_hardware(); }
  std::string runtime_name() const override { return "TIDL"; }
  std::string provider_prefix() const override { return ""; }

  size_t apply(const ModelRequest& model, ProviderOptions& given, const Graph& /*graph*/,
               const SocConfig& /*target*/, CompileOptions& options,
               Diagnostics& notes) const override {
    options.tools_version = model.tools_version;
    if (given.empty()) return SIZE_MAX;
    read_precision(given, options, notes);
    read_placement(given, options, notes);
    read_cores(given, options, notes);
    auto unmodelled = read_toolchain_file("tidl-options").at("not_modelled").scalars();
    for (const std::string& key : read_detection(model, given, options))
      std::erase(unmodelled, key);
    const auto frames = given.number("advanced_options:calibration_frames", 1, 1'000'000);
    given.finish("TIDL", unmodelled, notes);
    return frames ? *frames : SIZE_MAX;
  }

  void spell(CompileOptions& options, Json& file) const override {
    const auto take = [](bool& flag) { return std::exchange(flag, false) ? 1 : 0; };
    const auto list = [&](const char* key, const std::string& names) {
      if (!names.empty()) file[key] = names;
    };
    Refinements& refinements = options.refinements;
    file["tensor_bits"] = std::exchange(options.precision, {}) == Precision::int16 ? 16 : 8;
    file["accuracy_level"] = 9;
    file["advanced_options:activation_clipping"] = refinements.ranges == RangeRule::minmax ? 0 : 1;
    if (refinements.ranges == RangeRule::percentile) refinements.ranges = RangeRule::minmax;
    file["advanced_options:weight_clipping"] = take(refinements.clips_weights);
    file["advanced_options:bias_calibration"] = take(refinements.corrects_biases);
    const bool per_channel = std::exchange(options.per_channel, {}).value_or(false);
    file["advanced_options:channel_wise_quantization"] = per_channel ? 1 : 0;
    if (per_channel && std::exchange(options.asymmetric, {}).value_or(false))
      file["advanced_options:quantization_scale_type"] = 4;
    list("advanced_options:output_feature_16bit_names_list", widened_names(options, false));
    list("advanced_options:params_16bit_names_list", widened_names(options, true));
    list("deny_list:layer_name", spell_names(std::exchange(options.denied_layers, {})));
    options.layer_precisions.clear();
  }

  std::vector<std::string> tools_addressed(const ModelRequest& model,
                                           const ProviderOptions& given) const override {
    if (given.empty() && model.tools_version.empty()) return {};
    return {"TIDL"};
  }

  // Only --sdk says which SDK the board has, so without it any tools will do.
  Diagnostics check(const CompileRequest& request, const SocConfig* board, const Stream& stream,
                    const Report& report) const override {
    return request.soc.sdk.empty() ? Diagnostics() : Dialect::check(request, board, stream, report);
  }
};

}  // namespace

const Dialect& jacinto_dialect() {
  static const TidlDialect kDialect;
  return kDialect;
}

}  // namespace npusim
