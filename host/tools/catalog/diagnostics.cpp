#include <fmt/core.h>
#include <yaml-cpp/yaml.h>

#include <nlohmann/json.hpp>

#include "diagnostic_table.h"
#include "host/tools/tool/subcommand.h"
#include "support/text.h"

namespace npusim {
namespace {

class CodeList : public Subcommand {
 public:
  explicit CodeList(const Options& options) {
    options.text("CODE", "", wanted_, "The one code to explain");
  }

  void run(Findings& findings) override {
    std::vector<std::string> codes;
    std::string text;
    for (const auto& topic : YAML::Load(kDiagnosticTable)) {
      std::string rows;
      for (const auto& entry : topic.second) {
        const std::string& code = codes.emplace_back(entry.first.Scalar());
        if (!wanted_.empty() && code != lower_case(wanted_)) continue;
        const auto statuses = entry.second[0].as<std::vector<std::string>>();
        const std::string meaning = entry.second[1].Scalar();
        findings.json["codes"][code] = {{"meaning", meaning}, {"statuses", statuses}};
        rows += fmt::format("| `{}` | {} | {} |\n", code, meaning, join(statuses));
      }
      if (rows.empty()) continue;
      text += fmt::format("\n## {}\n\n| Code | Meaning | Status |\n|---|---|---|\n{}",
                          topic.first.Scalar(), rows);
    }
    if (text.empty()) {
      throw InputError("usage", fmt::format("there is no code '{}'", wanted_),
                       fmt::format("the nearest is '{}'", nearest(wanted_, codes)));
    }
    fmt::print("{}", text.substr(1));
  }

 private:
  std::string wanted_;
};

}  // namespace

std::unique_ptr<Subcommand> diagnostics_command(const Options& options) {
  return std::make_unique<CodeList>(options);
}

}  // namespace npusim
