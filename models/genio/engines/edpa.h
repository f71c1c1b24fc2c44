#pragma once

#include "models/dma/dma.h"

namespace npusim {

// The EDPA: a DMA that also takes transposes and changes of type as operators of a network.
// MediaTek publishes only that much, so its structure is assumed.
//
//   read - convert - transposer - write
//
//   Convert     It changes only types, `convert_lanes` elements in a cycle.
//   Transposer  A square buffer, each of whose rows is one port wide, fills by rows and empties by
//               columns while its twin does the reverse. A ragged square takes as long as a full
//               one.
class Edpa : public Dma {
 public:
  using Dma::Dma;

 private:
  void time_piece(PipelineStep& piece) const override;

  UnitCounters transposer_{"transposer"};
  NamedCounter squares_{"transposer.squares", "squares"};
};

}  // namespace npusim
