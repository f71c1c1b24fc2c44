#include <onnx/defs/parser.h>

#include <boost/test/unit_test.hpp>

#include "host/graph/interpreter.h"
#include "tests/host/import/support.h"
#include "tests/models/datapath/tensors.h"

namespace npusim::testing {
namespace {

using enum DataType;

// From ONNX's own text form.
onnx::ModelProto parsed(const std::string& text) {
  onnx::ModelProto model;
  const std::string whole = "<ir_version: 8, opset_import: [\"\": 17]>" + text;
  const auto status = onnx::OnnxParser::Parse(model, whole.c_str());
  BOOST_REQUIRE_MESSAGE(status.IsOK(), status.ErrorMessage());
  return model;
}

Graph graph_of(const std::string& text, const ImportOptions& options = {}) {
  return import_bytes(parsed(text).SerializeAsString(), options);
}

Reals answer(const Graph& graph, const Reals& input) {
  return values_of(interpret(graph, {tensor_of(graph.type(graph.inputs[0]), input)})[0]);
}

std::string origins_of(const Node& node) {
  std::string names;
  for (const Origin& origin : node.origins) names += origin.name + " ";
  return names;
}

BOOST_AUTO_TEST_CASE(a_qdq_product_with_its_bias_becomes_one_integer_node) {
  const Graph graph = graph_of(R"(g (int32[1, 2] x) => (int32[1, 2] y)
      <float half = {0.5}, float[2] scales = {1.0, 0.25}, float[2] b = {1.0, -9.0},
       int32[2, 2] wide = {1, 4, 2, 8}, int32 ten = {10}> {
    x8 = Cast<to = 3>(x)   w8 = Cast<to = 3>(wide)   zero = Cast<to = 3>(ten)
    xr = DequantizeLinear(x8, half)
    w = DequantizeLinear<axis = 1>(w8, scales)
    product = MatMul(xr, w)
    sum = Add(b, product)
    positive = Relu(sum)
    y = QuantizeLinear(positive, half, zero) })");
  const auto node = std::ranges::find(graph.nodes, Op::fully_connected, &Node::op);
  BOOST_REQUIRE(node != graph.nodes.end());
  BOOST_TEST(origins_of(*node) == "product xr w sum y ");
  BOOST_CHECK(graph.type(node->inputs[kBias]).dtype == int32);
  for (const Node& any : graph.nodes) BOOST_TEST(!is_float(graph.type(any.outputs[0]).dtype));
  // (2, 3) gives 8 in both columns, then 9 and -1.
  BOOST_TEST(answer(graph, {4, 6}) == Reals({28, 10}));
}

BOOST_AUTO_TEST_CASE(a_real_result_that_something_else_reads_is_not_rounded) {
  const Graph graph = graph_of(R"(g (int8[1] x) => (float[1] square, uint8[1] y) <float s = {0.5}> {
    real = DequantizeLinear(x, s)
    square = Mul(real, real)
    y = QuantizeLinear(square, s) })");
  BOOST_TEST(answer(graph, {3}) == Reals({2.25}));
}

BOOST_AUTO_TEST_CASE(repeated_weights_stay_one_element) {
  const Graph graph =
      graph_of(R"(g (float[1, 4096] x) => (float[1, 4096] y) <int64[2] shape = {4096, 4096}> {
    w = ConstantOfShape(shape)
    y = Gemm<alpha = 2.0>(x, w) })");
  BOOST_TEST(graph.values[graph.nodes.at(0).inputs[kWeights]].constant.value_or(Tensor()).span() ==
             4);
}

BOOST_AUTO_TEST_CASE(a_branch_on_a_shape_is_taken_at_import) {
  const std::string model = R"(g (float[N] x) => (float[N] y) <int64 one = {1}> {
    count = Size(x)
    single = Equal(count, one)
    y = If(single) <then_branch = a () => (float[N] t) { t = Neg(x) },
                    else_branch = b () => (float[N] t) { t = Add(x, x) }> })";
  BOOST_TEST(answer(graph_of(model), {3}) == Reals({-3}));
  BOOST_TEST(answer(graph_of(model, {{{"x", {2}}}}), {3, 4}) == Reals({6, 8}));
}

