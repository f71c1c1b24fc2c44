// What MediaTek's ncc-tflite accepts.

#include <fmt/core.h>

#include <algorithm>

#include "host/families/genio/compiler.h"
#include "models/genio/config.h"

namespace npusim {
namespace {

class Ncc : public Toolchain {
  OperatorRules rules() const override { return load_operator_rules("mdla"); }

  NumberChoices numbers(const SocConfig& target) const override {
    const int generation = mdla_of(target).version.major;
    std::vector<Precision> narrow;
    if (generation >= 3) narrow.push_back(Precision::w8a16);
    if (generation >= 5) narrow.push_back(Precision::w4a16);
    return {.offered = {Precision::fp16, Precision::int16, Precision::int8},
            .usual = Precision::fp16,
            .precision_fix = "add --relax-fp32 or --precision fp16, or use --cpu-only",
            .narrow_weights = narrow};
  }

  Version release(const SocConfig& target, const ToolSettings& /*tools*/,
                  Diagnostics& /*notes*/) const override {
    return mdla_of(target).version;
  }

  void check(const Program& program, const CompileOptions& options) const override {
    const auto bridge = std::ranges::find_if(
        program.tasks, [](const Task& task) { return kind_of(task.engine).moves_data(); });
    if (options.allows_bridges || bridge == program.tasks.end()) return;
    throw Rejection("bridge-disallowed",
                    fmt::format("'{}' needs a bridge to or from the MDLA's own layout and type",
                                program.stream.layers[bridge->layer].name),
                    "add --suppress-input --suppress-output and offload every node, or leave out "
                    "--disallow-bridge");
  }

  std::string options_for_cores(int64_t cores) const override {
    return fmt::format("--num-mdla {}", cores);
  }
};

}  // namespace

const Toolchain& genio_toolchain() {
  static const Ncc kNcc;
  return kNcc;
}

}  // namespace npusim
