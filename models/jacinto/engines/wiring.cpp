// Each core has:   DRU          C7x --- MMA
//                   |            |
//             interconnect ----- L2
//                   |
//                   L3

#include "models/jacinto/engines/wiring.h"

#include "models/jacinto/engines/c7x.h"

namespace npusim {

void add_jacinto_engines(Soc& soc) {
  const SocConfig& config = soc.config();
  const C7xConfig& c7x = c7x_of(config);
  for (int32_t core = 0; core < c7x.cores; ++core) {
    Sram& l2 = soc.add_sram({Space::l2, core}, config.l2.value());
    soc.add_sram({Space::l3, core}, config.l3.value());
    soc.add_dma({Engine::dru, core}, dru_of(config));

    const Queue queue{Engine::c7x, core};
    C7x& engine = soc.add_engine<C7x>(queue, c7x, mma_of(config),
                                      soc.sram_wiring(queue, config.l2.value(), c7x.clock),
                                      sram_base(Space::l2, core));
    Mma& mma = soc.add_module<Mma>(to_string(Queue{Engine::mma, core}), mma_of(config), c7x.clock);
    engine.reader.socket.bind(l2.socket);
    engine.writer.socket.bind(l2.socket);
    engine.mma.bind(mma.socket);
  }
  exploit_zeros_in(soc, config.weights);
}

}  // namespace npusim
