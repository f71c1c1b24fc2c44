#include "models/engine/unit_counters.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace npusim {
namespace {

constexpr size_t kParcels = 32;    // Enough that filling the queues is a small part of a step.
constexpr size_t kQueueDepth = 2;  // Parcels; assumed, as the least that lets two units overlap.
constexpr size_t kMostUnits = 8;

struct UnitState {
  UnitWork* work = nullptr;
  double free_at = 0;                         // When it handed on its last parcel.
  std::array<double, kQueueDepth> took_at{};  // When it took the last ones from its queue.
};

template <typename Count>
void count_cycles(const UnitWork& work, Count count) {
  if (work.unit == nullptr || work.busy <= 0) return;
  count(work.unit->busy, std::llround(std::ceil(work.busy)));
  if (const int64_t stalled = std::llround(work.stalled); stalled > 0) {
    count(work.unit->stalled, stalled);
    count(work.unit->by_queue, stalled);
  }
  if (const int64_t starved = std::llround(work.starved); starved > 0)
    count(work.unit->starved, starved);
}

}  // namespace

void PortCounters::count_transfers(double took, double own) const {
  const int64_t waited = std::llround(std::max(took - own, 0.0));
  stalled.add(waited);
  by_memory.add(waited);
}

void UnitWork::count(PipelineStep& step) const {
  count_cycles(*this,
               [&](const NamedCounter& counter, int64_t cycles) { step.count(counter, cycles); });
}

void UnitWork::add() const {
  count_cycles(*this, [](const NamedCounter& counter, int64_t cycles) { counter.add(cycles); });
}

void flow_through(std::span<UnitWork> units) {
  std::array<UnitState, kMostUnits> states;
  size_t count = 0;
  for (UnitWork& work : units) {
    if (work.busy > 0) states.at(count++).work = &work;
  }
  for (size_t parcel = 0; parcel < kParcels && count > 1; ++parcel) {
    const size_t place = parcel % kQueueDepth;
    double arrives = 0;
    for (size_t index = 0; index < count; ++index) {
      UnitState& unit = states[index];
      const double start = unit.took_at[place] = std::max(arrives, unit.free_at);
      if (parcel > 0) unit.work->starved += start - unit.free_at;
      const double done = start + unit.work->busy / kParcels;
      // The next queue has room once the parcel that last had this place in it has been taken.
      arrives = unit.free_at =
          index + 1 < count ? std::max(done, states[index + 1].took_at[place]) : done;
      unit.work->stalled += arrives - done;
    }
  }
}

}  // namespace npusim
