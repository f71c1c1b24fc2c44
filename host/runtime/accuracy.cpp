#include "host/runtime/accuracy.h"

#include <algorithm>

#include "host/samples/labels.h"
#include "models/datapath/datapath.h"

namespace npusim {

void Accuracy::add(std::span<const Tensor> references, std::span<const Tensor> outputs,
                   int64_t truth) {
  deviation_.add(references, outputs);
  const std::optional<int64_t> peak = peak_of(outputs[0]);
  ++samples_;
  if (peak == peak_of(references[0])) ++agreed_;
  if (truth >= 0) ++known_;
  if (peak == truth) ++right_;
}

Graph in_fp32(Graph graph) {
  for (Node& node : graph.nodes) node.attributes.erase("dynamic_range");
  for (Value& value : graph.values) {
    if (value.type.dtype != DataType::fp16) continue;
    value.type.dtype = DataType::fp32;
    if (value.constant) value.constant = converted(*value.constant, DataType::fp32);
  }
  return graph;
}

std::vector<Sample> in_fp32(std::vector<Sample> samples) {
  for (Sample& sample : samples) {
    for (Tensor& input : sample) {
      if (input.dtype == DataType::fp16) input = converted(input, DataType::fp32);
    }
  }
  return samples;
}

}  // namespace npusim
