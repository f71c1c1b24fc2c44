#include "host/runtime/fidelity.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "firmware/extents.h"
#include "host/compiler/passes/number_format.h"
#include "host/graph/interpreter.h"
#include "host/runtime/accuracy.h"
#include "host/runtime/harmful_layer.h"
#include "models/datapath/numbers.h"
#include "support/text.h"

namespace npusim {
namespace {

constexpr double kExactDb = 200;  // Stands for infinity, which JSON lacks.
// Below this the error is a fifth of the values, and a classifier's answers begin to change.
constexpr double kLeastDb = 14;
// For scores, choices and lists, which a small error moves by whole steps.
constexpr double kLeastRoughDb = 6;
constexpr double kVisibleError = 0.01;  // In a probability.
constexpr int64_t kFewestInColumn = 8;

using Values = std::vector<double>;

// What a shorter list lacks counts as zeros.
Deviation deviation_of(Values right, Values got) {
  right.resize(std::max(right.size(), got.size()));
  got.resize(right.size());
  Deviation deviation;
  for (size_t index = 0; index < right.size(); ++index) deviation.add(right[index], got[index]);
  return deviation;
}

// By ValueId: whether it comes after a choice of some items, whose order a small error can change.
std::vector<bool> listed_values(const Graph& graph) {
  std::vector<bool> listed(graph.values.size());
  for (const Node& node : graph.nodes) {
    const bool lists =
        node.op == Op::top_k || node.op == Op::non_max_suppression || lists_boxes(node.op) ||
        node.op == Op::detection_post_process ||
        std::ranges::any_of(node.inputs, [&](ValueId in) { return in != kAbsent && listed[in]; });
    for (const ValueId output : node.outputs)
      listed[output] = lists || graph.values[output].extent.has_value();
  }
  return listed;
}

// The values at one place along an axis.
struct Column {
  double least = HUGE_VAL, most = -HUGE_VAL;  // In float.
  double first = 0;
  bool varies = false;  // In fewer bits.
  Deviation deviation;
};

std::vector<Column> columns_of(const Dims& shape, size_t axis, const Values& right,
                               const Values& got) {
  const int64_t places = shape[axis], inner = product(Dims(shape.begin() + axis + 1, shape.end()));
  if (std::ssize(right) < kFewestInColumn * places) return {};
  std::vector<Column> columns(places);
  for (int64_t index = 0; index < std::ssize(right); ++index) {
    Column& column = columns[index / inner % places];
    if (column.least > column.most) column.first = got[index];
    column.varies = column.varies || got[index] != column.first;
    column.least = std::min(column.least, right[index]);
    column.most = std::max(column.most, right[index]);
    column.deviation.add(right[index], got[index]);
  }
  return columns;
}

std::string what_is_left(double sqnr_db) {
  return std::isfinite(sqnr_db) ? fmt::format("only {:.1f} dB", sqnr_db + 0.0) : "nothing";
}

// A detector puts its scores beside boxes that are hundreds of times larger, and so hide their
// loss.
std::optional<std::string> loss_of_small_values(const std::vector<Column>& columns) {
  Deviation scores;  // Probabilities, of which some would be believed.
  size_t flat = 0;
  for (const Column& column : columns) {
    flat += !column.varies && column.most - column.least >= 1 ? 1 : 0;
    if (column.least <= 0 || column.most > 1 || column.most < 0.5) continue;
    scores.signal += column.deviation.signal;
    scores.noise += column.deviation.noise;
  }
  if (scores.sqnr_db() < kLeastRoughDb)
    return fmt::format("has scores that keep {} of the float model's",
                       what_is_left(scores.sqnr_db()));
  if (flat == 0 || 4 * flat < columns.size()) return std::nullopt;
  return fmt::format("has one value throughout {} of its {} channels", flat, columns.size());
}

// Says how the output has lost its meaning, if it has.
std::optional<std::string> loss_of(const Tensor& reference, bool listed, Values right, Values got) {
  if (!is_float(reference.dtype)) {
    if (listed || right.size() != got.size()) return std::nullopt;
    const double wrong = std::inner_product(right.begin(), right.end(), got.begin(), 0.0,
                                            std::plus(), std::not_equal_to());
    if (!(Deviation{static_cast<double>(right.size()), wrong}.sqnr_db() < kLeastRoughDb))
      return std::nullopt;
    return fmt::format("differs from the float model's in {} of {} values", wrong, right.size());
  }
  for (Values* values : {&right, &got}) {
    if (!listed) break;
    std::erase_if(*values, [](double value) { return std::isnan(value); });
    std::ranges::sort(*values, std::greater());
  }
  const Deviation whole = deviation_of(right, got);
  // An empty scene's scores rightly round to 0.
  const bool is_faint =
      std::ranges::all_of(right, [](double value) { return value >= 0 && value < kVisibleError; });
  if (whole.sqnr_db() < (listed ? kLeastRoughDb : kLeastDb) &&
      !(is_faint && whole.largest < kVisibleError)) {
    return fmt::format("keeps {} of the float model's", what_is_left(whole.sqnr_db()));
  }
  if (const auto finite = [](double value) { return std::isfinite(value); };
      !listed && std::ranges::count_if(got, finite) > std::ranges::count_if(right, finite))
    return "has finite values where the float model's are not";
  for (size_t axis = 1; axis < reference.shape.size() && !listed; ++axis) {
    if (axis > 1 && axis + 1 < reference.shape.size()) continue;
    if (auto loss = loss_of_small_values(columns_of(reference.shape, axis, right, got)))
      return loss;
  }
  return std::nullopt;
}

std::string fix_for(const HarmfulLayer& layer) {
  const std::string on_arm = "on Arm with --option npusim:on_arm=NAME";
  if (layer.dtype == DataType::fp16)
    return "keep its values within fp16's range, use --precision int16, or leave it " + on_arm;
  if (is_float(layer.dtype))
    return "it magnifies the rounding of its input, so leave the layers before it " + on_arm;
  if (layer.mostly_clipped)
    return "calibrate on samples like this input, prepared in the same way (--calibrate DIR)";
  if (size_of(layer.dtype) == 1) return "use --precision int16, or try --weight-scales per-channel";
  return "narrow its range in the model, or leave it " + on_arm;
}

Diagnostic accuracy_lost(const std::string& loss, const std::optional<HarmfulLayer>& layer) {
  const char* search = "`npusim quantize` finds the fastest precisions that keep the outputs";
  if (!layer) return {Severity::warning, "accuracy-lost", loss, search};
  return {
      Severity::warning, "accuracy-lost",
      fmt::format("{}; the harm begins at {} '{}', which keeps {} in {} with {:.3g}% of its "
                  "values clipped",
                  loss, printable(layer->op), printable(layer->name), what_is_left(layer->sqnr_db),
                  name_of(layer->dtype), 100 * layer->clipped_share),
      fmt::format("{}; {}", fix_for(*layer), search)};
}

}  // namespace

bool narrows(const Graph& graph, const CompileOptions& options, const Stream& stream) {
  const auto is_real = [&](const Node& node) {
    return is_float(graph.type(node.outputs[0]).dtype);
  };
  return options.precision != Precision::fp32 && !graph.file.compiled &&
         std::ranges::any_of(graph.nodes, is_real) && !arrives_quantized(graph) &&
         std::ranges::any_of(stream.layers, [](const Layer& layer) { return layer.subgraph >= 0; });
}

Fidelity judge_fidelity(const Graph& graph, const SocConfig& target, const CompileOptions& options,
                        const Stream& stream, const Sample& inputs, const Sample& outputs) {
  Graph wide = in_fp32(graph);
  if (options.rewrite) options.rewrite(wide);
  const Sample references =
      with_true_sizes(stream, interpret(wide, in_fp32(std::vector<Sample>{inputs})[0]));
  const std::vector<bool> listed = listed_values(wide);

  Fidelity fidelity;
  std::vector<std::pair<size_t, std::string>> losses;
  for (size_t index = 0; index < outputs.size(); ++index) {
    const Values right = read_numbers<double>(references[index]),
                 got = read_numbers<double>(outputs[index]);
    fidelity.sqnr_db.push_back(std::clamp(deviation_of(right, got).sqnr_db(), -kExactDb, kExactDb));
    if (const auto loss = loss_of(references[index], listed[wide.outputs[index]], right, got))
      losses.emplace_back(index, *loss);
  }
  if (losses.empty()) return fidelity;
  const auto& [first, loss] = losses[0];
  fidelity.warnings.push_back(accuracy_lost(
      fmt::format(
          "output '{}' {}{}", printable(stream.outputs[first].name), loss,
          losses.size() > 1 ? fmt::format(", and {} more fare as badly", losses.size() - 1) : ""),
      find_harmful_layer(graph, target, options, inputs, first, kLeastDb)));
  return fidelity;
}

}  // namespace npusim
