#pragma once

#include <span>

#include "models/engine/job.h"

namespace npusim {

// The counters of one unit of an engine. It is stalled while it has work and cannot go on, and
// starved while the units before it have given it none.
struct UnitCounters {
  explicit UnitCounters(const std::string& unit)
      : busy(unit + ".busy_cycles", "cycles"),
        stalled(unit + ".stalled_cycles", "cycles"),
        by_queue(unit + ".stalled_by.full_queue", "cycles"),
        starved(unit + ".starved_cycles", "cycles") {}

  NamedCounter busy, stalled, by_queue, starved;
};

// The counters of a unit that loads or stores, which memory can hold up too.
struct PortCounters : UnitCounters {
  explicit PortCounters(const std::string& unit)
      : UnitCounters(unit), by_memory(unit + ".stalled_by.memory", "cycles") {}

  // Its transfers took so many cycles, of which its own port needed the others.
  void count_transfers(double took, double own) const;

  NamedCounter by_memory;
};

// One unit's part in a step, in cycles.
struct UnitWork {
  const UnitCounters* unit = nullptr;  // Null for one that counts for itself.
  double busy = 0;
  double stalled = 0, starved = 0;  // As flow_through finds them.

  void count(PipelineStep& step) const;
  void add() const;  // The same at once, for a module that has no steps.
};

// Passes a step's work through these units in turn, in equal parcels and with a short queue before
// each unit. One that has no part in the step is passed by.
void flow_through(std::span<UnitWork> units);

}  // namespace npusim
