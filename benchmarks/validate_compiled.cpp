// Compiles each model for every SoC, precision and use of cores, and validates the streams. Exits
// with 1 if any has a finding.

#include <fmt/core.h>

#include <ctime>

#include "firmware/validator/validator.h"
#include "host/compiler/compiler.h"
#include "host/import/import.h"
#include "models/jacinto/config.h"

namespace npusim {
namespace {

struct Totals {
  int streams = 0, refused = 0, findings = 0;
  double compile_ms = 0, validate_ms = 0;

  void add(const Totals& more) {
    streams += more.streams;
    refused += more.refused;
    findings += more.findings;
    compile_ms += more.compile_ms;
    validate_ms += more.validate_ms;
  }
  void print(const std::string& name) const {
    fmt::print(
        "{:5} streams, {:3} refused, {} findings; each {:6.2f} ms to compile and {:5.2f} ms "
        "({:2.0f}%) to validate: {}\n",
        streams, refused, findings, compile_ms / streams, validate_ms / streams,
        100 * validate_ms / compile_ms, name);
    std::fflush(stdout);
  }
};

double processor_ms() { return 1e3 * static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

std::vector<CompileOptions> variants(const SocConfig& soc) {
  std::vector<CompileOptions> all;
  for (const Precision precision :
       {Precision::int8, Precision::int16, Precision::fp16, Precision::fp32}) {
    CompileOptions options{.precision = precision, .with_values = false};
    all.push_back(options);
    if (soc.cores() == 1) continue;
    options.cores = static_cast<int32_t>(soc.cores());
    for (const CoreUse use : {CoreUse::split_layers, CoreUse::frame_each}) {
      options.core_use = use;
      if (is_jacinto(soc) || use == CoreUse::split_layers) all.push_back(options);
    }
  }
  all.push_back({.with_values = false});
  return all;
}

Totals check_one(const Graph& graph, const SocConfig& soc, const CompileOptions& options) {
  const double start = processor_ms();
  Stream stream;
  try {
    stream = compile(graph, soc, options).stream;
  } catch (const Error&) {
    return {.refused = 1};
  }
  const double compiled = processor_ms();
  const Diagnostics found = validate(stream, soc);
  const double validated = processor_ms();
  if (!found.empty()) {
    fmt::print("{}, {}, {} cores: [{}] {}\n", soc.name,
               options.precision ? name_of(*options.precision) : "own precision", options.cores,
               found[0].code, found[0].message);
  }
  return {1, 0, static_cast<int>(found.size()), compiled - start, validated - compiled};
}

int check_models(const std::vector<std::string>& models) {
  std::vector<SocConfig> socs;
  for (const std::string& name : shipped_socs()) socs.push_back(load_soc(name));
  Totals all;
  for (const std::string& model : models) {
    const Graph graph = import_model(model);
    Totals own;
    for (const SocConfig& soc : socs) {
      for (const CompileOptions& options : variants(soc)) own.add(check_one(graph, soc, options));
    }
    own.print(model);
    all.add(own);
  }
  all.print("all");
  return all.findings == 0 ? 0 : 1;
}

}  // namespace
}  // namespace npusim

int main(int count, char** words) {
  try {
    if (count > 1) return npusim::check_models({words + 1, words + count});
    std::fputs("usage: validate_compiled MODEL...\n", stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
  }
  return 2;
}
