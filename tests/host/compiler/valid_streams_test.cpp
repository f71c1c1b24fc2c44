// Whatever the graph, the SoC and the options, a compiled stream is valid and computes the graph.

#include <fmt/core.h>
#include <fmt/format.h>

#include <boost/test/unit_test.hpp>
#include <cmath>

#include "firmware/validator/validator.h"
#include "host/compiler/compiler.h"
#include "host/compiler/families.h"
#include "host/compiler/passes/plan.h"
#include "host/graph/interpreter.h"
#include "models/datapath/datapath.h"
#include "models/datapath/executor.h"
#include "models/genio/config.h"
#include "tests/host/compiler/random_graph.h"

namespace npusim {
namespace {

class Dice {
 public:
  explicit Dice(uint32_t seed) : random_(~seed) {}
  int up_to(int highest) { return 1 + static_cast<int>(random_() % highest); }
  bool one_in(int count) { return up_to(count) == 1; }
  template <typename T>
  T among(const std::vector<T>& choices) {
    return choices[random_() % choices.size()];
  }

 private:
  std::mt19937 random_;
};

SocConfig any_genio(Dice& dice) {
  std::vector<std::string> settings;
  if (dice.one_in(2)) settings.push_back(fmt::format("l1.size={} KiB", dice.up_to(64)));
  if (dice.one_in(3)) {
    settings.emplace_back("mdla.buffer_banks=32");
    settings.push_back(fmt::format("mdla.bank_size={} B", 64 * (4 + dice.up_to(28))));
  }
  return load_soc(dice.among<std::string>(
                      {"genio-510", "genio-700", "genio-720", "genio-1200", "genio-pro-5100"}),
                  settings);
}

SocConfig any_jacinto(Dice& dice) {
  std::vector<std::string> settings;
  if (dice.one_in(2)) settings.push_back(fmt::format("l2.size={} KiB", 3 + dice.up_to(48)));
  if (dice.one_in(2)) settings.push_back(fmt::format("l3.size={} KiB", dice.up_to(128)));
  return load_soc(dice.among<std::string>({"am62a", "am67a", "am68a", "am69a", "am69a", "tda4vm"}),
                  settings);
}

CompileOptions any_options(Dice& dice, const RandomModel& model, const SocConfig& soc) {
  CompileOptions options{.cores = dice.up_to(static_cast<int>(soc.cores())), .keep_plan = true};
  const std::vector<Node>& nodes = model.graph.nodes;
  if (dice.one_in(5)) options.denied_layers = {dice.among(nodes).origins[0].name};
  if (is_genio(soc)) {
    options.optimization = dice.one_in(4) ? dice.up_to(2) - 1 : 2;
    options.native_inputs = dice.one_in(2);
    options.native_outputs = dice.one_in(2);
    options.allows_bridges = !(options.native_inputs && options.native_outputs && dice.one_in(3));
  } else {
    options.core_use = dice.among<CoreUse>(
        {CoreUse::first_only, CoreUse::split_layers, CoreUse::split_layers, CoreUse::frame_each});
    if (dice.one_in(8)) options.max_subgraphs = 1;
  }
  if (model.inputs[0].quantized()) return options;

  const NumberChoices numbers = toolchain_of(soc).numbers(soc);
  options.calibration = {model.inputs};
  const bool narrow = !numbers.narrow_weights.empty() && dice.one_in(5);
  options.precision = dice.among(narrow ? numbers.narrow_weights : numbers.offered);
  if (!narrow && dice.one_in(5))
    options.layer_precisions = {{dice.among(nodes).origins[0].name, dice.among(numbers.offered)}};
  if (numbers.has_asymmetric && dice.one_in(2)) options.asymmetric = dice.one_in(2);
  if (dice.one_in(2)) options.per_channel = dice.one_in(2);
  options.power_of_two_scales = dice.one_in(6);
  return options;
}

// A float model's stream is held to the graph that the choice of precision made of it.
std::vector<Tensor> interpret_as_planned(const RandomModel& model, const Plan& plan) {
  if (model.inputs[0].quantized()) return interpret(model.graph, model.inputs);
  const TensorType& port = plan.graph.type(plan.graph.inputs[0]);
  return interpret(plan.graph, {converted(model.inputs[0], port.dtype, port.quant)});
}

// Sums of floats depend on their order, and so on the tiles. Sums of integers do not.
double tolerance_for(const Plan& plan) {
  const bool has_fp16 = std::ranges::any_of(
      plan.graph.values, [](const Value& value) { return value.type.dtype == DataType::fp16; });
  return has_fp16 ? 0.02 : 0;
}

// As a share of the largest value. Infinite if only one of two values is a number.
double worst_error(const Tensor& got, const Tensor& wanted) {
  if (got.shape != wanted.shape) return HUGE_VAL;
  const Tensor a = converted(got, DataType::fp64);
  const Tensor b = converted(converted(wanted, got.dtype, got.quant), DataType::fp64);
  double peak = 0, error = 0;
  for (int64_t index = 0; index < a.elements(); ++index) {
    const double x = a.as<double>()[index], y = b.as<double>()[index];
    if (std::isfinite(y)) peak = std::max(peak, std::abs(y));
    if (x == y || (std::isnan(x) && std::isnan(y))) continue;
    error = std::isfinite(x - y) ? std::max(error, std::abs(x - y)) : HUGE_VAL;
  }
  return error == 0 ? 0 : error / peak;
}

// A slice or a stride may skip one whole part of a concatenation. That part is then computed in
// vain by the model itself, and the validator is right to say so.
bool is_skipped_part(const Diagnostic& found, const Compiled& compiled) {
  if (found.code != "dead-write") return false;
  const int32_t layer = compiled.stream.sources[found.commands[0].index].layer;
  const std::vector<Dims>& written = compiled.layer_shapes.at(layer).outputs;
  const Graph& graph = compiled.plan->graph;
  const auto is_written = [&](ValueId value) {
    return std::ranges::count(written, graph.type(value).shape) > 0;
  };
  return std::ranges::any_of(graph.nodes, [&](const Node& node) {
    return node.op == Op::concat && is_written(node.outputs[0]);
  });
}

struct Tally {
  int64_t streams = 0, nodes = 0, offloaded = 0;
};

// Empty if nothing is wrong.
std::string fault_in(const RandomModel& model, const SocConfig& soc, const CompileOptions& options,
                     Tally& tally) {
  Compiled compiled;
  try {
    compiled = compile(model.graph, soc, options);
  } catch (const Rejection& refusal) {
    const std::string& code = refusal.diagnostics().front().code;
    return code == "bridge-disallowed" || code == "uneven-batch" ? "" : refusal.what();
  }
  ++tally.streams;
  for (const Layer& layer : compiled.stream.layers) {
    tally.nodes += layer.nodes;
    tally.offloaded += layer.subgraph >= 0 ? layer.nodes : 0;
  }
  for (const Diagnostic& found : validate(compiled.stream, soc, {.strict = true})) {
    if (found.severity == Severity::error && !is_skipped_part(found, compiled))
      return found.code + ": " + found.message;
  }
  const std::vector<Tensor> wanted = interpret_as_planned(model, *compiled.plan);
  const std::vector<Tensor> got = execute_untimed(compiled.stream, model.inputs);
  for (size_t index = 0; index < wanted.size(); ++index) {
    const double error = worst_error(got.at(index), wanted[index]);
    if (error > tolerance_for(*compiled.plan))
      return fmt::format("output {} is off by {:.3g} of its largest value", index, error);
  }
  return "";
}

std::string outline_of(const Graph& graph, const SocConfig& soc, const CompileOptions& options) {
  std::string text =
      fmt::format("{}, {} cores, {}, native ports {:d}/{:d}, outputs {}, from {}", soc.name,
                  options.cores, options.precision ? name_of(*options.precision) : "quantised",
                  options.native_inputs, options.native_outputs, fmt::join(graph.outputs, " "),
                  to_string(graph.type(graph.inputs[0])));
  for (const Node& node : graph.nodes) {
    text += fmt::format("\n  {} = {}({}) {}", node.outputs[0], name_of(node.op),
                        fmt::join(node.inputs, " "), to_string(graph.type(node.outputs[0]).shape));
  }
  return text;
}

}  // namespace

// After `--`, the command line may give the first seed and the number of graphs.
BOOST_AUTO_TEST_CASE(random_graphs_compile_to_valid_streams_with_the_interpreters_values) {
  const auto& suite = boost::unit_test::framework::master_test_suite();
  const auto argument = [&](int index, uint32_t fallback) {
    return index < suite.argc ? static_cast<uint32_t>(std::stoul(suite.argv[index])) : fallback;
  };
  const uint32_t first = argument(1, 0), count = argument(2, 400);
  Tally tally;
  for (uint32_t seed = first; seed < first + count; ++seed) {
    Dice dice(seed);
    const GraphTraits traits{.floats = dice.one_in(2),
                             .inner_outputs = dice.one_in(2),
                             .windows_only = dice.one_in(3),
                             .often_unpadded = true};
    const RandomModel model = random_model(seed, dice.up_to(8), traits);
    for (const SocConfig& soc : {any_genio(dice), any_jacinto(dice)}) {
      const CompileOptions options = any_options(dice, model, soc);
      std::string fault;
      try {
        fault = fault_in(model, soc, options, tally);
      } catch (const std::exception& error) {
        fault = error.what();
      }
      if (fault.empty()) continue;
      BOOST_ERROR(
          fmt::format("seed {}: {}\n  on {}", seed, fault, outline_of(model.graph, soc, options)));
    }
  }
  BOOST_TEST_MESSAGE(fmt::format("{} streams, with {} of {} nodes offloaded", tally.streams,
                                 tally.offloaded, tally.nodes));
  BOOST_TEST(tally.streams > count * 3 / 2);
  BOOST_TEST(tally.offloaded > tally.nodes / 2);
}

}  // namespace npusim
