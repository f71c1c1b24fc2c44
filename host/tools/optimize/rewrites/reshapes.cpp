#include "host/tools/optimize/rewrites/rewrites.h"

namespace npusim::optimize {
namespace {

// The operand that the node gives back unchanged.
std::optional<Name> passed_through(Editor& editor, const NodeProto& node) {
  const Name& result = node.output(0);
  const bool infers = is(node, {"Dropout"}) &&
                      (!has_input(node, 2) || editor.scalar(node.input(2)) == 0) &&
                      (node.output_size() == 1 || node.output(1).empty() ||
                       (editor.readers(node.output(1)).empty() && !editor.escapes(node.output(1))));
  if (infers || is(node, {"Identity"}) ||
      (is(node, {"Cast"}) && editor.dtype(node.input(0)) == editor.dtype(result))) {
    return node.input(0);
  }
  if (!is(node, {"Add", "Mul"})) return std::nullopt;
  const double neutral = is(node, {"Add"}) ? 0 : 1;
  for (int side = 0; side < 2; ++side) {
    const Name &kept = node.input(side), &other = node.input(1 - side);
    if (!editor.is_constant(other) || editor.peek_shape(kept) != editor.peek_shape(result))
      continue;
    const std::vector<double> values = editor.numbers(other);
    if (std::ranges::count(values, neutral) == std::ssize(values)) return kept;
  }
  return std::nullopt;
}

}  // namespace

bool drop_idle_node(Editor& editor, const NodeProto& node) {
  if (editor.is_constant(node.output(0))) return false;
  const std::optional<Name> source = passed_through(editor, node);
  if (!source) return false;
  const bool needs_both_names = editor.escapes(node.output(0)) &&
                                (editor.escapes(*source) || editor.writer(*source) == nullptr);
  return !needs_both_names && editor.finish(*source);
}

bool merge_reshapes(Editor& editor, const NodeProto& node) {
  const std::initializer_list<std::string_view> reshapes = {"Reshape", "Unsqueeze", "Squeeze",
                                                            "Flatten"};
  if (!is(node, reshapes) || editor.is_constant(node.output(0))) return false;
  const NodeProto* first = editor.writer(node.input(0), reshapes);
  return first != nullptr && editor.rank(node.input(0)) > 4 &&
         editor.finish(editor.reshape(first->input(0), editor.shape(node.output(0))));
}

bool drop_allowzero(Editor& editor, const NodeProto& node) {
  if (!is(node, {"Reshape"}) || int_of(node, "allowzero", 0) == 0) return false;
  // A 0 in the shape would make the result empty, and no such node is offered.
  erase_attribute(editor.keep(), "allowzero");
  return true;
}

bool as_reshape(Editor& editor, const NodeProto& node) {
  return is(node, {"Unsqueeze", "Squeeze", "Flatten"}) && is_float(editor.dtype(node.input(0))) &&
         editor.finish(editor.reshape(node.input(0), editor.shape(node.output(0))));
}

}  // namespace npusim::optimize
