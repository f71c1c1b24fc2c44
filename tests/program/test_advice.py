"""Each test follows a kind of fix, and sees the problem go."""

import re
import shlex

import numpy as np
import pytest
from harness import BOTH_FAMILIES, Net, npusim
from tflite_net import TfliteNet

TDA4VM = ["--soc", "tda4vm"]


def fixes(report):
    return [group["fix"] for group in report["fallbacks"]]


def between_convolutions(path, middle, side=16):
    net = Net()
    x = net.conv(net.input([1, 8, side, side]), 8, 8)
    net.conv(middle(net, x), 8, 8, kernel=1)
    return net.save(path)


def attention(path, guarded=True):
    net = Net()
    x = net.input([1, 4, 16, 16])
    p = net.op("Softmax", net.op("MatMul", x, net.weights(16, 16)), axis=-1)
    if guarded:
        p = net.op("Where", net.op("IsNaN", p), np.float32(0), p)
    net.op("MatMul", p, x)
    return net.save(path)


def strided_1d(path):
    net = Net()
    net.op("Conv", net.input([1, 128, 1024]), net.weights(128, 128, 3), strides=[2], name="conv1d")
    return net.save(path)


def test_an_option(tmp_path):
    model = between_convolutions(tmp_path / "net.onnx", lambda net, x: net.op("Neg", x))
    (fix,) = fixes(npusim("run", model, *TDA4VM, "--sdk", "10.0"))
    words = re.search(r"use (--[^;]*)", fix)[1].split()
    assert fixes(npusim("run", model, *TDA4VM, *words)) == []


def test_more_subgraphs_are_offered_only_below_the_limit(tmp_path):
    def fix_with(splits, *words):
        net = Net()
        x = net.input([1, 8, 8, 8])
        for _ in range(splits):
            x = net.op("Round", net.conv(x, 8, 8))
        report = npusim("run", net.save(tmp_path / "net.onnx"), *TDA4VM, *words)
        return "".join(d["fix"] for d in report["diagnostics"] if d["code"] == "too-many-subgraphs")

    words = fix_with(3, "--option", "max_num_subgraphs=2").split(";")[0].split()[1:]
    assert words[0] == "--option" and fix_with(3, *words) == ""
    assert fix_with(17).startswith("follow the fixes")


@pytest.mark.parametrize("soc", BOTH_FAMILIES)
def test_a_cut_at_either_end(soc, tmp_path):
    net = Net()
    rows = net.op("Gather", net.weights(50, 16), net.input([1, 8], "ids", "int64"), name="it's; x")
    scores = net.op("MatMul", net.op("Relu", rows), net.weights(16, 16), name="scores")
    net.op("Ceil", net.op("Round", scores))
    model = net.save(tmp_path / "net.onnx")
    cuts = {fix[fix.index("--") :] for fix in fixes(npusim("run", model, "--soc", soc))}
    words = shlex.split(" ".join(sorted(cuts)))
    assert words == ["--inputs", "it's; x", "--outputs", "scores"]
    assert fixes(npusim("run", model, "--soc", soc, *words)) == []


@pytest.mark.parametrize("soc", BOTH_FAMILIES)
def test_no_cut_is_offered_in_the_middle(soc, tmp_path):
    model = between_convolutions(tmp_path / "net.onnx", lambda net, x: net.op("Round", x))
    (fix,) = fixes(npusim("run", model, "--soc", soc))
    assert "--" not in fix and "application" not in fix


@pytest.mark.parametrize("soc", BOTH_FAMILIES)
def test_an_edit_drops_the_nan_guard(soc, tmp_path):
    found = fixes(npusim("run", attention(tmp_path / "net.onnx"), "--soc", soc))
    assert found and all(fix.startswith("delete the IsNaN and the Where") for fix in found)
    assert fixes(npusim("run", attention(tmp_path / "net.onnx", False), "--soc", soc)) == []


