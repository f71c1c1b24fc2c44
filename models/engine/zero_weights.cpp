// Weight compression and zero skipping. Both must know a block's zeros before it arrives, as real
// hardware does from a table that the compiler wrote. Here the engine looks with a debug read,
// which takes no time. Memory holds the plain weights, so one stream runs with or without the
// options.

#include <cmath>
#include <numeric>

#include "models/cost/zeros.h"
#include "models/engine/pipelined_engine.h"

namespace npusim {
namespace {

int64_t elements_moved(const OperandMove& move) {
  return move.plan.bytes() / size_of(move.operand->dtype);
}

int64_t all_macs(const Arithmetic& arithmetic) {
  return std::reduce(arithmetic.macs.begin(), arithmetic.macs.end());
}

}  // namespace

void exploit_zeros_in(const sc_core::sc_module& soc, const std::optional<WeightsConfig>& weights) {
  if (!weights) return;
  for (sc_core::sc_object* child : soc.get_child_objects()) {
    if (auto* engine = dynamic_cast<PipelinedEngine*>(child)) engine->exploit_zeros(*weights);
  }
}

// With values, it leaves the operand in the load's buffer.
int64_t PipelinedEngine::zeros_in(Slot& entry, size_t load) {
  const OperandMove& move = entry.step->loads[load];
  if (!wiring_.with_data) {
    assumed_bytes_.add(move.plan.bytes());
    return std::llround(weights_.sparsity * static_cast<double>(elements_moved(move)));
  }
  std::vector<std::byte>& buffer = entry.loads[load].bytes;
  buffer.resize(std::max<size_t>(buffer.size(), move.plan.bytes()));
  debug_transfer(entry, move, {.address = move.address + entry.load_shift, .data = buffer.data()});
  return count_zeros(*move.operand, std::span(buffer).first(move.plan.bytes()));
}

// A block that would not shrink crosses as it is.
void PipelinedEngine::compress_load(Slot& entry, size_t load) {
  const OperandMove& move = entry.step->loads[load];
  if (!is_compressible(*move.operand)) return;
  const int64_t bytes =
      compressed_bytes(elements_moved(move), zeros_in(entry, load), move.operand->dtype);
  if (bytes >= move.plan.bytes()) return;
  shorten(entry.loads[load], bytes);
  saved_bytes_.add(move.plan.bytes() - bytes);
  count_arithmetic(*entry.job, {.element_bytes = move.plan.bytes()});  // The decoder's work.
}

void PipelinedEngine::skip_zeros(Slot& entry) {
  PipelineStep& step = *entry.step;
  step.unskipped.clear();
  for (size_t index = 0; index < step.stages.size(); ++index) {
    const Stage& stage = step.stages[index];
    if (!has_weights(stage.op)) continue;
    const auto load = std::ranges::find(step.loads, &stage.inputs[kWeights], &OperandMove::operand);
    if (load == step.loads.end()) continue;
    const double zeros = static_cast<double>(zeros_in(entry, load - step.loads.begin())) /
                         static_cast<double>(elements_moved(*load));
    step.unskipped.resize(step.stages.size(), 1);
    step.unskipped[index] = 1 - std::min(zeros, weights_.skip_limit);
  }
  if (step.unskipped.empty()) return;
  step.arithmetic = arithmetic_of(step.stages, step.unskipped);
  skipped_macs_.add(all_macs(arithmetic_of(step.stages)) - all_macs(step.arithmetic));
  retime(step);
}

}  // namespace npusim
