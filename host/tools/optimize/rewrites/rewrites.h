#pragma once

// Each is a Rewrite::Apply. docs/reference/optimizing.md gives their preconditions.

#include <algorithm>
#include <cmath>

#include "host/tools/optimize/editor.h"

namespace npusim::optimize {

// row_masks.cpp
bool tame_mask(Editor& editor, const NodeProto& node);

// softmax_masks.cpp
bool fit_mask(Editor& editor, const NodeProto& node);
bool drop_nan_guard(Editor& editor, const NodeProto& node);
bool drop_any_nan_guard(Editor& editor, const NodeProto& node);

// rms_norm.cpp
bool rescale_rms_norm(Editor& editor, const NodeProto& node);
bool spell_out_rms_norm(Editor& editor, const NodeProto& node);

// reshapes.cpp
bool drop_idle_node(Editor& editor, const NodeProto& node);
bool merge_reshapes(Editor& editor, const NodeProto& node);
bool drop_allowzero(Editor& editor, const NodeProto& node);
bool as_reshape(Editor& editor, const NodeProto& node);

// windows.cpp
bool window_to_2d(Editor& editor, const NodeProto& node);
bool pad_depthwise_kernel(Editor& editor, const NodeProto& node);
bool split_pool(Editor& editor, const NodeProto& node);
bool pool_as_conv(Editor& editor, const NodeProto& node);
bool mean_as_pool(Editor& editor, const NodeProto& node);

// activations.cpp
bool fold_bound(Editor& editor, const NodeProto& node);
bool fold_mish(Editor& editor, const NodeProto& node);
bool spell_out_activation(Editor& editor, const NodeProto& node);
bool spell_out_arithmetic(Editor& editor, const NodeProto& node);
bool swap_gelu(Editor& editor, const NodeProto& node);

// axes.cpp
bool gather_to_slice(Editor& editor, const NodeProto& node);
bool slice_in_4d(Editor& editor, const NodeProto& node);
bool reduce_rank(Editor& editor, const NodeProto& node);
bool reduce_along_height(Editor& editor, const NodeProto& node);

// opset.cpp
bool for_older_opset(Editor& editor, const NodeProto& node);

// Not a rewrite: whether a mask, or anything else infinite, may have gone into these scores.
bool holds_mask(const Editor& editor, const Name& scores);

inline int64_t from_front(int64_t index, int64_t count) {
  return index < 0 ? index + count : index;
}

}  // namespace npusim::optimize