@pytest.mark.parametrize("soc", BOTH_FAMILIES)
def test_a_length_that_depends_on_the_data_is_not_blamed_on_a_type(soc, tmp_path):
    net = Net()
    places = net.op("Range", np.int64(0), net.input([], "count", "int64"), np.int64(1))
    x = net.op("Gather", net.input([1, 8, 4, 1024]), places, axis=3)
    net.conv(x, 8, 8, name="conv")
    report = npusim("run", net.save(tmp_path / "net.onnx"), "--soc", soc)
    layers = [
        layer for layer in report["layers"] if layer["name"] == "conv" and layer["fallback_reason"]
    ]
    assert {layer["precision"] for layer in layers if layer["op"] == "Conv"} == {"fp32"}
    assert all("length depends on the data" in layer["fallback_reason"] for layer in layers)


def test_an_edit_makes_a_convolution_2d(tmp_path):
    result = npusim("run", strided_1d(tmp_path / "net.onnx"), *TDA4VM)
    (group,) = result["fallbacks"]
    assert group["names"] == ["conv1d"] and "both strides" not in result.out
    assert group["fix"].startswith("write it as a 2-D convolution of height 1")
    net = Net()
    net.op("Conv", net.input([1, 128, 1, 1024]), net.weights(128, 128, 1, 3), strides=[2, 2])
    assert fixes(npusim("run", net.save(tmp_path / "net.onnx"), *TDA4VM)) == []


def one_node(op, shape, *constants, opset=17, **attributes):
    def save(path):
        net = Net()
        net.op("Relu", net.op(op, net.op("Tanh", net.input(shape)), *constants, **attributes))
        return net.save(path, opset=opset)

    return save


MAP = [1, 8, 64, 64]
OLD_SDK = [*TDA4VM, "--sdk", "10.0"]
GENIO = ["--soc", "genio-720"]


@pytest.mark.parametrize(
    "save, soc",
    [
        (attention, TDA4VM),
        (attention, GENIO),
        (strided_1d, TDA4VM),
        (one_node("MaxPool", MAP, kernel_shape=[5, 5], pads=[2] * 4), TDA4VM),
        (one_node("GlobalAveragePool", MAP), TDA4VM),
        (one_node("HardSwish", MAP), OLD_SDK),
        (one_node("Neg", MAP), OLD_SDK),
        (one_node("Unsqueeze", [8, 64, 64], np.array([0])), OLD_SDK),
        (one_node("Softplus", MAP), TDA4VM),
        (one_node("Softsign", MAP), GENIO),
        (one_node("Selu", MAP), GENIO),
        (one_node("Celu", MAP), TDA4VM),
        (one_node("Gather", MAP, np.array([2, 3]), axis=2), TDA4VM),
        (one_node("Gather", MAP, np.array([2, 3]), axis=2), GENIO),
        (one_node("Reshape", MAP, np.array([1, 8, 32, 128]), allowzero=1), TDA4VM),
        (one_node("Slice", [8, 64, 64], np.array([0]), np.array([4])), TDA4VM),
    ],
)
def test_optimize(save, soc, tmp_path):
    model, better = save(tmp_path / "net.onnx"), tmp_path / "better.onnx"
    found = fixes(npusim("run", model, *soc))
    assert found and all("`npusim optimize`" in fix for fix in found)
    npusim("optimize", model, *soc, "-o", better)
    assert fixes(npusim("run", better, *soc)) == []


def test_optimize_is_not_offered_for_tflite(tmp_path):
    net = TfliteNet()
    window = {"filter_w": 5, "filter_h": 5, "stride_w": 1, "stride_h": 1}
    net.op("MAX_POOL_2D", [net.input(np.zeros((1, 16, 16, 8), "float32"))], table="Pool", **window)
    assert fixes(npusim("run", net.save(tmp_path), *TDA4VM)) == ["chain 3x3 or 2x2 pools"]


def test_fallbacks_that_differ_in_a_figure_are_one_group(tmp_path):
    def pools(net, x):
        for size in 5, 7, 5:
            x = net.op("MaxPool", x, kernel_shape=[size] * 2, pads=[size // 2] * 4)
        return x

    result = npusim("run", between_convolutions(tmp_path / "net.onnx", pools), *TDA4VM)
    (group,) = result["fallbacks"]
    assert group["reason"].endswith("(here 5x5s1, 7x7s1)") and len(group["names"]) == 3
    assert group["fallback_us"] == pytest.approx(result["placement"]["fallback_us"])
    assert result.out.count("why:") == 1
