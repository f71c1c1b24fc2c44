#pragma once

// For an engine that works out of an SRAM. A DMA brings in each tile's inputs during the tile
// before, and takes its result away during the tile after.

#include <functional>

#include "host/compiler/schedule/schedule.h"

namespace npusim {

struct Staging {
  Queue computer, mover;
  Region sram;
  int64_t capacity = 0;  // Bytes.
  DmaConfig dma;
  // These guide the choice of tiles.
  std::function<double(const Stage& tile)> compute_seconds;
  int64_t channel_step = 1;
  bool fewest_cycles = false;  // As in TileTarget.
};

// Emits the commands for part of a task, or returns false if no tile fits.
bool schedule_staged(Scheduling& context, const Task& task, const Box& box, const Staging& staging);

// Has the DMA gather the rows of a large table straight from where it lies. False for any other
// task.
bool gather_on_dma(Scheduling& context, const Task& task, const Box& box, const Staging& staging);

}  // namespace npusim
