#pragma once

#include "soc_configs/loader/soc_config.h"

namespace npusim {

struct MdlaConfig {
  Version version;
  int64_t cores = 0;
  double clock = 0;
  std::vector<double> slower_clocks;
  int64_t int8_macs = 0, int16_macs = 0, fp16_macs = 0;  // Per cycle.
  int64_t depthwise_macs = 0;
  double sequence_rows = 1, step_cycles = 0;
  double utilization = 1, pointwise_utilization = 1;
  int64_t output_channel_step = 0, input_channel_step = 0, width_step = 0, height_step = 0;
  int64_t buffer_banks = 0, bank_size = 0;
  int64_t port_width = 0;
  int64_t pitch = 0;
  double elementwise_lanes = 0, table_lanes = 0;
  int64_t command_cycles = 0, configure_cycles = 0;
  // With 0 these units set no limit of their own.
  double result_lanes = 0, transpose_lanes = 0, normalize_lanes = 0, convert_lanes = 0,
         unpack_lanes = 0;
  double slowest_bus_clock = 0;  // 0 if a boost leaves the interconnect alone.

  // One half of the convolution buffer fills while the other feeds the array.
  int64_t buffer_half() const { return buffer_banks / 2 * bank_size; }
};

// A Genio has MDLA cores that share one L1 and one mover: an EDMA or an EDPA.
inline bool is_genio(const SocConfig& soc) { return soc.sections.contains("mdla"); }
inline Engine mover_engine(const SocConfig& soc) {
  return soc.sections.contains("edpa") ? Engine::edpa : Engine::edma;
}
// These take a SocConfig, and give a section that is as constant as it is.
auto& mdla_of(auto& soc) { return soc.template section<MdlaConfig>("mdla"); }
auto& mover_of(auto& soc) {
  return soc.template section<DmaConfig>(std::string(name_of(mover_engine(soc))));
}

}  // namespace npusim