BOOST_AUTO_TEST_CASE(functions_are_laid_out_in_line) {
  const std::string caller = R"(g (float[1] x) => (float[1] y) {
    t = local.Leak<slope = 0.5>(x)
    y = local.Leak<slope = 0.25>(t) }
    <domain: "local", opset_import: ["": 17]> Leak <slope> (a) => (t) )";
  BOOST_TEST(answer(graph_of(caller + "{ t = LeakyRelu<alpha: float = @slope>(a) }"), {-16}) ==
             Reals({-2}));
  BOOST_TEST(mentions(complaint([&] { graph_of(caller + "{ t = local.Leak(a) }"); }), "nest over"));
}

BOOST_AUTO_TEST_CASE(a_named_extent_is_shared_between_inputs) {
  const std::string model =
      "g (float[N, 3] x, float[2, N, 3] state) => (float[2, N, 3] y) { y = Add(x, state) }";
  BOOST_TEST(graph_of(model).values[1].type.shape == Dims({2, 1, 3}));
  BOOST_TEST(graph_of(model, {{{"x", {5, 3}}}}).values[1].type.shape == Dims({2, 5, 3}));
}

BOOST_AUTO_TEST_CASE(external_data_comes_only_from_the_models_folder) {
  const Scratch scratch;
  const std::string bytes("pad\0\0\x20\x40", 7);  // Ends with 2.5 in fp32.
  const std::string outside = scratch.write("outside.bin", bytes);
  scratch.write("model/weights.bin", bytes);
  fs::create_symlink(outside, scratch.folder / "model/link.bin");
  const auto load = [&](const std::string& location, const std::string& offset) {
    onnx::ModelProto model = parsed("g (float x) => (float y) <float w = {0.0}> { y = Mul(x, w) }");
    onnx::TensorProto& tensor = *model.mutable_graph()->mutable_initializer(0);
    tensor.set_data_location(onnx::TensorProto::EXTERNAL);
    for (const auto& [key, value] :
         {std::pair("location", location), std::pair("offset", offset)}) {
      onnx::StringStringEntryProto& entry = *tensor.add_external_data();
      entry.set_key(key);
      entry.set_value(value);
    }
    return import_model(scratch.write("model/model.onnx", model.SerializeAsString()));
  };
  BOOST_TEST(answer(load("weights.bin", "3"), {2}) == Reals({5}));
  for (const std::string& location :
       std::vector<std::string>{"../outside.bin", outside, "link.bin"}) {
    BOOST_TEST(mentions(complaint([&] { load(location, "3"); }), "is not within"));
  }
  BOOST_TEST(mentions(complaint([&] { load("lost.bin", "3"); }), "is missing"));
  for (const char* offset : {"4", "-1", "three", "99999999999999999999"}) {
    BOOST_CHECK_THROW(load("weights.bin", offset), InputError);
  }

  // A download cache holds both files as links into one folder.
  fs::create_symlink(scratch.write("blobs/2e", bytes), scratch.folder / "model/cached.bin");
  BOOST_TEST(mentions(complaint([&] { load("cached.bin", "3"); }), "is not within"));
  const fs::path link = scratch.folder / "model/model.onnx";
  const auto load_cached = [&](const std::string& location) {
    fs::remove(link);
    BOOST_CHECK_THROW(load(location, "3"), InputError);
    fs::rename(link, scratch.folder / "blobs/1f");
    fs::create_symlink("../blobs/1f", link);
    return import_model(link.string());
  };
  BOOST_TEST(answer(load_cached("cached.bin"), {2}) == Reals({5}));
  for (const char* location : {"../blobs/2e", "link.bin"})
    BOOST_TEST(mentions(complaint([&] { load_cached(location); }), "is not within"));
}

}  // namespace
}  // namespace npusim::testing
