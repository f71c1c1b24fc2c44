// What onnxruntime's transformer optimiser and its language-model builder write.

#include "host/import/extents.h"
#include "host/import/lowerings.h"
#include "host/import/onnx/attention.h"

namespace npusim::onnx_import {
namespace {

// A list of lengths, or a flag for each key or for each query and key.
void apply_padding(OperatorImporter& node, Attention& attention, ValueId mask) {
  const double filter = node.attributes.real("mask_filter_value", -10000);
  if (mask == kAbsent) return;
  Dims shape = node.shape(mask);
  if (shape == Dims{node.shape(attention.scores())[0]}) return attention.keep_first(mask, filter);
  if (shape.size() != 2 && shape.size() != 3) unsupported("a mask of {}", to_string(shape));
  shape.insert(shape.begin() + 1, 4 - shape.size(), 1);
  attention.keep(node.compare(Op::greater, node.reshape(mask, shape), node.scalar_like(mask, 0)),
                 filter);
}

// `mask` and `bias` number the inputs that hold them.
ValueId attend(OperatorImporter& node, const Values& heads, int64_t past, size_t mask,
               size_t bias) {
  Attention attention(node, heads[0], heads[1], node.attributes.real("scale"));
  apply_padding(node, attention, node.optional_input(mask));
  if (node.has_input(bias)) attention.add(node.input(bias));
  // One query sees every key.
  if (node.attributes.flag("unidirectional") && node.shape(heads[0])[2] > 1)
    attention.keep_around(node.integers({past}, {}), -1, 0);
  attention.normalize(false);
  return join_heads(node, attention.weigh(heads[2]));
}

// It has the projections too. Its past and present stack the keys and the values.
void projected_attention(OperatorImporter& node) {
  const GivenAttributes& given = node.attributes;
  if (given.flag("do_rotary") || given.flag("past_present_share_buffer"))
    unsupported("do_rotary or past_present_share_buffer");
  require_rank(node.type(node.input(1)), 2, "weights");
  const ValueId all =
      node.emit(Op::fully_connected,
                {node.input(0), node.transpose(node.input(1), {1, 0}), node.optional_input(2)});
  Values heads, stacked;
  int64_t first = 0, past = 0;
  for (const int64_t width :
       given.bounded_ints("qkv_hidden_sizes", 3, 1, node.shape(all).back() / 3)) {
    heads.push_back(
        split_heads(node, node.part(all, -1, first, first + width), given.integer("num_heads")));
    first += width;
  }
  for (int64_t i = 1; i <= 2; ++i) {
    if (node.has_input(4)) {
      heads[i] =
          node.concat({node.gather(node.input(4), node.integers({i - 1}, {}), 0), heads[i]}, 2);
      past = node.shape(node.input(4))[3];
    }
    stacked.push_back(node.reshape(heads[i], unsqueezed(node.shape(heads[i]), {0})));
  }
  node.define_all(
      {attend(node, heads, past, 3, 5), node.has_output(1) ? node.concat(stacked, 0) : kAbsent});
}

void multi_head_attention(OperatorImporter& node) {
  if (!node.has_input(2)) unsupported("packing the queries, keys and values together");
  Values heads;
  int64_t first = 0, past = 0;
  for (size_t i = 0; i < 3; ++i) {
    ValueId rows = node.input(i);
    // Keys and values that come by head have their bias already.
    if (node.rank(rows) == 3) {
      const int64_t width = node.shape(rows)[2];
      if (node.has_input(3))
        rows = node.emit(Op::add, {rows, node.part(node.input(3), 0, first, first + width)});
      first += width;
      rows = split_heads(node, rows, node.attributes.integer("num_heads"));
    }
    if (i > 0 && node.has_input(5 + i)) {
      rows = node.concat({node.input(5 + i), rows}, 2);
      past = node.shape(node.input(5 + i))[2];
    }
    heads.push_back(rows);
  }
  node.define_all({attend(node, heads, past, 4, 5), heads[1], heads[2]});
}

// The tables are the inputs `cosines` and the next. `places` is [batch, tokens]. If fewer `pairs`
// turn than a table is wide, onnxruntime still reads it as packed rows of that many.
ValueId rotated_at(OperatorImporter& node, ValueId heads, size_t cosines, ValueId places,
                   bool interleaved, int64_t pairs = 0) {
  const auto rows_of = [&](ValueId table) {
    require_rank(node.type(table), 2, "table of angles");
    const int64_t rows = node.shape(table)[0], width = node.shape(table)[1];
    if (pairs > width) invalid("a table of {} angles cannot turn {} pairs", width, pairs);
    if (pairs > 0 && pairs < width) {
      table = node.reshape(node.part(node.reshape(table, {rows * width}), 0, 0, rows * pairs),
                           {rows, pairs});
    }
    return node.gather(table, places, 0);
  };
  const ValueId first = rows_of(node.input(cosines));
  return rotated(node, heads, first, rows_of(node.input(cosines + 1)), interleaved);
}

Values grouped_heads(OperatorImporter& node) {
  const int64_t queries = node.attributes.bounded_ints("num_heads", 1, 1)[0],
                shared = node.attributes.bounded_ints("kv_num_heads", 1, 1)[0];
  if (node.has_input(1))
    return {split_heads(node, node.input(0), queries), split_heads(node, node.input(1), shared),
            split_heads(node, node.input(2), shared)};
  const ValueId all = split_heads(node, node.input(0), queries + 2 * shared);
  return {node.part(all, 1, 0, queries), node.part(all, 1, queries, queries + shared),
          node.part(all, 1, queries + shared, queries + 2 * shared)};
}

// The cache is as long as the total, or as the past if that is a buffer of greater length. Input 5
// has the place of each batch's last token.
void group_query_attention(OperatorImporter& node) {
  const GivenAttributes& given = node.attributes;
  if (given.integer("smooth_softmax") > 0) unsupported("smooth_softmax");
  Values heads = grouped_heads(node);
  const int64_t batch = node.shape(heads[0])[0], tokens = node.shape(heads[0])[2];
  if (node.has_input(3)) require_rank(node.type(node.input(3)), 4, "past");
  const int64_t stored = node.has_input(3) ? node.shape(node.input(3))[2] : 0;
  const ValueId total = node.reshape(node.input(6), {});
  int64_t length = stored + tokens;
  if (node.is_constant(total)) length = std::max(stored, node.ints(total)[0]);
  const ValueId counts =
      node.emit(Op::add, {node.cast(node.reshape(node.input(5), {batch, 1}), DataType::int64),
                          node.integers({1}, {})});
  const ValueId past = node.emit(
      Op::maximum,
      {node.emit(Op::sub, {counts, node.integers({tokens}, {})}), node.integers({0}, {})});
  const bool interleaved = given.flag("rotary_interleaved");
  if (given.flag("do_rotary")) {
    const ValueId places =
        node.has_input(9) ? node.input(9) : node.emit(Op::add, {past, node.counting(tokens, 1, 2)});
    for (size_t i = 0; i < 2; ++i) heads[i] = rotated_at(node, heads[i], 7, places, interleaved);
  } else {
    for (const size_t unused : {7, 8}) node.pass_over_input(unused);
  }
  for (size_t i = 1; i <= 2; ++i) {
    if (stored == 0) node.pass_over_input(2 + i);
    heads[i] = stored == 0 ? node.pad(heads[i], 2, 0, length - tokens)
                           : overwritten(node, node.pad(node.input(2 + i), 2, 0, length - stored),
                                         heads[i], 2, node.reshape(past, {batch, 1, 1, 1}));
  }
  Attention attention(node, heads[0], heads[1], given.real("scale"));
  attention.cap(given.real("softcap"));
  if (node.has_input(10)) attention.add(node.input(10));
  const int64_t window = given.integer("local_window_size", -1);
  attention.keep_around(past, window > 0 ? window - 1 : -1, 0);
  attention.normalize(false);
  Values results = {join_heads(node, attention.weigh(heads[2])), heads[1], heads[2]};
  for (size_t i = 1; i <= 2 && stored > 0 && !node.is_constant(total); ++i) {
    results[i] = limited_to(
        node, heads[i], 2,
        node.emit(Op::maximum, {total, node.integers({stored}, {}, node.type(total).dtype)}));
  }
  node.define_all(results);
}

void fused_rotation(OperatorImporter& node) {
  const GivenAttributes& given = node.attributes;
  if (given.real("scale", 1) != 1 || given.flag("is_packed_batching"))
    unsupported("a scale, or packed batches,");
  const int64_t turned = given.integer("rotary_embedding_dim");
  if (turned < 0 || turned % 2 != 0) unsupported("a rotary_embedding_dim of {}", turned);
  require_rank(node.type(node.input(2)), 2, "table of angles");
  const ValueId input = node.input(0);
  const bool flat = node.rank(input) == 3;
  int64_t count = given.integer("num_heads");
  if (flat && count == 0)
    count = node.shape(input)[2] / std::max<int64_t>(2 * node.shape(node.input(2))[1], 1);
  const ValueId heads = flat ? split_heads(node, input, count) : input;
  require_rank(node.type(heads), 4, "input");
  ValueId places = node.input(1);
  // One number is the place of the first token.
  if (node.rank(places) < 2)
    places = node.emit(Op::add, {node.counting(node.shape(heads)[2], 1, 2), places});
  const ValueId result = rotated_at(node, heads, 2, places, given.flag("interleaved"), turned / 2);
  node.define(flat ? join_heads(node, result) : result);
}

}  // namespace

Importers fused_attention_importers() {
  return {
      {"com.microsoft:Attention", projected_attention},
      {"com.microsoft:GroupQueryAttention", group_query_attention},
      {"com.microsoft:MultiHeadAttention", multi_head_attention},
      {"com.microsoft:RotaryEmbedding", fused_rotation},
  };
}

}  // namespace npusim::onnx_import
