//   MDLAs   EDMA or EDPA
//      \______|
//     interconnect --- L1

#include "models/genio/engines/wiring.h"

#include "models/genio/engines/edpa.h"
#include "models/genio/engines/mdla.h"

namespace npusim {

void add_genio_engines(Soc& soc) {
  const SocConfig& config = soc.config();
  const MdlaConfig& mdla = mdla_of(config);
  soc.add_sram({Space::l1}, config.l1.value());
  const DmaConfig& mover = mover_of(config);
  if (const Queue queue{mover_engine(config)}; queue.engine == Engine::edma) {
    soc.add_dma(queue, mover);
  } else {
    const double port_rate = static_cast<double>(mover.width) * mover.clock;
    const size_t fifo_pieces = 2 * config.interconnect.max_outstanding;  // As an EDMA's.
    soc.attach_to_bus(soc.add_engine<Edpa>(
                          queue, mover, soc.bus_wiring(queue, port_rate, mover.clock), fifo_pieces),
                      port_rate);
  }
  const double rate = static_cast<double>(mdla.port_width) * mdla.clock;
  for (int32_t core = 0; core < mdla.cores; ++core) {
    const Queue queue{Engine::mdla, core};
    soc.attach_to_bus(soc.add_engine<Mdla>(queue, mdla, soc.bus_wiring(queue, rate, mdla.clock)),
                      rate);
  }
  exploit_zeros_in(soc, config.weights);
}

}  // namespace npusim
