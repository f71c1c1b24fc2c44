#include "models/cpu/arm_cluster.h"

#include <cmath>

#include "models/cost/cycles.h"
#include "models/cost/work.h"

namespace npusim {
namespace {

int64_t share_of(int64_t bytes, double share) {
  return std::llround(static_cast<double>(bytes) * share);
}

// A matrix kernel copies a block in, multiplies, and writes back, in turns. One row just streams.
bool packs_operands(const Stage& stage) {
  return is_product(stage) && product_of(stage).height * product_of(stage).width > 1;
}

// Whether the step multiplies a tensor by its sigmoid, which the command before has computed.
bool ends_silu(const PipelineStep& step, const EngineJob* previous) {
  const Stage& mul = step.stages[0];
  if (mul.op != Op::mul || mul.rounding != Rounding::onnx || previous == nullptr ||
      previous->steps.empty() || previous->steps[0].stages.empty())
    return false;
  const Stage& gate = previous->steps[0].stages[0];
  return gate.op == Op::sigmoid &&
         std::ranges::is_permutation(mul.inputs, std::array{gate.inputs[0], gate.outputs[0]});
}

// The stream holds the weights' values, which the library's kernel unpacks in its registers.
void read_weights_packed(PipelineStep& step) {
  const Stage& stage = step.stages[0];
  const double bits = stage.attributes.real("packed_bits");
  if (stage.op != Op::fully_connected || !(bits > 0)) return;
  for (OperandMove& load : step.loads) {
    const double share = bits / static_cast<double>(8 * size_of(load.operand->dtype));
    if (load.operand == &stage.inputs[kWeights] && share < 1)
      load.crossing = share_of(load.plan.bytes(), share);
  }
}

}  // namespace

// A model's weights, inputs and outputs have left the cache before the next inference needs them.
void ArmCluster::keep_in_cache(PipelineStep& step) const {
  if (config_.cache_size == 0) return;
  std::vector<OperandMove*> kept;
  int64_t wanted = 0;
  for (std::vector<OperandMove>* moves : {&step.loads, &step.stores}) {
    for (OperandMove& move : *moves) {
      const bool is_table = step.picked && &move == step.loads.data();
      if (move.operand->region.space != Space::scratch || is_table) continue;
      kept.push_back(&move);
      wanted += move.plan.bytes();
    }
  }
  if (wanted == 0) return;
  const int64_t held = std::min(config_.cache_size, wanted);
  const double missed = 1 - static_cast<double>(held) / static_cast<double>(wanted);
  for (OperandMove* move : kept) move->crossing = share_of(move->plan.bytes(), missed);
  int64_t stored = 0;
  for (const OperandMove& store : step.stores)
    stored += store.crossing.value_or(store.plan.bytes());
  step.store_time = from_cycles(stored, wiring().store_rate);
  step.count(cached_, held);
}

std::optional<Fault> ArmCluster::plan_steps(std::vector<Stage> stages,
                                            const AddressResolver& resolve, EngineJob& job) const {
  const Cycles cycles = cpu_cycles(stages[0], config_, calling_);
  stages[0] = without_skipped_input(std::move(stages[0]));
  PipelineStep& step = job.steps.emplace_back(make_step(std::move(stages), resolve));
  load_only_picks(step);
  read_weights_packed(step);
  keep_in_cache(step);
  // onnxruntime does both in one pass, whose traffic the sigmoid has paid for.
  if (config_.cache_size > 0 && calling_.runtime != Runtime::tflite &&
      ends_silu(step, job.previous)) {
    for (OperandMove& load : step.loads) load.crossing = 0;
    for (OperandMove& store : step.stores) {
      if (store.operand->region.space == Space::scratch) store.crossing = 0;
    }
    step.store_time = 0;
  }
  if (config_.memory_rate > 0 && packs_operands(step.stages[0])) {
    step.single_buffered = true;
    step.store_time = 0;
  }
  step.count(macs_, mac_count(step.stages[0]));
  step.count(handovers_, step.stages[0].op == Op::handover ? 1 : 0);
  step.setup = from_cycles(cycles.overhead, config_.clock);
  step.compute = from_cycles(cycles.compute, config_.clock);
  return std::nullopt;
}

}  // namespace npusim
