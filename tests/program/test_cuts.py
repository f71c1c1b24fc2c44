"""--inputs and --outputs. Expected values come from NumPy."""

import shlex

import numpy as np
import onnx
import pytest
from harness import Net, npusim, outputs_of
from onnx import helper
from tflite_net import TfliteNet

ON_ARM = ["--soc", "tda4vm", "--cpu-only"]
X = np.linspace(-2, 2, 12, dtype="float32").reshape(1, 3, 4)


def onnx_chain(folder, middle="Neg", shape=X.shape):
    net = Net()
    a = net.op("Tanh", net.input(shape), name="t1")
    b = net.op(middle, a, name="t2")
    net.op("Exp", net.op("Add", b, np.float32(1), name="t3"), name="t4")
    return net.save(folder / "net.onnx")


def tflite_chain(folder, middle="NEG"):
    net = TfliteNet()
    x = net.input(X, name="x")
    a, b, c, d = (net.tensor(shape=X.shape) for _ in range(4))
    net.op("TANH", [x], [a])
    net.op(middle, [a], [b], custom=None if middle == "NEG" else b"\0")
    net.op("ADD", [b, np.ones(1, "float32")], [c])
    net.op("EXP", [c], [d])
    return net.save(folder)


@pytest.fixture(params=[onnx_chain, tflite_chain])
def chain(request, tmp_path):
    return lambda *middle: request.param(tmp_path, *middle)


def names(ports):
    return [port["name"] for port in ports]


def test_a_model_ends_at_the_outputs_in_their_order(chain):
    second, first = outputs_of(chain(), [X], *ON_ARM, "--outputs", "t2,t1")
    np.testing.assert_allclose(first, np.tanh(X), atol=1e-6)
    np.testing.assert_allclose(second, -np.tanh(X), atol=1e-6)


def test_a_model_starts_at_the_inputs(chain):
    (result,) = outputs_of(chain(), [X], *ON_ARM, "--inputs", "t1", "--outputs", "t3")
    np.testing.assert_allclose(result, 1 - X, atol=1e-6)


def test_the_cuts_that_an_unknown_operator_suggests_work(chain):
    model = chain("Mystery")
    fix = npusim("run", model, *ON_ARM, status=1).diagnostic("unknown-operator")["fix"]
    before, after = (shlex.split(part[part.index("--") :]) for part in fix.split("; ")[1:])
    assert (before, after) == (["--outputs", "t1"], ["--inputs", "t2"])
    np.testing.assert_allclose(outputs_of(model, [X], *ON_ARM, *before)[0], np.tanh(X), atol=1e-6)
    np.testing.assert_allclose(outputs_of(model, [X], *ON_ARM, *after)[0], np.exp(X + 1), rtol=1e-5)


@pytest.mark.parametrize(
    "words, said",
    [
        (["--outputs", "t33"], "did you mean 't3'?"),
        (["--inputs", "t2,t2"], "twice"),
        (["--inputs", ","], "lacks a value"),
        (["--inputs", "t3", "--outputs", "t1"], "the outputs do not need"),
    ],
)
def test_wrong_cuts_are_explained(chain, words, said):
    assert said in npusim("run", chain(), *ON_ARM, *words, status=2).err


def test_a_cut_input_has_the_shape_that_precedes_it(tmp_path):
    model = onnx_chain(tmp_path, shape=[1, "tokens", 4])
    for shape in "x=1x7x4", "tokens=7", "t2=1x7x4":
        report = npusim("run", model, *ON_ARM, "--inputs", "t2", "--input-shape", shape)
        assert [(port["name"], port["shape"]) for port in report["inputs"]] == [("t2", [1, 7, 4])]


def test_after_an_unknown_operator_the_file_or_the_user_gives_the_type(tmp_path):
    path = onnx_chain(tmp_path, "Mystery")
    words = ["run", path, *ON_ARM, "--inputs", "t2"]
    assert "--input-shape t2=" in npusim(*words, status=2).err
    assert "type-assumed" in npusim(*words, "--input-shape", "t2=2x5").codes
    # An extent past 64 bits must not be read as 0.
    assert "no name and shape" in npusim(*words, "--input-shape", f"t2=2x{10**20}", status=2).err
    model = onnx.load(str(path))
    model.graph.value_info.append(helper.make_tensor_value_info("t2", 1, [6, 2]))
    onnx.save(model, str(path))
    report = npusim(*words)
    assert report["inputs"][0]["shape"] == [6, 2] and "type-assumed" not in report.codes


def test_inputs_that_are_still_needed_follow_the_named_ones(tmp_path):
    net = Net()
    cast = net.op("Cast", net.input([4]), to=onnx.TensorProto.INT32, name="whole")
    net.op("Add", cast, net.input([4], "offset", "int32"))
    report = npusim("run", net.save(tmp_path / "net.onnx"), *ON_ARM, "--inputs", "whole")
    assert names(report["inputs"]) == ["whole", "offset"]
    assert report["inputs"][0]["dtype"] == "int32"


def test_a_node_is_cut_at_all_its_needed_results(tmp_path):
    net = Net()
    net.nodes.append(helper.make_node("Split", [net.input([4])], ["a", "b"], "halves"))
    net.op("Add", "a", "b")
    model = net.save(tmp_path / "net.onnx")
    assert "add b to it" in npusim("run", model, *ON_ARM, "--inputs", "a", status=2).err
    assert "its result, 'a'" in npusim("run", model, *ON_ARM, "--inputs", "halves", status=2).err


def test_a_branch_keeps_what_it_reads_from_around_it(tmp_path):
    net = Net()
    a = net.op("Tanh", net.input(X.shape), name="a")
    result = helper.make_empty_tensor_value_info("r")
    branch = helper.make_graph([helper.make_node("Neg", [a], ["r"])], "branch", [], [result])
    net.op("Exp", net.op("If", np.array(True), name="b", then_branch=branch, else_branch=branch))
    (got,) = outputs_of(net.save(tmp_path / "net.onnx"), [X], *ON_ARM, "--outputs", "b")
    np.testing.assert_allclose(got, -np.tanh(X), atol=1e-6)


def test_a_stream_cannot_be_cut(tmp_path):
    stream = tmp_path / "net.npx"
    report = npusim("compile", onnx_chain(tmp_path), *ON_ARM, "--outputs", "t2", "-o", stream)
    assert names(report["outputs"]) == ["t2"]
    refusal = npusim("run", stream, "--soc", "tda4vm", "--outputs", "t1", status=2)
    assert "compiled already" in refusal.err


def test_a_study_varies_the_cut(tmp_path):
    study = tmp_path / "study.yaml"
    study.write_text(
        f"version: 1\nmodels: [{onnx_chain(tmp_path)}]\nsocs: [tda4vm]\n"
        "options: {outputs: [t1, t4]}\n"
    )
    short, whole = npusim("sweep", study, "-o", tmp_path / "results")["rows"]
    assert short["latency_ms"] < whole["latency_ms"]


@pytest.mark.parametrize(
    "cut", [["--outputs", "t1"], ["--inputs", "t2", "--input-shape", "t2=1x3x4"]]
)
def test_optimize_writes_only_the_part(cut, tmp_path):
    part = tmp_path / "part.onnx"
    npusim("optimize", onnx_chain(tmp_path, "Mystery"), "--soc", "tda4vm", *cut, "-o", part)
    onnx.checker.check_model(onnx.load(str(part)))
    expected = np.tanh(X) if cut[0] == "--outputs" else np.exp(X + 1)
    np.testing.assert_allclose(outputs_of(part, [X], *ON_ARM)[0], expected, rtol=1e-5)
