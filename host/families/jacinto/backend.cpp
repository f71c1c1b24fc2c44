// A C7x works out of its L2, which its DRU fills and empties.

#include "host/compiler/schedule/memory_plan.h"
#include "host/compiler/schedule/staging.h"
#include "host/families/jacinto/box_bands.h"
#include "host/families/jacinto/compiler.h"
#include "models/jacinto/c7x_cycles.h"

namespace npusim {
namespace {

bool needs_mma(const Task& task) {
  return task.engine == Engine::c7x && runs_on_mma(task.stages[0]);
}

// The vector kernels are small enough to stay in the instruction cache.
void add_kernel_image(Program& program, const SocConfig& target) {
  const int64_t bytes = std::min(c7x_of(target).configure_bytes, target.l2.value().size);
  if (bytes == 0 || std::ranges::none_of(program.tasks, needs_mma)) return;
  program.kernel_image = program.append_to({Space::constants}, View({DataType::uint8, {bytes}}));
  if (program.stream.has_values)
    program.stream.constants.resize(program.region_size({Space::constants}));
}

// Only where the accelerator gives the heads is there anything for it to decode.
void add_detection_layer(Program& program, bool joint_heads) {
  std::vector<Layer>& layers = program.stream.layers;
  if (layers.empty() || layers.back().subgraph < 0) return;
  int64_t scores = 0;
  for (const Port& head : program.stream.outputs) scores += head.type.elements();
  Stage stage{{Op::select_boxes, Attributes().set_int("scores", scores)}};
  if (joint_heads) stage.attributes.set_int("joint_heads", 1);
  program.tasks.push_back({Engine::c7x, static_cast<int32_t>(layers.size()), {stage}});
  layers.push_back({.name = "detection layer",
                    .op = "detection",
                    .engine = Engine::c7x,
                    .subgraph = layers.back().subgraph});
  program.layer_origins.emplace_back();
}

class C7xBackend : public Backend {
  MemoryUse memory(const SocConfig& target) const override {
    return {.interleaved = false,
            .page = target.ddr.page_size,
            .keeps = Space::l3,
            .sram = target.l3.value(),
            .divides_buffers = true,
            .sums_on_chip = true,
            // L2 holds two planes of 16-bit values, which take turns.
            .largest_plane = target.l2.value().size / 4,
            // TIDL's data-convert layers stand at every edge.
            .copies_at_edges = true};
  }

  Engine engine(const SocConfig& /*target*/, bool /*bridge*/) const override { return Engine::c7x; }

  bool schedule(Scheduling& context, const Task& task, const Box& box,
                int32_t core) const override {
    const C7xConfig& c7x = c7x_of(context.target);
    const MmaConfig& mma = mma_of(context.target);
    const auto seconds = [&](const Stage& tile) {
      const int64_t array = runs_on_mma(tile)
                                ? std::max(mma_cycles(tile, mma), feed_of(tile, c7x, mma).slowest())
                                : 0;
      return static_cast<double>(c7x_cycles(tile, c7x).total() + array) / c7x.clock;
    };
    const Staging staging{.computer = {Engine::c7x, core},
                          .mover = {Engine::dru, core},
                          .sram = {Space::l2, core},
                          .capacity = context.target.l2.value().size,
                          .dma = dru_of(context.target),
                          .compute_seconds = seconds,
                          .channel_step = mma.width};
    if (task.stages[0].op == Op::find_boxes) return schedule_box_bands(context, task, staging);
    return gather_on_dma(context, task, box, staging) ||
           schedule_staged(context, task, box, staging);
  }

  // A C7x sets up its DRU too, so neither overlaps the other's work on another layer.
  void configure(Scheduling& context, Queue queue, const Task& task) const override {
    const Queue dru{Engine::dru, queue.core};
    Emitter& emitter = context.emitter;
    Stage setup{{Op::configure}};
    if (const Operand& image = context.program.kernel_image; image.present() && needs_mma(task)) {
      const Operand& near =
          setup.inputs.emplace_back(View(image.type()), Region{Space::l2, queue.core});
      int64_t& size = context.program.region_size(near.region);
      size = std::max(size, near.bytes());
      emitter.order_after(dru, queue);
      emitter.emit(dru, {move_stage(placed(context.program, image), near)}, task.layer);
    }
    emitter.order_after(queue, dru);
    emitter.emit(queue, {std::move(setup)}, task.layer);
    emitter.order_after(dru, queue);
  }

  void complete(Program& program, const SocConfig& target,
                const CompileOptions& options) const override {
    add_kernel_image(program, target);
    if (options.selects_boxes) add_detection_layer(program, options.joint_heads);
  }

  // TIDL tries the batch, then the channels, then the height.
  ChannelSharing sharing(const SocConfig& target, const Chain& /*product*/) const override {
    return {.step = mma_of(target).width};
  }
};

}  // namespace

const Backend& jacinto_backend() {
  static const C7xBackend kBackend;
  return kBackend;
}

}  // namespace npusim
