#pragma once

// How long a C7x and its MMA compute, both in the C7x's clock.

#include "models/cost/cycles.h"
#include "models/jacinto/config.h"

namespace npusim {

// The cycles that a kernel asks of each unit. The streaming engines run ahead of the other two,
// which take turns.
struct C7xUnits {
  double first_stream = 0, second_stream = 0, vector = 0, tables = 0;
};
C7xUnits c7x_units(const Stage& stage, const C7xConfig& c7x);

// The same for the MMA, whose three overlap within `total`.
struct MmaUnits {
  double loading = 0, accumulating = 0, draining = 0, total = 0;
  bool column_mode = false;
};
// `unskipped` is the share of the MACs that is left where zeros are skipped.
MmaUnits mma_units(const Stage& stage, const MmaConfig& mma, double unskipped = 1);

// The cycles in which the streaming engines bring a product's operands to the MMA, which cannot
// finish sooner.
struct MmaFeed {
  int64_t features = 0, weights = 0;
  int64_t slowest() const { return std::max(features, weights); }
};
MmaFeed feed_of(const Stage& stage, const C7xConfig& c7x, const MmaConfig& mma);

// Whether the C7x hands this stage to its MMA. If so, c7x_cycles gives only what comes before.
bool runs_on_mma(const Stage& stage);
Cycles c7x_cycles(const Stage& stage, const C7xConfig& c7x);
int64_t mma_cycles(const Stage& stage, const MmaConfig& mma);
double peak_macs_per_cycle(const Stage& stage, const MmaConfig& mma);

}  // namespace npusim
