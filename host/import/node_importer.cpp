#include "host/import/node_importer.h"

#include <algorithm>
#include <cmath>

#include "host/import/extents.h"
#include "host/import/open_axes.h"
#include "host/import/size_lists.h"
#include "models/datapath/datapath.h"
#include "support/text.h"

namespace npusim {

void NodeImporter::named_in_errors(const std::function<void()>& lower) const {
  const auto named = [&](const std::exception& error) {
    return fmt::format("{} node '{}': {}", origin_.op, origin_.name, error.what());
  };
  try {
    lower();
  } catch (const InvalidOperation& error) {
    throw InvalidOperation(named(error));
  } catch (const Unsupported& error) {
    throw Unsupported(named(error));
  }
}

std::vector<ValueId> NodeImporter::emit_several(Node node, const std::vector<OutputSpec>& results) {
  node.origins = {origin_};
  if (const std::optional<ValueId> sizes = move_sizes(*this, graph_, node, results))
    return {*sizes};
  if (!has_extents(*this, node)) return add_node(graph_, std::move(node), results);
  if (const std::optional<ValueId> lowered = lower_along_open_axis(*this, node, results[0]))
    return {*lowered};
  blank_unused_places(*this, node);
  std::vector<ValueId> outputs = add_node(graph_, node, results);
  follow_extents(*this, node, outputs);
  return outputs;
}

const Node* NodeImporter::writer_of(ValueId value) const {
  const auto writer =
      std::find_if(graph_.nodes.rbegin(), graph_.nodes.rend(),
                   [&](const Node& node) { return std::ranges::count(node.outputs, value) > 0; });
  return writer == graph_.nodes.rend() ? nullptr : &*writer;
}

void NodeImporter::note(const char* code, const std::string& what, const std::string& fix) {
  Diagnostics& notes = graph_.file.notes;
  if (std::ranges::count(notes, code, &Diagnostic::code) > 0) return;
  notes.push_back({Severity::note, code,
                   fmt::format("{} node '{}' {}", origin_.op, printable(origin_.name), what), fix});
}

Tensor NodeImporter::tensor(ValueId value) const {
  const Value& source = graph_.values[value];
  if (!source.constant || source.extent) unsupported("computing '{}' at run time", source.name);
  return *source.constant;
}

Tensor NodeImporter::list(ValueId value, DataType dtype) const {
  constexpr int64_t kMaxListLength = int64_t{1} << 20;
  const Tensor values = tensor(value);
  if (values.elements() > kMaxListLength) invalid("'{}' is too long", graph_.values[value].name);
  return converted(values, dtype);
}

Dims NodeImporter::ints(ValueId value) const {
  const Tensor values = list(value, DataType::int64);
  return {values.as<int64_t>(), values.as<int64_t>() + values.elements()};
}

int64_t NodeImporter::range_length(ValueId first, ValueId end, ValueId step) const {
  for (const ValueId value : {first, end, step}) {
    if (type(value).elements() != 1) invalid("'{}' must be one number", graph_.values[value].name);
  }
  double count = 0;
  if (is_float(type(first).dtype)) {
    count = (reals(end)[0] - reals(first)[0]) / reals(step)[0];
    if (rounding_ == Rounding::tflite) count = static_cast<float>(count);
  } else {
    // Subtracted as integers, since the ends may differ only in digits that a double lacks.
    const int64_t from = ints(first)[0], to = ints(end)[0];
    const auto distance = static_cast<double>(static_cast<uint64_t>(std::max(from, to)) -
                                              static_cast<uint64_t>(std::min(from, to)));
    count = (to < from ? -distance : distance) / reals(step)[0];
  }
  count = std::max(std::ceil(count), 0.0);
  if (!(count * sizeof(int64_t) <= kMaxTensorBytes)) invalid("it would give {} values", count);
  return static_cast<int64_t>(count);
}

Reals NodeImporter::reals(ValueId value) const {
  const Tensor values = list(value, DataType::fp64);
  return {values.as<double>(), values.as<double>() + values.elements()};
}

}  // namespace npusim
