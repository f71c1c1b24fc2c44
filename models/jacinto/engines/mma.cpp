#include "models/jacinto/engines/mma.h"

#include <cmath>

#include "models/jacinto/c7x_cycles.h"
#include "models/statistics/log.h"

namespace npusim {

Mma::Mma(const sc_core::sc_module_name& name, const MmaConfig& config, double clock)
    : sc_module(name), config_(config), clock_(clock) {
  socket.bind(*this);
}

tlm::tlm_sync_enum Mma::nb_transport_fw(MmaInstruction& instruction, tlm::tlm_phase& /*phase*/,
                                        sc_core::sc_time& delay) {
  if (instruction.kind == MmaInstruction::Kind::start) {
    const Stage& product = *instruction.stage;
    const MmaUnits units = mma_units(product, config_, instruction.unskipped);
    const int64_t cycles = std::llround(std::ceil(units.total));
    delay += to_sc_time(from_cycles(cycles, clock_));
    array_.busy.add(cycles);
    array_.issued.add(cycles * std::llround(peak_macs_per_cycle(product, config_)));
    array_.useful.add(
        std::llround(static_cast<double>(mac_count(product)) * instruction.unskipped));
    (units.column_mode ? column_mode_ : row_mode_).add(cycles);
    std::array<UnitWork, 3> flow{
        {{&load_, units.loading}, {&accumulate_, units.accumulating}, {&drain_, units.draining}}};
    flow_through(flow);
    for (const UnitWork& unit : flow) unit.add();
    log_event(*this, sc_core::SC_HIGH, "{} takes {} cycles", name_of(product.op), cycles);
  } else {
    instruction.flagged = evaluate_stages({instruction.stage, 1}, *instruction.operands);
  }
  return tlm::TLM_COMPLETED;
}

}  // namespace npusim
