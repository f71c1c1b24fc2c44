#include "host/runtime/session.h"

#include <boost/test/unit_test.hpp>

#include "host/tools/compile/compile.h"
#include "host/tools/run/run.h"
#include "models/datapath/numbers.h"

namespace npusim {
namespace {

const std::string kShapes = NPUSIM_SOURCE_DIR "/examples/shapes/";
const std::string kModel = kShapes + "shapes.onnx";

int64_t best_class(const Evaluation& evaluation) {
  const auto scores = read_numbers<double>(evaluation.outputs.at(0));
  return std::ranges::max_element(scores) - scores.begin();
}

BOOST_AUTO_TEST_CASE(a_session_keeps_its_board_for_many_inferences) {
  Session session(
      {.soc = {"tda4vm"}, .model = {kModel, {.calibration_folder = kShapes + "pictures"}}});
  const Sample circle = session.read_inputs({kShapes + "pictures/circle.png"});
  const Sample triangle = session.read_inputs({kShapes + "pictures/triangle.png"});
  const Evaluation first = session.infer(circle);
  BOOST_TEST(best_class(first) == 0);
  BOOST_TEST(best_class(session.infer(triangle)) == 2);

  // This runs another stream on the same board.
  BOOST_TEST(session.keep_results(triangle).outputs.size() > 1);
  const Evaluation again = session.infer(circle);
  BOOST_TEST(best_class(again) == 0);
  BOOST_TEST(again.trace.latency == first.trace.latency);
  BOOST_TEST((again.trace.statistics == first.trace.statistics));
}

BOOST_AUTO_TEST_CASE(emulated_sessions_need_no_board_and_take_samples_from_memory) {
  Session relaxed({.soc = {"genio-720"}, .model = {kModel}, .emulate = true});
  const Sample square = relaxed.read_inputs({kShapes + "pictures/square.png"});
  Session quantized(
      {.soc = {"tda4vm"}, .model = {.path = kModel, .calibration = {square}}, .emulate = true});
  BOOST_TEST(best_class(relaxed.infer(square)) == 1);
  BOOST_TEST(best_class(quantized.infer(square)) == 1);
  BOOST_TEST(!quantized.infer(square).report.timing.has_value());
}

BOOST_AUTO_TEST_CASE(a_refused_request_gives_its_status_and_what_was_known) {
  const RunResult crowded = run_model({{.soc = {"tda4vm"}, .model = {.path = kModel, .cores = 2}}});
  BOOST_TEST(crowded.status == kRejected);
  BOOST_TEST(crowded.diagnostics.at(0).code == "too-many-cores");
  BOOST_TEST(crowded.report.value().soc == "tda4vm");
  BOOST_TEST(compile_model({.soc = {"tda4vm"}, .model = {"missing.onnx"}}).status == kBadInput);
  BOOST_CHECK_THROW(Session({.soc = {"no such SoC"}, .model = {kModel}}), InputError);
}

}  // namespace
}  // namespace npusim
