#include <fmt/core.h>

#include "host/tools/tool/subcommand.h"
#include "support/table.h"
#include "support/text.h"

namespace npusim {
namespace {

std::vector<std::string> places_of(const OptionEntry& option) {
  std::vector<std::string> names;
  for (const auto& [place, name] : {std::pair(kInStudy, "study"),
                                    {kInWorkloadModel, "workload's model"},
                                    {kWithWorkload, "workload"},
                                    {kWithFolder, "folder"},
                                    {kInSession, "session"}}) {
    if (option.holds(place)) names.emplace_back(name);
  }
  return names;
}

class OptionList : public Subcommand {
 public:
  void run(Findings& findings) override {
    Table table{{"Option of run", "Also for a"}};
    for (const auto& [command, options] : findings.tables) {
      for (const OptionEntry& option : options) {
        findings.json["commands"][command][option.name] = {
            {"takes", std::array{"nothing", "value", "several"}[static_cast<size_t>(option.takes)]},
            {"what", option.what},
            {"help", option.help},
            {"places", places_of(option)}};
        if (command == "run" && option.places != kNowhereElse)
          table.rows.push_back({option.name, join(places_of(option))});
      }
    }
    fmt::print("{}", table.text());
  }
};

}  // namespace

std::unique_ptr<Subcommand> options_command(const Options& /*options*/) {
  return std::make_unique<OptionList>();
}

}  // namespace npusim
