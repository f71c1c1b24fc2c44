#include "host/tools/optimize/seeded_inputs.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>

#include "firmware/ops/rules.h"
#include "models/datapath/datapath.h"
#include "support/text.h"

namespace npusim::optimize {
namespace {

// The rows of the smallest table that an input picks from, if it does.
std::optional<int64_t> rows_indexed_by(const Graph& graph, ValueId input) {
  std::vector<bool> carries(graph.values.size());
  carries[input] = true;
  std::optional<int64_t> rows;
  for (const Node& node : graph.nodes) {
    if (node.op == Op::gather && carries[node.inputs[1]]) {
      const int64_t extent = graph.type(node.inputs[0]).shape[node.attributes.integer("axis")];
      rows = std::min(rows.value_or(extent), extent);
    } else if (!node.inputs.empty() && node.inputs[0] != kAbsent && carries[node.inputs[0]] &&
               (node.op == Op::cast || node.op == Op::copy ||
                kind_of(node.op) == OpKind::movement)) {
      carries[node.outputs[0]] = true;
    }
  }
  return rows;
}

}  // namespace

Sample seeded_inputs(const Graph& graph, uint32_t seed, double deviation) {
  // The standard fixes this engine's numbers, but not those of its distributions.
  std::mt19937 engine(seed);
  const auto uniform = [&] { return (static_cast<double>(engine()) + 0.5) * 0x1p-32; };
  Sample sample;
  for (const ValueId input : graph.inputs) {
    const TensorType& type = graph.type(input);
    const std::optional<int64_t> rows = rows_indexed_by(graph, input);
    const bool is_mask = lower_case(graph.values[input].name).find("mask") != std::string::npos;
    const bool is_byte = type.dtype == DataType::uint8 || type.dtype == DataType::int8;
    const int64_t width = type.shape.empty() ? 1 : type.shape.back();
    const int64_t used = std::max<int64_t>(1, seed % 2 == 0 ? width / 2 : width * 3 / 4);
    const auto next = [&](bool padding) -> double {
      if (rows) return padding ? 0 : std::floor(uniform() * static_cast<double>(*rows));
      if (is_mask || !(is_float(type.dtype) || is_byte)) return padding ? 0 : 1;
      if (is_byte) return std::floor(uniform() * 256) - (type.dtype == DataType::int8 ? 128 : 0);
      const double radius = std::sqrt(-2 * std::log(uniform()));
      return deviation * radius * std::cos(2 * std::numbers::pi * uniform());
    };
    const Tensor reals = Tensor::allocate({DataType::fp64, type.shape});
    for (int64_t index = 0; index < reals.elements(); ++index)
      reals.as<double>()[index] = next(index % width >= used);
    sample.push_back(converted(reals, type.dtype));
    sample.back().quant = type.quant;
  }
  return sample;
}

}  // namespace npusim::optimize
