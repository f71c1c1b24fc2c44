#include "host/tools/optimize/rewrites/rewrites.h"
#include "host/tools/optimize/value_bounds.h"

namespace npusim::optimize {
namespace {

// Added to a mask this large, a score is lost in fp32's rounding.
constexpr double kAbsorbingMask = 1e9;
// Two of these overflow when they are added.
constexpr double kHalfOfFp32 = 1.7e38;

// Whether a mask in this operand is still one in the node's result.
bool carries_mask(const NodeProto& node, int input) {
  if (is(node, {"Where"})) return input > 0;
  return is(node, {"Add", "Sub", "Mul", "Sum", "Min", "Max", "Concat"}) ||
         (input == 0 && (only_moves_values(node) ||
                         is(node, {"Div", "Neg", "Cast", "CastLike", "Trilu", "Clip"})));
}

double largest_magnitude(const Editor& editor, const Name& name) {
  if (!editor.is_constant(name) || !is_float(editor.dtype(name))) return 0;
  double largest = 0;
  for (const double value : editor.peek(name)) largest = std::max(largest, std::abs(value));
  return largest;
}

struct MaskOperand {
  const NodeProto* node;
  double size;  // Infinite if a factor may make it overflow.
  bool fixed;   // The places that it masks do not depend on the inputs.
};

// What a softmax's input is put together from.
struct Ingredients {
  std::vector<MaskOperand> masks;
  bool has_float_input = false, has_product = false, has_logarithm = false;
};

Ingredients ingredients_of(const Editor& editor, const Name& scores) {
  Ingredients found;
  std::set<Name> seen;
  for (Names open = {scores}; !open.empty();) {
    const Name name = open.back();
    open.pop_back();
    if (!seen.insert(name).second || editor.is_constant(name)) continue;
    const NodeProto* node = editor.writer(name);
    if (node == nullptr) {
      found.has_float_input |= !editor.knows(name) || is_float(editor.dtype(name));
      continue;
    }
    found.has_product |= is(*node, {"MatMul", "Gemm", "Einsum"});
    found.has_logarithm |= is(*node, {"Log"});
    for (int index = 0; index < node->input_size(); ++index) {
      if (!carries_mask(*node, index)) continue;
      open.push_back(node->input(index));
      const double size = largest_magnitude(editor, node->input(index));
      const bool fixed =
          is(*node, {"Add", "Sub"}) || (is(*node, {"Where"}) && editor.is_constant(node->input(0)));
      if (size < kLeastMask) continue;
      const bool multiplied = is(*node, {"Mul"}) && !is_binary(editor, node->input(1 - index));
      found.masks.push_back({node, multiplied && size > kAbsorbingMask ? HUGE_VAL : size, fixed});
    }
  }
  return found;
}

// The softmaxes that the node's result ends in. None if it also goes anywhere else.
std::vector<const NodeProto*> softmaxes_fed_by(const Editor& editor, const NodeProto& source) {
  std::vector<const NodeProto*> softmaxes;
  std::set<Name> seen;
  for (Names open = {source.output(0)}; !open.empty();) {
    const Name name = open.back();
    open.pop_back();
    if (!seen.insert(name).second) continue;
    if (editor.escapes(name)) return {};
    for (const NodeProto* reader : editor.readers(name)) {
      if (is(*reader, {"Softmax"})) softmaxes.push_back(reader);
      if (is(*reader, {"Softmax", "Shape"})) continue;
      for (int index = 0; index < reader->input_size(); ++index) {
        if (reader->input(index) == name && !carries_mask(*reader, index)) return {};
      }
      open.push_back(reader->output(0));
    }
  }
  return softmaxes;
}

// A softmax gives NaN for a row that is -inf throughout.
bool may_mask_a_row_with_infinity(const Editor& editor, const NodeProto& softmax) {
  const Ingredients found = ingredients_of(editor, softmax.input(0));
  // An input that joins the scores may be a mask that the application fills.
  if (found.has_float_input) return true;
  int varying = 0;
  for (const MaskOperand& mask : found.masks) {
    if (!mask.fixed && std::isinf(mask.size)) return true;
    if (!mask.fixed && mask.size > kHalfOfFp32) ++varying;
  }
  return varying > 1;
}

// A softmax also passes on any NaN that arose before it.
bool may_give_nan(const Editor& editor, const NodeProto& softmax) {
  // This finds the rows that a constant mask fills, which any sample shows.
  if (editor.circumstances().softmax_gave_nan) return true;
  std::set<const NodeProto*> seen = {&softmax};
  for (std::vector<const NodeProto*> open = {&softmax}; !open.empty();) {
    const NodeProto& node = *open.back();
    open.pop_back();
    if (is(node, {"Softmax"}) ? may_mask_a_row_with_infinity(editor, node)
                              : may_be_undefined(editor, node)) {
      return true;
    }
    for (const Name& input : node.input()) {
      const bool holds_no_nan =
          editor.is_constant(input) || (editor.knows(input) && !is_float(editor.dtype(input)));
      const NodeProto* writer = holds_no_nan ? nullptr : editor.writer(input);
      if (writer != nullptr && seen.insert(writer).second) open.push_back(writer);
    }
  }
  return false;
}

// Below any score that matters: exp(-20) is lost beside 1 in fp32.
double score_floor(const Circumstances& circumstances) {
  constexpr double kHeadroom = 1.5, kVanishing = 20, kRoomyInFp16 = 2048;
  const double tight = std::ceil(kHeadroom * circumstances.largest_score + kVanishing);
  return circumstances.integers ? tight : std::max(tight, kRoomyInFp16);
}

double tamed_size(const Circumstances& circumstances, double size) {
  return std::min(size, (size >= kAbsorbingMask ? 4 : 2) * score_floor(circumstances));
}

bool may_be_tamed(const Editor& editor, const NodeProto& node) {
  return !softmaxes_fed_by(editor, node).empty();
}

// The original mask swallowed the scores, so a wholly masked row was uniform. A floor keeps it so.
bool floor_scores(Editor& editor, const NodeProto& softmax) {
  const auto swallowed = [&](const MaskOperand& mask) {
    return mask.size >= kAbsorbingMask && may_be_tamed(editor, *mask.node);
  };
  if (std::ranges::none_of(ingredients_of(editor, softmax.input(0)).masks, swallowed)) return false;
  const Name floored = editor.clip(softmax.input(0), -score_floor(editor.circumstances()), HUGE_VAL,
                                   editor.dtype(softmax.input(0)));
  editor.keep().set_input(0, floored);
  return true;
}

const NodeProto* guarded_softmax(Editor& editor, const NodeProto& node) {
  if (!is(node, {"Where"})) return nullptr;
  const NodeProto* test = editor.writer(node.input(0), {"IsNaN"});
  const Name& weights = node.input(2);
  if (test == nullptr || test->input(0) != weights ||
      editor.peek_shape(weights) != editor.peek_shape(node.output(0))) {
    return nullptr;
  }
  const NodeProto* cast = editor.writer(weights, {"Cast"});
  return editor.writer(cast != nullptr ? cast->input(0) : weights, {"Softmax"});
}

}  // namespace

bool holds_mask(const Editor& editor, const Name& scores) {
  const Ingredients found = ingredients_of(editor, scores);
  return !found.masks.empty() || found.has_logarithm ||
         (found.has_float_input && found.has_product);
}

bool fit_mask(Editor& editor, const NodeProto& node) {
  if (editor.is_constant(node.output(0))) return false;
  if (is(node, {"Softmax"})) return floor_scores(editor, node);
  NodeProto* tamed = nullptr;
  for (int index = 0; index < node.input_size(); ++index) {
    const Name& operand = node.input(index);
    if (!carries_mask(node, index)) continue;
    const double size = largest_magnitude(editor, operand);
    if (size < kLeastMask || tamed_size(editor.circumstances(), size) == size ||
        !may_be_tamed(editor, node)) {
      continue;
    }
    std::vector<double> values = editor.numbers(operand);
    for (double& value : values) {
      if (std::abs(value) >= kLeastMask)
        value = std::copysign(tamed_size(editor.circumstances(), std::abs(value)), value);
    }
    if (tamed == nullptr) tamed = &editor.keep();
    tamed->set_input(index, editor.constant(values, editor.shape(operand), editor.dtype(operand)));
  }
  return tamed != nullptr;
}

bool drop_nan_guard(Editor& editor, const NodeProto& node) {
  const NodeProto* softmax = guarded_softmax(editor, node);
  return softmax != nullptr && !may_give_nan(editor, *softmax) && editor.finish(node.input(2));
}

bool drop_any_nan_guard(Editor& editor, const NodeProto& node) {
  const NodeProto* softmax = guarded_softmax(editor, node);
  return softmax != nullptr && may_give_nan(editor, *softmax) && editor.finish(node.input(2));
}

}  // namespace npusim::optimize
