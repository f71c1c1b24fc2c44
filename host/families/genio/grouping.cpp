#include "host/families/genio/grouping.h"

#include <algorithm>

#include "host/compiler/schedule/bands.h"
#include "host/compiler/schedule/transfer_estimate.h"
#include "models/genio/mdla_cycles.h"
#include "support/arithmetic.h"

namespace npusim {
namespace {

constexpr size_t kMaxTasks = 4;  // Shared rows grow with each, and so does the search.

bool slides_over_rows(const Task& task) {
  if (task.engine != Engine::mdla) return false;  // A handover to Arm has no result at all.
  const Stage& head = task.stages[0];
  const Operand& result = result_of(task.stages);
  if (result.rank() != 4 || result.shape[0] != 1) return false;
  if (kind_of(head.op) == OpKind::elementwise) {
    return !head.inputs.empty() && head.op != Op::copy && head.inputs[0].shape == result.shape &&
           std::ranges::is_sorted(result.memory_order());
  }
  const bool windowed = head.op == Op::conv || kind_of(head.op) == OpKind::pool;
  // Otherwise a band could lie wholly in the padding, and ask for no rows at all.
  const auto always_reads = [&] {
    const int64_t kernel = head.op == Op::conv ? head.inputs[kWeights].shape[kRowAxis]
                                               : head.attributes.integer("kernel");
    const Dims pads = head.ints("pads");
    return std::max(pads[0], pads[2]) <= (kernel - 1) * head.integer("dilations");
  };
  return windowed && always_reads();
}

class Grouper {
 public:
  Grouper(Program& program, const SocConfig& target)
      : program_(program), target_(target), uses_(program.buffers.size()) {
    for (const Task& task : program.tasks) {
      for_each_memory_operand(task.stages,
                              [&](const Operand& operand, bool) { ++uses_[operand.region.index]; });
    }
  }

  // The best grouping of the first n tasks follows from those of fewer.
  void run() {
    const size_t count = program_.tasks.size();
    std::vector<double> gain(count + 1);
    std::vector<BandGroup> ending(count);
    for (size_t last = 0; last < count; ++last) {
      gain[last + 1] = gain[last];
      ending[last] = {last, last};
      double apart = 0;
      for (size_t first = last; first > 0 && last - first + 1 < kMaxTasks && feeds(first - 1);) {
        if (first == last) apart = seconds_alone(last);
        apart += seconds_alone(--first);
        const auto group = fit(first, last);
        if (!group) break;
        if (const double total = gain[first] + apart - seconds(*group); total > gain[last + 1]) {
          gain[last + 1] = total;
          ending[last] = *group;
        }
      }
    }
    for (size_t end = count; end > 0; end = ending[end - 1].first) {
      if (ending[end - 1].rows > 0) adopt(ending[end - 1]);
    }
    std::ranges::reverse(program_.groups);
  }

 private:
  const Operand& result(size_t task) const { return result_of(program_.tasks[task].stages); }

  // Whether the next task alone reads all of this one's result.
  bool feeds(size_t task) const {
    const Task& next = program_.tasks[task + 1];
    return slides_over_rows(program_.tasks[task]) && slides_over_rows(next) &&
           next.stages[0].inputs[0] == result(task) && uses_[result(task).region.index] == 2 &&
           program_.buffer_of(result(task)).native && result(task).offset == 0;
  }

  // The L1 for each intermediate result: the most rows of it that any band needs.
  Dims slot_sizes(const BandGroup& group) const {
    Dims sizes(group.last - group.first);
    int64_t rows = group.rows;
    for (size_t task = group.last; task > group.first; --task) {
      const Chain& chain = program_.tasks[task].stages;
      for (auto stage = chain.rbegin(); stage != chain.rend(); ++stage) {
        if (!is_spatial(stage->op)) continue;
        const Attributes& a = stage->attributes;
        const int64_t kernel =
            stage->op == Op::conv ? stage->inputs[kWeights].shape[kRowAxis] : a.integer("kernel");
        rows = std::min(
            (rows - 1) * a.integer("strides", 1) + (kernel - 1) * a.integer("dilations", 1) + 1,
            stage->inputs[0].shape[kRowAxis]);
      }
      sizes[task - 1 - group.first] =
          round_up(rows * result(task - 1).strides[kRowAxis], kBufferAlignment);
    }
    return sizes;
  }

  // The group with the fewest bands that L1 holds. With one band there is nothing to gain.
  std::optional<BandGroup> fit(size_t first, size_t last) const {
    const int64_t height = result(last).shape[kRowAxis];
    const int64_t step = mdla_of(target_).height_step;
    for (int64_t rows = height; rows > 0;
         rows = rows > step ? (rows - 1) / step * step : rows - 1) {
      BandGroup group{first, last, rows};
      for (const int64_t bytes : slot_sizes(group)) group.l1_bytes += bytes;
      if (group.l1_bytes <= target_.l1.value().size) return group;
    }
    return std::nullopt;
  }

  template <typename OnChip>
  double seconds(const Chain& tile, OnChip on_chip) const {
    double transfer = 0;
    for_each_memory_operand(tile, [&](const Operand& operand, bool) {
      if (!on_chip(operand)) transfer += ddr_seconds(operand, target_);
    });
    const MdlaConfig& mdla = mdla_of(target_);
    const Cycles cycles = mdla_cycles(tile, mdla);
    return std::max(transfer, static_cast<double>(cycles.compute) / mdla.clock) +
           static_cast<double>(cycles.overhead) / mdla.clock;
  }

  // A small buffer is likely to stay in L1 anyway, beside one more of its size.
  bool small(const Operand& operand) const {
    const Buffer& buffer = program_.buffer_of(operand);
    return buffer.native && 2 * buffer.bytes <= target_.l1.value().size;
  }

  double seconds_alone(size_t task) const {
    return seconds(program_.tasks[task].stages, [&](const Operand& o) { return small(o); });
  }

  double seconds(const BandGroup& group) const {
    const int64_t height = result(group.last).shape[kRowAxis];
    const std::vector<Box> boxes = band_boxes(program_, group, (height - group.rows) / 2);
    double band = 0;
    for (size_t task = group.first; task <= group.last; ++task) {
      band += seconds(cut(program_.tasks[task].stages, boxes[task - group.first]),
                      [&](const Operand& operand) {
                        return (task > group.first && operand.region == result(task - 1).region) ||
                               (task < group.last && operand.region == result(task).region);
                      });
    }
    return band * static_cast<double>(ceil_div(height, group.rows));
  }

  void adopt(const BandGroup& group) {
    int64_t offset = 0;
    size_t task = group.first;
    for (const int64_t bytes : slot_sizes(group)) {
      program_.buffers[result(task++).region.index].segments = {{bytes, {Space::l1}, offset}};
      offset += bytes;
    }
    int64_t& size = program_.region_size({Space::l1});
    size = std::max(size, offset);
    program_.groups.push_back(group);
  }

  Program& program_;
  const SocConfig& target_;
  std::vector<int> uses_;  // By buffer.
};

}  // namespace

void group_into_bands(Program& program, const SocConfig& target) { Grouper(program, target).run(); }

}  // namespace npusim
