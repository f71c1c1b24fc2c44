#include "host/families/genio/options/ncc.h"

#include <fmt/core.h>

#include <algorithm>

#include "models/genio/config.h"
#include "soc_configs/loader/toolchain.h"
#include "support/text.h"

namespace npusim {
namespace {

constexpr size_t kEngineLetters = 4;  // "mdla", "edma" and "edpa".

Version version_in(const std::string& target) {
  return parse_version(target.substr(kEngineLetters)).value();
}

void set_mover(SocConfig& target, const std::string& mover) {
  DmaConfig dma = mover_of(target);
  dma.version = version_in(mover);
  target.sections.erase(std::string(name_of(mover_engine(target))));
  target.sections[mover.substr(0, kEngineLetters)] = dma;
}

struct Choice {
  const Document* mdla = nullptr;
  std::string mover;
};

Choice read_arch(const std::vector<std::string>& names, const Document& table) {
  const std::vector<std::string> movers = table.at("movers").scalars();
  const std::vector<std::string> others = table.at("other_targets").scalars();
  Choice choice;
  for (const std::string& name : names) {
    if (const Document* mdla = table.at("targets").find(name)) {
      if (choice.mdla != nullptr)
        throw InputError("usage", "--arch names two MDLAs", "keep the board's");
      choice.mdla = mdla;
    } else if (std::ranges::count(movers, name) > 0) {
      choice.mover = name;
    } else if (std::ranges::count(others, name) == 0) {
      const std::vector<std::string> known = arch_names();
      throw InputError(
          "usage", fmt::format("--arch has no target '{}'", name),
          fmt::format("did you mean '{}'? The targets are {}", nearest(name, known), join(known)));
    }
  }
  return choice;
}

}  // namespace

std::vector<std::string> arch_names() {
  const Document table = read_toolchain_file("neuron");
  std::vector<std::string> names;
  for (const Document& target : table.at("targets").children) names.push_back(target.key);
  for (const char* key : {"movers", "other_targets"})
    std::ranges::move(table.at(key).scalars(), std::back_inserter(names));
  return names;
}

void NccOptions::declare(const Options& options) {
  options.text("--arch", "LIST", arch, "Targets, such as mdla5.3,edma3.6; by default the SoC's");
  options.text("--edma", "VERSION", edma, "Adds this EDMA to the targets");
  options.flag("--relax-fp32", relax_fp32, "Computes fp32 in fp16; implied without --arch");
  options.integer("-O,--opt", 0, 3, level,
                  "1 fuses chains; 2, the default, and 3 also tile across layers");
  options.holding(kInStudy | kWithFolder | kInSession)
      .integer("--num-mdla", 1, 16, cores, "Cores that share each layer; 1 by default");
  options.integer("--l1-size-kb", 0, 1 << 18, l1_kibibytes,
                  "L1 to use; by default the SoC's, or none");
  options.flag("--suppress-input", suppress_input, "Takes inputs in the MDLA's own layout");
  options.flag("--suppress-output", suppress_output, "Leaves outputs in it");
  options.flag("--disallow-bridge", disallow_bridge, "Fails if anything must be converted");
  for (const char* name : {"--opt", "--num-mdla", "--l1-size-kb"}) options.let_last_win(name);
}

SocConfig NccOptions::target(const SocConfig* board) const {
  if (board != nullptr && (!is_genio(*board) || *this == NccOptions{})) return *board;
  const Document table = read_toolchain_file("neuron");
  const Choice choice =
      read_arch(split(lower_case(edma.empty() ? arch : arch + ",edma" + edma), ", "), table);
  if (choice.mdla == nullptr && (board == nullptr || !arch.empty())) {
    throw InputError("usage", "--arch names no MDLA", "write it as --arch mdla5.3,edma3.6");
  }
  SocConfig target = board != nullptr ? *board : load_soc(choice.mdla->at("like").scalar());
  if (choice.mdla != nullptr) {
    mdla_of(target).version = version_in(choice.mdla->key);
    set_mover(target, choice.mdla->at("mover").scalar());
  }
  if (!choice.mover.empty()) set_mover(target, choice.mover);
  if (board == nullptr) {
    target.name = choice.mdla->key;
    mdla_of(target).cores = cores.value_or(1);
    target.l1.value().size = 0;
  }
  if (l1_kibibytes) target.l1.value().size = *l1_kibibytes * 1024;
  return target;
}

bool NccOptions::lists_only_the_mdla() const {
  if (arch.empty()) return false;
  const std::vector<std::string> names = split(lower_case(arch), ", ");
  const auto others = read_toolchain_file("neuron").at("other_targets").scalars();
  return std::ranges::find_first_of(names, others) == names.end();
}

void NccOptions::apply(CompileOptions& options) const {
  options.relaxes_fp32 = relax_fp32 || arch.empty();
  options.optimization = static_cast<int>(level.value_or(options.optimization));
  options.cores = static_cast<int32_t>(cores.value_or(options.cores));
  options.native_inputs = suppress_input;
  options.native_outputs = suppress_output;
  options.allows_bridges = !disallow_bridge;
}

}  // namespace npusim
