#include "models/genio/engines/edpa.h"

#include "models/cost/work.h"
#include "support/arithmetic.h"

namespace npusim {
namespace {

// The extent along which a view's elements lie closest together.
int64_t innermost_extent(const View& view) {
  const Dims order = view.memory_order();
  const auto axis =
      std::find_if(order.rbegin(), order.rend(), [&](int64_t one) { return view.shape[one] > 1; });
  return axis == order.rend() ? 1 : view.shape[*axis];
}

}  // namespace

void Edpa::time_piece(PipelineStep& piece) const {
  const Stage& stage = piece.stages[0];
  DmaUnits cycles = dma_units(stage, config());
  if (stage.inputs.empty() || !reorders(stage.inputs[0], stage.outputs[0]))
    return pass_piece(piece, cycles);
  if (stage.op == Op::copy) cycles.convert = 0;
  const Operand& to = stage.outputs[0];
  const int64_t side = std::max<int64_t>(config().width / size_of(to.dtype), 1);
  const int64_t columns = innermost_extent(stage.inputs[0]), rows = innermost_extent(to);
  const int64_t squares =
      ceil_div(to.elements(), rows * columns) * ceil_div(rows, side) * ceil_div(columns, side);
  piece.count(squares_, squares);
  pass_piece(piece, cycles, {&transposer_, static_cast<double>(squares * side)});
}

}  // namespace npusim
