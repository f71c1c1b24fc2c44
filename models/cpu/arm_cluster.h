#pragma once

#include "models/engine/pipelined_engine.h"
#include "soc_configs/loader/soc_config.h"

namespace npusim {

// The Arm cores, which share each operator that no accelerator takes.
//
//   Commands   One at a time: the runtime's dispatch, then the kernel (cpu_cycles).
//   Traffic    Each operand crosses to or from DDR once, while the kernel runs. What the kernel
//              skips is not read (picks.h), and packed weights are read packed.
//   Cache      Keeps `cache_size` of the intermediate tensors that an operator reads and writes.
//   Handover   Takes `handover_time` and moves nothing.
class ArmCluster : public PipelinedEngine {
 public:
  ArmCluster(const sc_core::sc_module_name& name, CpuConfig config, const Calling& calling,
             const EngineWiring& wiring)
      : PipelinedEngine(name, wiring, {.streams = true}),
        config_(std::move(config)),
        calling_(calling) {}

  void exploit_zeros(const WeightsConfig& /*weights*/) override {}  // Its kernels are dense.

 private:
  std::optional<Fault> plan_steps(std::vector<Stage> stages, const AddressResolver& resolve,
                                  EngineJob& job) const override;
  void keep_in_cache(PipelineStep& step) const;

  CpuConfig config_;
  Calling calling_;
  NamedCounter macs_{"useful_macs", "MACs"}, handovers_{"handovers", "calls"};
  NamedCounter cached_{"cached_bytes", "bytes"};
};

}  // namespace npusim
