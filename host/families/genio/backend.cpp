// An MDLA loads its own operands, so a tile is one command. It must fit half of the convolution
// buffer, which lets the next one load meanwhile.

#include <algorithm>

#include "host/compiler/schedule/memory_plan.h"
#include "host/compiler/schedule/tile_search.h"
#include "host/compiler/schedule/transfer_estimate.h"
#include "host/families/genio/chains.h"
#include "host/families/genio/compiler.h"
#include "host/families/genio/grouping.h"
#include "models/genio/mdla_cycles.h"

namespace npusim {
namespace {

bool emit_mdla_tiles(Scheduling& context, const Task& task, const Box& box, int32_t core) {
  Program& program = context.program;
  const MdlaConfig& mdla = mdla_of(context.target);
  const TileTarget target{
      .capacity = mdla.buffer_half(),
      .footprint = [&](const Chain& tile, const auto&) { return mdla_buffer_bytes(tile, mdla); },
      .compute_time =
          [&](const Chain& tile) {
            return static_cast<double>(mdla_cycles(tile, mdla).total()) / mdla.clock;
          },
      .transfer_time =
          [&](const Operand& operand) {
            // With only two tiles in hand, part of each load's latency shows.
            return transfer_seconds(operand, program, context.target) +
                   context.target.ddr_round_trip() / 2;
          },
      .channel_step = mdla.output_channel_step,
      .depthwise_step = mdla.output_channel_step,
      .height_step = mdla.height_step,
      .context = &context};
  auto tiles = choose_tiles(task.stages, box, target, [&](const std::vector<Chain>& all) {
    return std::ranges::all_of(
        all, [&](const Chain& tile) { return mdla_buffer_bytes(tile, mdla) <= target.capacity; });
  });
  if (!tiles) return false;

  Operand sums;  // Partial sums wait in DDR.
  for (Chain& tile : *tiles) {
    for_each_memory_operand(tile, [&](Operand& operand, bool) {
      if (operand.region == kPartialSums) {
        if (operand.span() > sums.span()) sums = program.append_to({Space::scratch}, operand);
        operand.region = sums.region;
      }
      operand = placed(program, operand);
    });
    context.emitter.emit({Engine::mdla, core}, std::move(tile), task.layer);
  }
  return true;
}

class MdlaBackend : public Backend {
  MemoryUse memory(const SocConfig& target) const override {
    const MdlaConfig& mdla = mdla_of(target);
    return {.pitch = mdla.pitch,
            .channel_step = mdla.input_channel_step,
            .keeps = Space::l1,
            .sram = target.l1.value(),
            // To read less than a pitch of each pixel would waste the bus.
            .largest_plane = mdla.buffer_half() / mdla.pitch,
            // DenseNet's times show that MediaTek's compiler copies them.
            .copies_concatenations = true};
  }

  Engine engine(const SocConfig& target, bool bridge) const override {
    return bridge ? mover_engine(target) : Engine::mdla;
  }

  // An application that asks for the MDLA's own layouts may have no EDPA to load the stream on.
  std::optional<Engine> mover_for(const SocConfig& target, const Node& node,
                                  const CompileOptions& options) const override {
    const bool shuns_bridges =
        !options.allows_bridges || options.native_inputs || options.native_outputs;
    if (mover_engine(target) != Engine::edpa || shuns_bridges ||
        (node.op != Op::transpose && node.op != Op::convert))
      return std::nullopt;
    return Engine::edpa;
  }

  bool schedule(Scheduling& context, const Task& task, const Box& box,
                int32_t core) const override {
    return emit_mdla_tiles(context, task, box, core);
  }

  size_t fused_nodes(const Plan& plan, const Uses& uses, size_t first,
                     const CompileOptions& options) const override {
    return options.optimization >= 1 ? chain_length(plan, uses, first) : 1;
  }

  void complete(Program& program, const SocConfig& target,
                const CompileOptions& options) const override {
    if (options.optimization >= 2) group_into_bands(program, target);
  }

  // Every core loads the whole of whichever operand is not divided.
  ChannelSharing sharing(const SocConfig& target, const Chain& product) const override {
    const int64_t step = mdla_of(target).output_channel_step;
    return {step, step, product[0].inputs[kData].bytes() > product[0].inputs[kWeights].bytes()};
  }
};

}  // namespace

const Backend& genio_backend() {
  static const MdlaBackend kBackend;
  return kBackend;
}

}  // namespace npusim
