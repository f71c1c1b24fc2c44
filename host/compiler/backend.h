#pragma once

// How a family lays out tensors and turns tasks into commands.

#include "host/compiler/passes/plan.h"
#include "host/compiler/schedule/schedule.h"

namespace npusim {

struct MemoryUse {
  // A feature map has each pixel's channels together, or else a plane for each channel.
  bool interleaved = true;
  int64_t pitch = 1;         // Bytes. An interleaved pixel rounds up to it,
  int64_t channel_step = 1;  // or to this many channels if it has no more.
  int64_t page = 0;          // Of DRAM. If given, a large plane is padded to an odd number of them.

  // The SRAM in which results wait for the next layer while there is room. With none, all go to
  // DDR.
  std::optional<Space> keeps;
  SramConfig sram;  // That one, or else any that the engine works from.
  // Each core keeps a share of a buffer. Either way, one that does not fit goes to DDR whole.
  bool divides_buffers = false;
  bool sums_on_chip = false;  // Of a product that is split over its input channels.
  int64_t largest_plane = 0;  // Elements. A reduction over more takes two steps.

  // If so, these are layers that copy even where their data could stay in place.
  bool copies_concatenations = false, copies_at_edges = false;
};

// How cores share a product's output channels.
struct ChannelSharing {
  int64_t step = 1;
  int64_t groups = 1;        // The step of a grouped product, in whole groups.
  bool last_resort = false;  // If not, only the outermost axis is tried sooner.
};

class Backend {
 public:
  virtual ~Backend() = default;

  virtual MemoryUse memory(const SocConfig& target) const = 0;
  // Which engine takes an offloaded node, or a bridge between it and a plain tensor.
  virtual Engine engine(const SocConfig& target, bool bridge) const = 0;
  // Emits the commands for part of a task, or returns false if no tile fits.
  virtual bool schedule(Scheduling& context, const Task& task, const Box& box,
                        int32_t core) const = 0;

  // A DMA that takes this node, a transpose or a conversion, in the usual engine's stead.
  virtual std::optional<Engine> mover_for(const SocConfig& /*target*/, const Node& /*node*/,
                                          const CompileOptions& /*options*/) const {
    return std::nullopt;
  }
  // Emits what sets up a core for a task's layer.
  virtual void configure(Scheduling& context, Queue queue, const Task& task) const {
    context.emitter.emit(queue, {Stage{{Op::configure}}}, task.layer);
  }
  // How many nodes, from `first` on, one command computes.
  virtual size_t fused_nodes(const Plan& /*plan*/, const Uses& /*uses*/, size_t /*first*/,
                             const CompileOptions& /*options*/) const {
    return 1;
  }
  // May add tasks and constants, and fill in program.groups, before memory is planned.
  virtual void complete(Program& /*program*/, const SocConfig& /*target*/,
                        const CompileOptions& /*options*/) const {}
  virtual ChannelSharing sharing(const SocConfig& /*target*/, const Chain& /*product*/) const {
    return {};
  }
};

}  // namespace npusim
