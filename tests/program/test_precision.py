import math

import numpy as np
import pytest
from harness import (
    BOTH_FAMILIES,
    PICTURES,
    ROOT,
    SHAPES,
    SHARED,
    Net,
    needs_shared,
    npusim,
    outputs_of,
    shared_model,
)

both_families = pytest.mark.parametrize("soc", BOTH_FAMILIES)
X = np.random.default_rng(2).normal(size=(1, 8, 12, 16)).astype("float32")
SAMPLES = sorted(PICTURES.iterdir())


def sqnr(wanted, got):
    wanted = wanted.astype("float64")
    return 10 * np.log10(np.sum(wanted**2) / max(np.sum((got - wanted) ** 2), 1e-30))


def pointwise(net, x, name=None):
    weights = net.weights(8, 8, 1, 1)
    return net.op("Conv", x, weights, name=name), lambda v: np.einsum(
        "oc,nchw->nohw", weights[:, :, 0, 0], v
    )


def by_precision(result):
    return {row["precision"]: row for row in result["precisions"]}


@pytest.fixture
def three_layers(tmp_path):
    net, wanted = Net(), X.astype("float64")
    y = net.input(X.shape)
    for name in "abc":
        y, formula = pointwise(net, y, name)
        wanted = formula(wanted)
    return net.save(tmp_path / "net.onnx"), wanted


@pytest.mark.parametrize(
    ("soc", "options", "least"),
    [
        ("tda4vm", "--precision int8", 28),
        ("tda4vm", "--precision int8 --weight-scales per-channel", 28),
        ("tda4vm", "--precision int16", 75),
        ("tda4vm", "--precision fp32 --emulate", 120),
        ("genio-720", "--precision int8", 28),
        ("genio-720", "--precision int8 --activations symmetric --weight-scales per-tensor", 28),
        ("genio-720", "--precision int16", 75),
        ("genio-720", "--precision fp16", 60),
        ("genio-720", "--precision int8 --layer-precision b=fp16", 28),
        ("genio-720", "--precision fp16 --layer-precision b=int8", 30),
    ],
)
def test_noise_is_about_six_decibels_a_bit(three_layers, soc, options, least):
    model, wanted = three_layers
    [got] = outputs_of(model, [X], "--soc", soc, *options.split())
    assert least < sqnr(wanted, got) < least + 25


@both_families
def test_wider_layers_lie_between_the_two_precisions(three_layers, soc):
    model, wanted = three_layers
    wider = ["--layer-precision", "a=int16", "--layer-precision", "b=INT16"]
    scores = [
        sqnr(wanted, outputs_of(model, [X], "--soc", soc, "--precision", *words)[0])
        for words in (["int8"], ["int8", *wider], ["int16"])
    ]
    assert scores[0] + 2 < scores[1] < scores[2] - 20


def test_a_misspelt_layer_is_an_error():
    result = npusim("run", SHAPES, "--soc", "tda4vm", "--layer-precision", "cnv1=int16", status=2)
    assert "no layer named 'cnv1'" in result.err


@pytest.mark.parametrize(
    "option", ["--precision=fp32", "--precision=fp16", "--activations=asymmetric"]
)
def test_what_a_tda4vm_lacks_is_refused(option):
    assert npusim("run", SHAPES, "--soc", "tda4vm", option, status=1).codes == [
        "unsupported-precision"
    ]


def test_batch_normalisation_and_padding_fold_into_a_convolution(tmp_path):
    net = Net()
    kernel = np.zeros((8, 8, 3, 3), "float32")
    kernel[range(8), range(8), 0, 0] = 1  # Shifts the picture down and right.
    padded = net.op("Pad", net.input(X.shape), np.array([0, 0, 1, 1] * 2))
    scale, bias, mean, variance = np.float32(net.random.uniform(0.5, 2, (4, 8, 1, 1)))
    statistics = [v.ravel() for v in (scale, bias, mean, variance)]
    net.op(
        "Relu", net.op("BatchNormalization", net.op("Conv", padded, kernel, name="c"), *statistics)
    )
    model = net.save(tmp_path / "net.onnx")
    shifted = np.pad(X, [(0, 0), (0, 0), (1, 0), (1, 0)])[:, :, :-1, :-1]
    wanted = np.maximum((shifted - mean) / np.sqrt(variance + 1e-5) * scale + bias, 0)
    assert sqnr(wanted, outputs_of(model, [X], "--soc", "tda4vm", "--precision", "int16")[0]) > 70
    assert npusim("run", model, "--soc", "tda4vm").layer("c")["nodes"] == 4


@pytest.mark.parametrize(("half", "fused"), [(0.5, True), (0.6, False)])
def test_gelu_is_recognised_by_its_values(half, fused, tmp_path):
    net = Net()
    x = net.input(X.shape)
    gate = net.op("Add", net.op("Erf", net.op("Div", x, np.float32(2**0.5))), np.float32(1))
    net.op("Mul", net.op("Mul", x, np.float32(half)), gate)
    model = net.save(tmp_path / "net.onnx")
    wanted = half * X * (1 + np.vectorize(math.erf)(X / 2**0.5))
    assert sqnr(wanted, outputs_of(model, [X], "--soc", "tda4vm", "--precision", "int16")[0]) > 70
    assert (npusim("run", model, "--soc", "tda4vm")["placement"]["offloaded_nodes"] == 5) == fused


