#include "host/report/summaries.h"

#include <fmt/format.h>

#include <map>

#include "firmware/encoding.h"
#include "host/report/terminal.h"
#include "support/table.h"
#include "support/text.h"

namespace npusim {

std::string execution_plan(const Stream& stream) {
  Table table{{"Step", "Target", "Layers", "From", "To"}};
  const auto target_of = [&](const Layer& layer) {
    const Engine engine = kind_of(layer.engine).driver.value_or(layer.engine);
    for (const EngineNeed& need : stream.engines) {
      if (need.engine == engine && engine != Engine::cpu) return target_name(engine, need.version);
    }
    return std::string(engine == Engine::cpu ? "Arm" : "in place");
  };
  int64_t count = 0;
  for (const Layer& layer : stream.layers) {
    if (layer.op == "handover") continue;
    if (table.rows.empty() || table.rows.back()[1] != target_of(layer)) {
      table.rows.push_back(
          {std::to_string(table.rows.size()), target_of(layer), "", short_name(layer.name), ""});
      count = 0;
    }
    table.rows.back()[2] = std::to_string(++count);
    table.rows.back()[4] = short_name(layer.name);
  }
  return table.text();
}

std::string memory_summary(const Stream& stream) {
  std::map<Space, int64_t> bytes;
  for (const RegionSize& size : stream.memory) bytes[size.region.space] += size.bytes;
  std::string code;
  for (const Command& command : stream.commands) encode_command(command, code);

  Table table{{"Memory", "Bytes"}};
  int64_t total = 0;
  const auto add = [&](const char* name, int64_t size) {
    table.rows.push_back({name, std::to_string(size)});
    total += size;
  };
  add("Input", bytes[Space::input]);
  add("Output", bytes[Space::output]);
  add("Temp", bytes[Space::scratch] + bytes[Space::state]);
  add("Static", bytes[Space::constants]);
  add("Code", std::ssize(code));
  add("Total", total);
  if (bytes.contains(Space::l2)) {
    add("L2", bytes[Space::l2]);
    add("L3", bytes[Space::l3]);
  } else {
    add("L1", bytes[Space::l1]);
  }
  return table.text();
}

std::string port_summary(const Stream& stream) {
  const auto lines = [](const std::vector<Port>& ports) {
    std::string text;
    for (size_t index = 0; index < ports.size(); ++index) {
      constexpr int64_t kAxesShown = 4;
      Dims shape = ports[index].type.shape;
      while (std::ssize(shape) < kAxesShown) shape.insert(shape.begin(), 1);
      text += fmt::format("\tHandle = {}, <{}>, size = {} bytes\n", index, fmt::join(shape, " x "),
                          ports[index].type.bytes());
    }
    return text;
  };
  return fmt::format("Input :\n{}Output :\n{}", lines(stream.inputs), lines(stream.outputs));
}

std::string repeat_summary(int64_t repeats, double latency_ms) {
  return fmt::format(
      "Inference repeats for {} times.\nTotal inference time = {:.3f} ms ({:.4f} ms/inf)\n"
      "Avg. FPS : {:.1f}\n",
      repeats, static_cast<double>(repeats) * latency_ms, latency_ms, 1e3 / latency_ms);
}

}  // namespace npusim
