#include "host/tools/workload/workload_sharing.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

namespace npusim {
namespace {

int64_t users_of(int32_t core, const std::vector<WorkloadModel>& models) {
  return std::ranges::count_if(models, [&](const WorkloadModel& model) {
    return std::ranges::count(model.cores, core) > 0;
  });
}

void require_cores(const WorkloadModel& model, const SocConfig& soc) {
  const int32_t highest = model.cores.empty() ? -1 : std::ranges::max(model.cores);
  if (model.core_count <= soc.cores() && highest < soc.cores()) return;
  throw Rejection("too-many-cores",
                  fmt::format("{}: {} needs {}, but {} has {} core{}", model.place, model.name,
                              model.cores.empty() ? fmt::format("{} cores", model.core_count)
                                                  : fmt::format("core {}", highest),
                              soc.name, soc.cores(), soc.cores() == 1 ? "" : "s"),
                  "change its 'cores'; a list counts from 0");
}

}  // namespace

int32_t cores_needed(const Stream& stream) {
  int32_t count = 0;
  for (const EngineNeed& need : stream.engines) {
    if (need.engine != Engine::cpu) count = std::max(count, need.count);
  }
  for (const RegionSize& size : stream.memory) {
    if (is_sram(size.region.space)) count = std::max(count, size.region.index + 1);
  }
  return count;
}

void assign_cores(std::vector<WorkloadModel>& models, const SocConfig& soc) {
  if (std::ssize(models) > soc.command_processor.contexts) {
    throw Rejection("too-many-models",
                    fmt::format("the workload has {} models, but {} runs {} at once", models.size(),
                                soc.name, soc.command_processor.contexts),
                    "list fewer, or raise command_processor.contexts");
  }
  for (WorkloadModel& model : models) {
    require_cores(model, soc);
    if (!model.cores.empty()) continue;
    std::vector<int32_t> cores(soc.cores());
    std::iota(cores.begin(), cores.end(), 0);
    std::ranges::stable_sort(cores, {}, [&](int32_t core) { return users_of(core, models); });
    cores.resize(model.core_count);
    std::ranges::sort(cores);
    model.cores = cores;
  }
}

SocConfig with_sram_share(const SocConfig& soc, const WorkloadModel& model,
                          const std::vector<WorkloadModel>& models) {
  // All cores have the one L1, whereas each has its own L2 and L3.
  int64_t users = 0;
  if (soc.l1) {
    users = std::ranges::count_if(models, [](const auto& other) { return !other.cores.empty(); });
  } else {
    for (const int32_t core : model.cores) users = std::max(users, users_of(core, models));
  }
  SocConfig share = soc;
  for (std::optional<SramConfig>* sram : {&share.l1, &share.l2, &share.l3}) {
    if (*sram && users > 1) (*sram)->size = (*sram)->size / users / kSramAlignment * kSramAlignment;
  }
  return share;
}

}  // namespace npusim