def test_layer_normalisation_is_recognised(tmp_path):
    net = Net()
    x = net.input(X.shape)
    centred = net.op("Sub", x, net.op("ReduceMean", x, axes=[-1]))
    variance = net.op("ReduceMean", net.op("Pow", centred, np.float32(2)), axes=[-1])
    normal = net.op("Div", centred, net.op("Sqrt", net.op("Add", variance, np.float32(0.01))))
    scale, bias = net.weights(16), net.weights(16)
    net.op("Add", net.op("Mul", scale, normal), bias)
    model = net.save(tmp_path / "net.onnx")
    wanted = (X - X.mean(-1, keepdims=True)) / np.sqrt(
        X.var(-1, keepdims=True) + 0.01
    ) * scale + bias
    assert sqnr(wanted, outputs_of(model, [X], "--soc", "tda4vm", "--precision", "int16")[0]) > 70
    assert [
        layer["nodes"]
        for layer in npusim("run", model, "--soc", "tda4vm")["layers"]
        if layer["nodes"]
    ] == [9]


@both_families
def test_compare_ranks_the_precisions(soc):
    rows = by_precision(npusim("compare", SHAPES, "--soc", soc, "--input", *SAMPLES))
    assert list(rows) == ["float", *["fp16"] * (soc == "genio-720"), "int16", "int8"]
    assert rows["int8"]["latency_ms"] < rows["int16"]["latency_ms"]
    assert rows["int8"]["ddr_bytes"] < rows["int16"]["ddr_bytes"]
    assert rows["int8"]["sqnr_db"] + 20 < rows["int16"]["sqnr_db"]
    assert rows["int8"]["top1_agreement"] == 1


def test_compare_blames_the_layer_with_an_outlier(tmp_path):
    net = Net()
    weights = net.weights(8, 8, 1, 1)
    weights[0, 0] = 50  # It meets a channel of zeros, so it only coarsens the scale.
    first = net.weights(8, 8, 1, 1)
    first[0] = 0
    pointwise(net, net.op("Conv", net.op("Conv", net.input(X.shape), first), weights, name="odd"))
    np.save(tmp_path / "x.npy", X)
    words = [net.save(tmp_path / "net.onnx"), "--soc", "tda4vm", "--input", tmp_path / "x.npy"]
    rows = by_precision(npusim("compare", *words, "--layer-precision", "odd=int16"))
    assert rows["int8"]["worst_layers"][0]["name"] == "odd"
    assert rows["mixed"]["sqnr_db"] > rows["int8"]["sqnr_db"] + 10


@needs_shared
@both_families
def test_squeezenet_keeps_its_answers_in_eight_bits(soc):
    photos = sorted((SHARED / "models/_images").glob("*.??g"))
    words = ["--soc", soc, "--bgr", "--mean", "104,117,123", "--scale", "1", "--input", *photos]
    rows = by_precision(npusim("compare", shared_model("onnx_squeezenet_fp16"), *words))
    assert len(photos) == 3
    assert rows["int8"]["top1_agreement"] == 1
    assert rows["int16"]["sqnr_db"] >= rows["int8"]["sqnr_db"] + 20


@needs_shared
@pytest.mark.parametrize("name", ["onnx_super_resolution_fp32", "onnx_mnist_fp32"])
@pytest.mark.parametrize(
    ("soc", "precision", "least"),
    [
        ("genio-720", "fp16", 40),
        ("tda4vm", "int16", 40),
        ("genio-720", "int8", 15),
        ("tda4vm", "int8", 15),
    ],
)
def test_float_models_stay_close_to_onnxruntime(name, soc, precision, least):
    model = shared_model(name)
    [got] = outputs_of(
        model, [np.load(model.parent / "input_0.npy")], "--soc", soc, "--precision", precision
    )
    assert sqnr(np.load(model.parent / "output_0.npy"), got) >= least


@pytest.mark.parametrize(
    ("soc", "precision"),
    [
        ("tda4vm", "int8"),
        ("tda4vm", "int16"),
        *[("genio-720", p) for p in ("int8", "int16", "fp16")],
    ],
)
def test_every_measured_graph_runs(soc, precision):
    for graph in (ROOT / "validation/graphs").glob("*.onnx"):
        result = npusim("run", graph, "--soc", soc, "--precision", precision)
        if graph.stem.startswith("gtcrn") and soc == "tda4vm":
            continue  # TIDL takes no recurrent layers, and the board ran it on Arm.
        assert (
            result["placement"]["offloaded_nodes"] > 0.6 * result["placement"]["total_nodes"]
        ), graph
