#include <cmath>
#include <limits>

#include "models/cost/cycles.h"
#include "models/cost/work.h"

namespace npusim {
namespace {

double real(int64_t count) { return static_cast<double>(count); }

bool moves_last_axis(const Stage& stage) {
  if (stage.op != Op::transpose) return false;
  const Dims& shape = stage.inputs[0].shape;
  Dims order = stage.attributes.ints("order");
  std::erase_if(order, [&](int64_t axis) { return shape[axis] == 1; });
  return !order.empty() && order.back() != std::ranges::max(order);
}

bool is_scalar(const Stage& stage, bool is_tflite) {
  if (stage.op == Op::prelu) return !is_tflite;
  if (stage.op != Op::gather) return stage.op == Op::gather_elements;
  const Dims& shape = stage.inputs[0].shape;
  const int64_t axis = stage.integer("axis");
  return product(
             Dims(shape.begin() + axis + (axis < 0 ? std::ssize(shape) : 0) + 1, shape.end())) == 1;
}

// Each step calls a product for all sequences, and then the gates' functions for each of them.
double recurrent_cycles(const Stage& stage, const CpuConfig& cpu) {
  const Dims& weights = stage.inputs[kWeights].shape;
  const bool is_onnx = stage.op == Op::recurrent;
  const int64_t directions = is_onnx ? weights[0] : 1;
  const int64_t gates = is_onnx ? weights[1] : 4 * stage.outputs[0].shape.back();
  const int64_t rows = product_of(stage).batch;
  const bool batch_first =
      is_onnx ? stage.attributes.integer("layout") != 0 : !stage.attributes.integer("time_major");
  const int64_t steps =
      stage.inputs[0].rank() == 3 ? stage.inputs[0].shape[batch_first ? 1 : 0] : 1;
  return real(directions) *
         (real(steps + rows) * cpu.step_cycles + real(rows * gates) * cpu.table_cycles);
}

double element_cycles(const Stage& stage, const CpuConfig& cpu, bool is_tflite) {
  if (is_recurrent(stage)) return recurrent_cycles(stage, cpu);
  VectorWork work = vector_work(stage);
  // A softmax adds up as it exponentiates. A norm has a scale and a shift to apply.
  if (stage.op == Op::softmax) work.simple = work.simple / 3 * 2;
  if (stage.op == Op::layer_norm) work.simple = work.simple / 3 * 4;
  // The error function is a polynomial and an exponential.
  const int64_t tables = stage.op == Op::gelu || stage.op == Op::erf ? 2 : 1;
  const double added = moves_last_axis(stage)        ? cpu.transpose_cycles
                       : is_scalar(stage, is_tflite) ? cpu.scalar_cycles
                                                     : 0;
  return real(work.simple) * (cpu.element_cycles + added) +
         real(work.table * tables) * cpu.table_cycles;
}

// A depthwise kernel reuses nothing from its registers. Any other unfolds its windows into a
// matrix, and then passes over its results for the bias and the activation.
double packing_cycles(const Stage& stage, const CpuConfig& cpu) {
  const Product work = product_of(stage);
  if (work.macs() == 0) return 0;
  const bool spreads = stage.op == Op::conv_transpose;
  if (work.depthwise() && !spreads) return real(work.macs()) * cpu.depthwise_cycles;
  const double results = real(stage.outputs[0].elements()) * cpu.result_cycles;
  if (spreads) return results + real(work.macs() / work.input_channels) * cpu.group_cycles;
  if (work.taps() == 1 && work.stride == 1) return results;
  return results + real(work.macs() / work.output_channels) *
                       (work.groups > 1 ? cpu.group_cycles : cpu.unfold_cycles);
}

// onnxruntime takes a convolution's groups one after the other, and shares out each by itself.
int64_t useful_threads(const Stage& stage, const CpuConfig& cpu, bool is_tflite) {
  constexpr int64_t kAll = std::numeric_limits<int64_t>::max();
  if (is_recurrent(stage) || kind_of(stage.op) == OpKind::movement) return 1;
  if (is_tflite || cpu.thread_macs == 0 || !is_product(stage)) return kAll;
  const Product work = product_of(stage);
  return work.macs() / work.groups / cpu.thread_macs + 1;
}

}  // namespace

double peak_macs_per_cycle(const Stage& stage, const CpuConfig& cpu) {
  const DataType dtype = stage.inputs[kData].dtype;
  if (dtype == DataType::fp16) return cpu.fp16_macs;
  if (size_of(dtype) == 1) return cpu.int8_macs;
  return size_of(dtype) == 2 ? cpu.int16_macs : cpu.fp32_macs;
}

Cycles cpu_cycles(const Stage& stage, const CpuConfig& cpu, const Calling& calling) {
  if (stage.op == Op::handover) return {.overhead = std::llround(cpu.handover_time * cpu.clock)};
  // A native runtime has no kernels for Arm.
  const bool is_tflite = calling.runtime && calling.has_library()
                             ? calling.runtime == Runtime::tflite
                             : stage.rounding == Rounding::tflite;
  double cycles = element_cycles(stage, cpu, is_tflite);
  if (const int64_t macs = mac_count(stage); macs > 0) {
    const double around = packing_cycles(stage, cpu) * (is_tflite ? cpu.tflite_packing : 1);
    cycles += (real(macs) + around * cpu.fp32_macs) / peak_macs_per_cycle(stage, cpu);
  }
  // Threads share a cache, and all wait for the last. A pool leaves out those that would not help.
  const int64_t most = std::min(calling.threads_on(cpu), useful_threads(stage, cpu, is_tflite));
  const auto speed = [&](int64_t threads) {
    return cpu.cores_worth(threads) / (1 + cpu.thread_loss * real(threads - 1));
  };
  return {
      cpu.command_cycles,
      std::llround(std::ceil(cycles / std::max(speed(most), speed(std::min(most, cpu.cores)))))};
}

}  // namespace npusim
