#include "host/tools/compare/compare.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>
#include "host/report/json_null.h"
#include "host/runtime/preparation.h"
#include "host/samples/input_files.h"
#include "host/tools/compare/test_set.h"

namespace npusim {
namespace {

Json precision_json(const PrecisionResult& result) {
  const Timing& timing = result.report.timing.value();
  Json layers = Json::array();
  for (const LayerLoss& layer : result.worst_layers) {
    layers.push_back({{"name", layer.name},
                      {"op", layer.op},
                      {"input_sqnr_db", layer.input_sqnr_db},
                      {"sqnr_db", layer.sqnr_db},
                      {"alone_sqnr_db", layer.alone_sqnr_db}});
  }
  return {{"precision", result.name},
          {"latency_ms", timing.latency_ms},
          {"latency_range_ms", timing.range_ms},
          {"energy_mj", timing.energy.value().total_mj},
          {"ddr_bytes", timing.ddr_bytes()},
          {"offloaded_nodes", result.report.offloaded_nodes},
          {"sqnr_db", result.outputs.sqnr_db()},
          {"max_error", result.outputs.largest},
          {"top1_agreement", result.top1_agreement},
          {"top1", or_null(result.top1)},
          {"worst_layers", layers}};
}

void compare_into(const CompareRequest& request, CompareResult& result) {
  const ModelRequest& model = request.model;
  const SocConfig soc = load_soc(request.soc, result.diagnostics);
  result.report = Report{.soc = soc.name};
  const Graph graph = import_float_graph(model);
  result.add(check_inputs(model.inputs, true));
  CompileOptions options =
      compile_options(model, graph, soc, has_calibration(model), result.diagnostics);
  const TestSet set = read_test_set(request, graph, options, result.diagnostics);
  if (options.calibration.empty()) {
    options.calibration = set.samples;
    result.add({calibrated_on_input()});
  }
  result.precisions =
      compare_precisions(graph, target_of(model, &soc), options, set.samples, set.classes);
  result.report = result.precisions.back().report;
  result.add(result.precisions.back().caveats);
  for (const PrecisionResult& precision : result.precisions) {
    for (Diagnostic warning : precision.warnings) {
      warning.message.insert(0, fmt::format("in {}, ", precision.name));
      result.add({warning});
    }
  }
}

}  // namespace

CompareResult compare_model(const CompareRequest& request) {
  CompareResult result;
  result.attempt([&] { compare_into(request, result); });
  return result;
}

void add_to_json(Json& json, const CompareResult& result) {
  if (result.report) add_to_json(json, *result.report);
  for (const PrecisionResult& precision : result.precisions)
    json["precisions"].push_back(precision_json(precision));
}

}  // namespace npusim
