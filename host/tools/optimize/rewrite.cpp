#include "host/tools/optimize/rewrite.h"

#include "host/tools/optimize/rewrites/rewrites.h"

namespace npusim::optimize {

const std::vector<Rewrite>& all_rewrites() {
  using enum Rewrite::Where;
  static const std::vector<Rewrite> kAll = {
      {"tame_mask", "sizes a softmax's mask by the scores of each row", tame_mask, anywhere,
       Aim::values},
      {"fit_mask", "shrinks a softmax's mask to a size that suits the samples", fit_mask, anywhere,
       Aim::values, false},
      {"rescale_rms_norm", "scales an RMSNorm's rows so that their squares fit fp16",
       rescale_rms_norm, anywhere, Aim::values, true, true},
      {"drop_nan_guard", "drops IsNaN and Where after a softmax that gives no NaN", drop_nan_guard,
       anywhere},
      {"drop_idle_nodes", "drops nodes that change nothing", drop_idle_node, anywhere},
      {"merge_reshapes", "joins reshapes with over four dimensions between them", merge_reshapes,
       anywhere},
      {"drop_allowzero", "leaves out Reshape's allowzero", drop_allowzero, anywhere},
      {"as_reshape", "writes Unsqueeze, Squeeze and Flatten as Reshape", as_reshape},
      {"windows_to_2d", "makes 1-D convolutions and pools 2-D", window_to_2d},
      {"pad_depthwise_kernel", "pads a depthwise kernel with zeros to an odd square",
       pad_depthwise_kernel},
      {"split_pool", "chains small pools in place of a large one", split_pool},
      {"pool_as_conv", "writes an average pool as a depthwise convolution", pool_as_conv},
      {"mean_as_pool", "writes ReduceMean as a global pool", mean_as_pool},
      {"fold_bound", "writes Min or Max with a number as Relu or Clip", fold_bound},
      {"fold_mish", "folds x * Tanh(Softplus(x)), which needs no Softplus", fold_mish, anywhere},
      {"spell_out_activation", "writes an activation with simpler operators", spell_out_activation},
      {"spell_out_arithmetic", "writes Neg, Sub and squares with Mul and Add",
       spell_out_arithmetic},
      {"gather_to_slice", "writes a Gather of neighbouring places as a Slice", gather_to_slice},
      {"slice_in_4d", "slices and splits in four dimensions, with a step of 1", slice_in_4d},
      {"reduce_rank", "merges dimensions around a node", reduce_rank},
      {"reduce_along_height", "turns ReduceMin or ReduceMax from the width to the height",
       reduce_along_height},
      {"drop_any_nan_guard", "drops a NaN guard, so that a wholly masked row gives NaN",
       drop_any_nan_guard, anywhere, Aim::latency, false},
      {"swap_gelu", "exchanges GELU's forms around Erf and Tanh", swap_gelu, anywhere, Aim::latency,
       false},
      {"lower_opset", "declares an opset and an IR version that the board reads", for_older_opset,
       anywhere, Aim::loading}};
  return kAll;
}

std::optional<Rewritten> apply_rewrites(const OnnxFile& file, const Graph& whole,
                                        const std::vector<const Rewrite*>& rewrites,
                                        const std::set<std::string>& on_arm,
                                        const Circumstances& circumstances) {
  constexpr int64_t kFirstToBroadcast = 7;
  Editor editor(*file.proto, whole, circumstances);
  if (editor.opset() < kFirstToBroadcast) return std::nullopt;
  NodeCounts counts;
  for (const NodeProto& node : file.proto->graph().node()) {
    const auto taker = std::ranges::find_if(rewrites, [&](const Rewrite* rewrite) {
      return (rewrite->where == Rewrite::Where::anywhere || on_arm.contains(label_of(node))) &&
             editor.offer(node, *rewrite);
    });
    if (taker == rewrites.end()) {
      editor.pass(node);
    } else {
      ++counts[*taker];
    }
  }
  if (counts.empty()) return std::nullopt;
  return Rewritten{{editor.edited(), file.path, file.options}, counts, editor.needs_shapes()};
}

}  // namespace npusim::optimize
