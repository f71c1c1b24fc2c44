#pragma once

#include <deque>
#include <map>

#include "models/command_processor/registers.h"
#include "models/engine/pipelined_engine.h"

namespace npusim {

struct AttachedEngine {
  Queue queue;  // With its physical core.
  PipelinedEngine* engine = nullptr;
  BusyTimer busy;  // With commands taken and not finished.
  Picoseconds busy_time = 0;
};

// What the driver has written to a context's registers.
struct ContextSetup {
  uint64_t queue_base = 0, queue_length = 0, semaphores = 0, core_map = kIdentityCoreMap;
  uint64_t region_select = 0, region_base = 0, priority = 0;
  std::vector<RegionSize> regions;
  std::map<Region, uint64_t> bases;
};

// A context's records, decoded, checked and planned as their bytes arrive. It is kept from one
// doorbell to the next to save the host's time, for as long as the fetches bring the same bytes.
class DecodedQueue {
 public:
  struct Entry {
    EngineJob job;
    size_t engine = 0;
    uint64_t end = 0;  // Of its record, from the queue's base.
  };

  // Takes the bytes of the queue from `offset` on. A run feeds them in order, from 0.
  void feed(uint64_t offset, std::string_view bytes, size_t context, const ContextSetup& setup,
            const std::vector<AttachedEngine>& engines);

  size_t size() const { return entries_.size(); }
  Entry& operator[](size_t index) { return entries_[index]; }
  const Entry& operator[](size_t index) const { return entries_[index]; }

  // The fault of the record after the last entry, if it shows in the first `bytes` of the queue.
  const Fault* fault_within(uint64_t bytes) const {
    return fault_ && fault_seen_at_ <= bytes ? &*fault_ : nullptr;
  }

 private:
  void forget_from(uint64_t offset);
  std::optional<Fault> add(std::string_view record, size_t context, const ContextSetup& setup,
                           const std::vector<AttachedEngine>& engines);

  std::deque<Entry> entries_;                    // A deque keeps the jobs in place.
  std::map<size_t, const EngineJob*> last_job_;  // By engine.
  uint64_t decoded_bytes_ = 0;
  std::string records_;  // All that was fed.
  std::optional<Fault> fault_;
  uint64_t fault_seen_at_ = 0;
};

// One stream's run, from its doorbell.
struct ContextRun {
  struct EngineQueue {
    std::vector<EngineJob*> jobs;
    size_t taken = 0;
    EngineJob* head() const { return taken < jobs.size() ? jobs[taken] : nullptr; }
  };

  ContextStatus status = ContextStatus::idle;
  Picoseconds start = 0, end = 0;
  Picoseconds held_up = 0;  // By jitter, which the watchdog does not count.
  uint64_t bytes_fetched = 0;
  bool front_end_busy = false;  // Fetching or dispatching.
  size_t dispatched = 0, taken = 0, finished = 0, signals_in_flight = 0;
  std::vector<EngineQueue> queues;  // By engine.
  std::vector<uint32_t> semaphores;
  std::optional<Fault> fault;

  const SemaphoreValue* unmet_wait(const EngineJob& job) const {
    const auto wait = std::ranges::find_if(job.waits, [&](SemaphoreValue wanted) {
      return semaphores[wanted.semaphore] < wanted.value;
    });
    return wait == job.waits.end() ? nullptr : &*wait;
  }
  EngineJob* ready_job(size_t engine) const {
    if (status != ContextStatus::running || fault) return nullptr;
    EngineJob* job = queues[engine].head();
    return job != nullptr && unmet_wait(*job) == nullptr ? job : nullptr;
  }
};

struct SubmissionContext {
  ContextSetup setup;
  DecodedQueue decoded;
  ContextRun run;

  BurstPlan fetch_plan;
  PortTransfer fetch;
  std::string fetched;
};

}  // namespace npusim
