#pragma once

// How the models of a workload divide an SoC's cores and SRAM.

#include "host/tools/workload/workload_file.h"

namespace npusim {

int32_t cores_needed(const Stream& stream);

// Gives each model that names no cores its `core_count` of the least used. Throws Rejection if the
// SoC has too few cores or contexts.
void assign_cores(std::vector<WorkloadModel>& models, const SocConfig& soc);

// The SoC as `model` sees it when each SRAM is divided equally among the models that use it.
SocConfig with_sram_share(const SocConfig& soc, const WorkloadModel& model,
                          const std::vector<WorkloadModel>& models);

}  // namespace npusim
