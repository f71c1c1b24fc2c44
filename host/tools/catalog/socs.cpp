#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include <algorithm>

#include "host/runtime/dialect.h"
#include "host/runtime/preparation.h"
#include "host/tools/tool/subcommand.h"
#include "soc_configs/loader/schema.h"
#include "support/table.h"
#include "support/text.h"

namespace npusim {
namespace {

Json identity(const SocConfig& soc) {
  return {{"name", soc.name}, {"description", soc.description}, {"aliases", soc.aliases}};
}

void list_all(Json& json) {
  Table table{{"SoC", "Also called", "Description"}};
  for (const std::string& name : shipped_socs()) {
    const SocConfig soc = load_soc(name);
    table.rows.push_back({name, join(soc.aliases), soc.description});
    json["socs"].push_back(identity(soc));
  }
  fmt::print("{}", table.text());
}

void describe(const SocConfig& soc, Json& json) {
  json.update(identity(soc));
  for (const Dialect* dialect : dialects()) {
    if (&dialect->hardware() == soc.hardware()) json["vendor_runtime"] = dialect->runtime_name();
  }
  Table table{{"Key", "Value", "Status", "Source"}};
  for (const Figure& figure : soc.figures) {
    const std::string status(name_of(figure.provenance));
    constexpr size_t kWidestValue = 60;  // The lists of evidence are long. The JSON has them whole.
    const bool is_long =
        figure.key.starts_with("validation.") && figure.value.size() > kWidestValue;
    const std::string shown =
        is_long ? fmt::format("{} items", std::ranges::count(figure.value, ',') + 1) : figure.value;
    table.rows.push_back({figure.key, shown, status, figure.source});
    json["figures"][figure.key] = {
        {"value", figure.value}, {"status", status}, {"source", figure.source}};
  }
  fmt::print("{}: {}\n\n{}", printable(soc.name), printable(soc.description), table.text());
}

class Socs : public Subcommand {
 public:
  explicit Socs(const Options& options) {
    options.text("NAME", "", soc_.name, "An SoC's name, or a YAML file");
    options.repeated("--set", "KEY=VALUE", soc_.overrides, "Overrides one value");
    options.flag("--keys", keys_, "Explains every key of an SoC file");
  }

  void run(Findings& findings) override {
    if (keys_) {
      fmt::print("{}", soc_key_reference());
    } else if (soc_.name.empty() && soc_.overrides.empty()) {
      list_all(findings.json);
    } else {
      describe(load_soc(soc_, findings.diagnostics), findings.json);
    }
  }

 private:
  SocRequest soc_;
  bool keys_ = false;
};

}  // namespace

std::unique_ptr<Subcommand> socs_command(const Options& options) {
  return std::make_unique<Socs>(options);
}

}  // namespace npusim
