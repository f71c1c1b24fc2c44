#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "host/compiler/families.h"
#include "host/import/onnx/names.h"
#include "host/import/tflite/names.h"
#include "host/tools/tool/subcommand.h"
#include "support/text.h"

namespace npusim {
namespace {

std::string first_release(const OperatorRules& rules, std::string_view op) {
  const auto found = rules.first_release.find(op);
  return found == rules.first_release.end() ? "Arm" : to_string(found->second);
}

class Operators : public Subcommand {
 public:
  void run(Findings& findings) override {
    std::vector<OperatorRules> families;
    for (const FamilyCompiler& family : family_compilers())
      families.insert(families.begin(), family.toolchain->rules());
    std::map<std::vector<std::string>, std::vector<std::string>> rows;
    for (int number = 0; number < op_count(); ++number) {
      const auto op = static_cast<Op>(number);
      if (kind_of(op) == OpKind::control || op == Op::fill) continue;
      std::vector<std::string> since;
      Json entry = {{"name", name_of(op)}};
      for (const OperatorRules& rules : families)
        entry[lower_case(rules.name)] = since.emplace_back(first_release(rules, name_of(op)));
      rows[since].emplace_back(name_of(op));
      findings.json["operators"].push_back(entry);
    }
    findings.json["onnx"] = onnx_operator_names();
    findings.json["tflite"] = tflite_operator_names();

    fmt::print("**ONNX:** {}\n\n**TFLite:** {}\n\n", join(onnx_operator_names()),
               join(tflite_operator_names()));
    std::string line = "|";
    for (const OperatorRules& rules : families) {
      fmt::print("| From {} ", rules.name);
      line += "---|";
    }
    fmt::print("| What they become |\n{}---|\n", line);
    for (const auto& [since, names] : rows)
      fmt::print("| {} | {} |\n", join(since, " | "), join(names));
  }
};

}  // namespace

std::unique_ptr<Subcommand> operators_command(const Options& /*options*/) {
  return std::make_unique<Operators>();
}

}  // namespace npusim
