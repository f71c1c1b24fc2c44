#include "host/import/onnx/attention.h"

#include <cmath>

namespace npusim::onnx_import {

ValueId split_heads(OperatorImporter& node, ValueId rows, int64_t heads) {
  require_rank(node.type(rows), 3, "input");
  const Dims shape = node.shape(rows);
  if (heads < 1 || shape[2] % heads != 0) invalid("{} channels make no {} heads", shape[2], heads);
  return node.transpose(node.reshape(rows, {shape[0], shape[1], heads, shape[2] / heads}),
                        {0, 2, 1, 3});
}

ValueId join_heads(OperatorImporter& node, ValueId heads) {
  const Dims shape = node.shape(heads);
  return node.reshape(node.transpose(heads, {0, 2, 1, 3}),
                      {shape[0], shape[2], shape[1] * shape[3]});
}

ValueId rotated(OperatorImporter& node, ValueId heads, ValueId cosines, ValueId sines,
                bool interleaved) {
  require_rank(node.type(heads), 4, "input");
  require_rank(node.type(cosines), 3, "table of angles");
  Dims shape = node.shape(heads);
  const int64_t pairs = node.shape(cosines)[2], depth = shape[3];
  if (2 * pairs > depth) invalid("heads of {} have no {} pairs", depth, pairs);
  for (ValueId* table : {&cosines, &sines})
    *table = node.reshape(*table, unsqueezed(node.shape(*table), {1}));
  const ValueId x =
      interleaved ? node.part(heads, 3, 0, 2 * pairs, 2) : node.part(heads, 3, 0, pairs);
  const ValueId y =
      interleaved ? node.part(heads, 3, 1, 2 * pairs, 2) : node.part(heads, 3, pairs, 2 * pairs);
  const auto times = [&](ValueId a, ValueId b) { return node.emit(Op::mul, {a, b}); };
  Values parts = {node.emit(Op::sub, {times(x, cosines), times(y, sines)}),
                  node.emit(Op::add, {times(x, sines), times(y, cosines)})};
  if (interleaved) {
    for (ValueId& part : parts) part = node.reshape(part, unsqueezed(node.shape(part), {4}));
    shape[3] = 2 * pairs;
    parts = {node.reshape(node.concat(parts, 4), shape)};
  }
  if (2 * pairs < depth) parts.push_back(node.part(heads, 3, 2 * pairs, depth));
  return parts.size() == 1 ? parts[0] : node.concat(parts, 3);
}

Attention::Attention(OperatorImporter& node, ValueId queries, ValueId keys, double scale)
    : node_(node) {
  require_rank(node.type(queries), 4, "queries");
  require_rank(node.type(keys), 4, "keys");
  const Dims q = node.shape(queries), k = node.shape(keys);
  if (k[1] < 1 || q[1] % k[1] != 0)
    invalid("{} heads of queries cannot share {} of keys", q[1], k[1]);
  shape_ = {q[0], q[1], q[2], k[2]};
  grouped_ = {q[0], k[1], q[1] / k[1] * q[2], k[2]};
  queries = node.emit(
      Op::mul, {queries, node.scalar_like(queries, scale != 0 ? scale : 1 / std::sqrt(q[3]))});
  queries = node.reshape(queries, {q[0], k[1], grouped_[2], q[3]});
  scores_ =
      node.reshape(node.emit(Op::matmul, {queries, node.transpose(keys, {0, 1, 3, 2})}), shape_);
}

void Attention::cap(double limit) {
  if (limit == 0) return;
  const ValueId figure = node_.scalar_like(scores_, limit);
  scores_ =
      node_.emit(Op::mul, {node_.emit(Op::tanh, {node_.emit(Op::div, {scores_, figure})}), figure});
}

void Attention::add(ValueId bias) {
  scores_ = node_.emit(Op::add, {scores_, bias});
  if (node_.shape(scores_) != shape_)
    invalid("its mask of {} does not suit scores of {}", to_string(node_.shape(bias)),
            to_string(shape_));
}

void Attention::keep(ValueId mask, double otherwise) {
  add(node_.choose(mask, node_.scalar_like(scores_, 0), node_.scalar_like(scores_, otherwise)));
}

ValueId Attention::by_batch(ValueId list) {
  return node_.along(node_.cast(list, DataType::int64), 0, 4);
}

void Attention::keep_first(ValueId counts, double otherwise) {
  keep(node_.compare(Op::less, node_.counting(shape_[3], 3, 4), by_batch(counts)), otherwise);
}

void Attention::keep_around(ValueId offset, int64_t left, int64_t right) {
  if (left < 0 && right < 0) return;
  const ValueId places = node_.emit(Op::add, {node_.counting(shape_[2], 2, 4), by_batch(offset)});
  const ValueId ahead = node_.emit(Op::sub, {node_.counting(shape_[3], 3, 4), places});
  if (right >= 0) keep(node_.compare(Op::less_equal, ahead, node_.integers({right}, {})));
  if (left >= 0) keep(node_.compare(Op::greater_equal, ahead, node_.integers({-left}, {})));
}

void Attention::normalize(bool guarded) {
  const ValueId weights = node_.emit(Op::softmax, {scores_}, Attributes().set_int("axis", 3));
  if (guarded) {
    const ValueId masked = node_.compare(Op::equal, node_.reduce(Op::reduce_max, scores_, {3}),
                                         node_.scalar_like(scores_, -HUGE_VAL));
    scores_ = node_.choose(masked, node_.scalar_like(weights, 0), weights);
  } else {
    scores_ = weights;
  }
}

ValueId Attention::weigh(ValueId values) {
  require_rank(node_.type(values), 4, "values");
  const ValueId sums = node_.emit(Op::matmul, {node_.reshape(scores_, grouped_),
                                               node_.cast(values, node_.type(scores_).dtype)});
  return node_.reshape(sums, {shape_[0], shape_[1], shape_[2], node_.shape(values)[3]});
}

namespace {

// A mask that is too short hides the keys past its end.
void apply_mask(OperatorImporter& node, Attention& attention, ValueId mask, int64_t keys) {
  const bool flags = node.type(mask).dtype == DataType::boolean;
  if (!flags && !is_float(node.type(mask).dtype))
    unsupported("a mask of {}", name_of(node.type(mask).dtype));
  if (node.rank(mask) > 0 && node.shape(mask).back() < keys)
    mask = node.pad(mask, -1, 0, keys - node.shape(mask).back(), flags ? 0 : -HUGE_VAL);
  flags ? attention.keep(mask) : attention.add(mask);
}

void standard_attention(OperatorImporter& node) {
  const GivenAttributes& given = node.attributes;
  given.pass_over({"softmax_precision"});  // It is fp32 or better here, and none asks for more.
  node.compute_in_fp32();
  const bool flat = node.rank(node.input(0)) == 3;
  const auto heads_of = [&](size_t i, const char* count) {
    const int64_t heads = given.integer(count);
    return flat ? split_heads(node, node.input(i), heads) : node.input(i);
  };
  const ValueId queries = heads_of(0, "q_num_heads");
  ValueId keys = heads_of(1, "kv_num_heads"), values = heads_of(2, "kv_num_heads");
  ValueId offset = node.integers({0}, {});
  if (node.has_input(4)) {
    keys = node.concat({node.input(4), keys}, 2);
    values = node.concat({node.input(5), values}, 2);
    offset = node.integers({node.shape(node.input(4))[2]}, {});
  }
  Attention attention(node, queries, keys, given.real("scale"));
  Values stages = {attention.scores()};
  attention.cap(given.real("softcap"));
  stages.push_back(attention.scores());
  if (node.has_input(3)) apply_mask(node, attention, node.input(3), node.shape(keys)[2]);
  if (node.has_input(6)) {
    attention.keep_first(node.input(6));
    offset = node.emit(Op::sub, {node.input(6), node.integers({node.shape(queries)[2]}, {})});
  }
  const int64_t left = given.integer("left_window_size", -1),
                right = given.integer("right_window_size", -1);
  attention.keep_around(offset, left, given.flag("is_causal") ? 0 : right);
  stages.push_back(attention.scores());
  attention.normalize(node.has_input(3) || node.has_input(6) || left >= 0);
  stages.push_back(attention.scores());
  const int64_t stage = given.integer("qk_matmul_output_mode");
  if (stage < 0 || stage >= std::ssize(stages))
    unsupported("the attribute qk_matmul_output_mode = {}", stage);
  const ValueId result = attention.weigh(values);
  node.define_all({flat ? join_heads(node, result) : result, keys, values, stages[stage]});
}

void standard_rotation(OperatorImporter& node) {
  node.compute_in_fp32();
  const bool flat = node.rank(node.input(0)) == 3;
  const int64_t count = node.attributes.integer("num_heads"),
                turned = node.attributes.integer("rotary_embedding_dim");
  const ValueId heads = flat ? split_heads(node, node.input(0), count) : node.input(0);
  require_rank(node.type(heads), 4, "input");
  const auto table = [&](size_t i) {
    const ValueId rows =
        node.has_input(3) ? node.gather(node.input(i), node.input(3), 0) : node.input(i);
    const int64_t pairs = (turned > 0 ? turned : node.shape(heads)[3]) / 2;
    require_rank(node.type(rows), 3, "table of angles");
    if (pairs > node.shape(rows)[2])
      invalid("a table of {} angles cannot turn {} pairs", node.shape(rows)[2], pairs);
    return node.part(rows, -1, 0, pairs);
  };
  const ValueId cosines = table(1);
  const ValueId result =
      rotated(node, heads, cosines, table(2), node.attributes.flag("interleaved"));
  node.define(flat ? join_heads(node, result) : result);
}

}  // namespace

Importers attention_importers() {
  return {{"Attention", standard_attention}, {"RotaryEmbedding", standard_rotation}};
}

}  // namespace npusim::onnx_import
