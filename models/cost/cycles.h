#pragma once

// How long an engine computes, given operands that arrive in time. The engines and the compiler's
// tile search both ask here. Each family has its own beside these. All counts are in the engine's
// own clock.

#include <algorithm>
#include <span>

#include "firmware/command.h"
#include "soc_configs/loader/soc_config.h"

namespace npusim {

struct Cycles {
  int64_t overhead = 0;  // Set-up, during which nothing is computed.
  int64_t compute = 0;
  int64_t total() const { return overhead + compute; }
};

int64_t mac_count(const Stage& stage);

// What the multipliers could do at best with the number type of this product.
double peak_macs_per_cycle(const Stage& stage, const CpuConfig& cpu);  // On each core.

// The cycles that a descriptor asks of each of a DMA's units, which overlap.
struct DmaUnits {
  int64_t read = 0, convert = 0, write = 0;
  int64_t slowest() const { return std::max({read, convert, write}); }
};
DmaUnits dma_units(const Stage& descriptor, const DmaConfig& dma);
int64_t dma_port_cycles(const View& view, const DmaConfig& dma);  // To read it, or to write it.

Cycles cpu_cycles(const Stage& stage, const CpuConfig& cpu, const Calling& calling);

}  // namespace npusim
