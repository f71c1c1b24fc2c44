#include <algorithm>
#include <cmath>

#include "models/cost/cycles.h"
#include "models/cost/work.h"
#include "support/arithmetic.h"

namespace npusim {
namespace {

int64_t contiguous_rows(const View& view) {
  const Dims order = view.memory_order();
  int64_t run = size_of(view.dtype);
  for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
    if (view.strides[*axis] == run) run *= view.shape[*axis];
  }
  return run == 0 ? 0 : view.bytes() / run;
}

}  // namespace

int64_t dma_port_cycles(const View& view, const DmaConfig& dma) {
  const double rows = static_cast<double>(contiguous_rows(view)) * dma.row_cycles;
  return std::max<int64_t>(ceil_div(view.bytes(), dma.width), std::llround(rows));
}

DmaUnits dma_units(const Stage& descriptor, const DmaConfig& dma) {
  if (descriptor.outputs.empty()) return {};
  const Operand& to = descriptor.outputs[0];
  DmaUnits units{.write = dma_port_cycles(to, dma)};
  if (descriptor.inputs.empty()) return units;
  if (is_gather(descriptor.op)) return {units.write, 0, units.write};
  for (const Operand& from : descriptor.inputs) units.read += dma_port_cycles(from, dma);
  if (descriptor.op != Op::copy || reorders(descriptor.inputs[0], to))
    units.convert = ceil_div(to.elements(), dma.convert_lanes);
  if (descriptor.op == Op::convert && dma.cast_lanes > 0) {
    const double casting = std::ceil(static_cast<double>(to.elements()) / dma.cast_lanes);
    units.convert = std::max<int64_t>(units.convert, std::llround(casting));
  }
  return units;
}

}  // namespace npusim
