#include "models/jacinto/engines/c7x.h"

#include "models/jacinto/c7x_cycles.h"

namespace npusim {
namespace {

bool needs_mma(const PipelineStep& step) {
  return !step.stages.empty() && runs_on_mma(step.stages[0]);
}

}  // namespace

std::optional<Fault> C7x::plan_steps(std::vector<Stage> stages, const AddressResolver& resolve,
                                     EngineJob& job) const {
  const Cycles cycles = c7x_cycles(stages[0], config_);
  PipelineStep& step = job.steps.emplace_back(make_step(
      std::move(stages), [&](const Operand& operand) { return resolve(operand) - l2_base_; }));
  step.setup = from_cycles(cycles.overhead, config_.clock);
  step.compute = from_cycles(cycles.compute, config_.clock);
  if (step.stages[0].op == Op::configure) {
    step.count(layers_, 1);
    step.count(layer_setup_, cycles.overhead);
  }
  C7xUnits units = c7x_units(step.stages[0], config_);
  if (needs_mma(step)) {
    const MmaFeed feed = feed_of(step.stages[0], config_, array_);
    units.first_stream = static_cast<double>(feed.features);
    units.second_stream = static_cast<double>(feed.weights);
  }
  first_stream_.count(step, units.first_stream, cycles.compute);
  second_stream_.count(step, units.second_stream, cycles.compute);
  vector_.count(step, units.vector, cycles.compute);
  tables_.count(step, units.tables, cycles.compute);
  return std::nullopt;
}

Picoseconds C7x::instruct_mma(MmaInstruction& instruction) {
  tlm::tlm_phase phase = tlm::BEGIN_REQ;
  sc_core::sc_time delay;
  mma->nb_transport_fw(instruction, phase, delay);
  return to_picoseconds(delay);
}

Picoseconds C7x::start_datapath(const PipelineStep& step) {
  if (!needs_mma(step)) return step.compute;
  MmaInstruction start{MmaInstruction::Kind::start, step.stages.data()};
  if (!step.unskipped.empty()) start.unskipped = step.unskipped[0];
  const int64_t fed = feed_of(step.stages[0], config_, array_).slowest();
  const Picoseconds busy = std::max(
      instruct_mma(start),
      from_cycles(std::llround(static_cast<double>(fed) * start.unskipped), config_.clock));
  awaiting_mma_.add(busy);
  return step.compute + busy;
}

void C7x::compute(const PipelineStep& step, const OperandBinder& bind) {
  if (!needs_mma(step)) return PipelinedEngine::compute(step, bind);
  MmaInstruction drain{MmaInstruction::Kind::drain, step.stages.data(), &bind};
  instruct_mma(drain);
  flag(drain.flagged);
}

}  // namespace npusim
