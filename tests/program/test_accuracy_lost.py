"""A run in fewer bits says how far it is from float, and where the harm begins."""

import re
import warnings

import numpy as np
import pytest
from harness import BOTH_FAMILIES, Net, npusim

import npusim as package

SHAPE = (1, 4, 16, 16)
RANDOM = np.random.default_rng(3)


def saved(folder, *arrays):
    folder.mkdir()
    for number, array in enumerate(arrays):
        np.save(folder / f"{number}.npy", array.astype("float32"))
    return folder


def sqnr_db(right, got):
    return 10 * np.log10(np.sum(right**2.0) / np.sum((got - right) ** 2.0))


@pytest.fixture
def motion(tmp_path):
    """Subtracts two of its channels from the others. They are nearly alike in the samples."""
    net = Net()
    weights = np.array([[1, 0, -1, 0], [0, 1, 0, -1]], "float32").reshape(2, 4, 1, 1)
    moved = net.op("Conv", net.input(SHAPE), weights, name="moved")
    net.op("Conv", moved, np.eye(2, dtype="float32").reshape(2, 2, 1, 1), name="after")
    still = np.tile(RANDOM.uniform(-1, 1, (1, 2, 16, 16)), (1, 2, 1, 1))
    samples = saved(tmp_path / "still", still + RANDOM.uniform(-0.05, 0.05, SHAPE))
    return net.save(tmp_path / "net.onnx"), samples, RANDOM.uniform(-1, 1, SHAPE).astype("float32")


@pytest.mark.parametrize("soc", BOTH_FAMILIES)
def test_each_output_has_its_sqnr(soc, tmp_path):
    net = Net()
    first = net.op("Mul", net.input(SHAPE), np.float32(3))
    model = net.save(tmp_path / "net.onnx", first, net.op("Sigmoid", first))
    x = RANDOM.normal(size=SHAPE).astype("float32")
    file = saved(tmp_path / "x", x) / "0.npy"
    result = npusim("run", model, "--soc", soc, "-i", file, "--output-dir", tmp_path)
    for index, right in enumerate([3 * x, 1 / (1 + np.exp(-3 * x))]):
        wanted = sqnr_db(right, np.load(tmp_path / f"output_{index}.npy"))
        assert result["outputs"][index]["sqnr_db"] == pytest.approx(wanted, abs=0.05)
    assert "accuracy-lost" not in result.codes and "dB of SQNR" in result.out
    for words in [], ["-i", file, "--cpu-only"]:
        assert npusim("run", model, "--soc", soc, *words)["outputs"][0]["sqnr_db"] is None


@pytest.mark.parametrize("how", ["timed", "emulated", "folder"])
def test_the_layer_that_clips_is_named_with_its_share(how, motion, tmp_path):
    model, samples, x = motion
    folder = saved(tmp_path / "x", 0 * x, x, x)
    words = ["--input-dir", folder] if how == "folder" else ["-i", folder / "1.npy"]
    words += ["--emulate"] * (how == "emulated")
    result = npusim("run", model, "--soc", "tda4vm", "--calibrate", samples, *words)
    found = result.diagnostic("accuracy-lost")
    assert result.codes.count("accuracy-lost") == 1
    assert "Conv 'moved'" in found["message"] and "calibrate on samples like" in found["fix"]
    still = np.load(samples / "0.npy")
    beyond = np.abs(x[:, :2] - x[:, 2:]) > np.abs(still[:, :2] - still[:, 2:]).max()
    share = float(re.search(r"([\d.]+)% of its values clipped", found["message"])[1])
    assert share == pytest.approx(100 * beyond.mean(), abs=1)


def test_scores_that_larger_values_hide_are_judged_apart(tmp_path):
    net = Net()
    x = net.input([1, 64, 4])
    parts = net.op("Mul", x, np.float32(200)), net.op("Sigmoid", x)
    net.op("Concat", *parts, axis=2)
    file = saved(tmp_path / "x", RANDOM.normal(size=(1, 64, 4))) / "0.npy"
    words = ["run", net.save(tmp_path / "net.onnx"), "--soc", "am68a", "-i", file]
    narrow = npusim(*words)
    assert narrow["outputs"][0]["sqnr_db"] > 30
    assert "has scores" in narrow.diagnostic("accuracy-lost")["message"]
    assert "accuracy-lost" not in npusim(*words, "--precision", "int16").codes


def test_crushed_channels_and_lost_infinities_count_but_an_empty_scene_does_not(tmp_path):
    x = RANDOM.normal(size=(1, 64, 4))
    samples = saved(tmp_path / "x", x, x - 12)

    def loss(name, build, sample):
        net = Net()
        build(net, net.input(x.shape))
        model = net.save(tmp_path / f"{name}.onnx")
        words = ["--soc", "am68a", "--calibrate", samples, "-i", samples / f"{sample}.npy"]
        return "accuracy-lost" in npusim("run", model, *words).codes

    assert loss("boxes", lambda net, x: net.op("Add", x, np.float32([9000, 9000, 0, 0])), 0)
    assert loss("log", lambda net, x: net.op("Log", net.op("Relu", x)), 0)
    assert not loss("scores", lambda net, x: net.op("Sigmoid", x), 1)


def test_a_session_judges_its_first_real_feed_only(motion):
    model, samples, x = motion
    session = package.InferenceSession(model, soc="tda4vm", calibrate=samples)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        session.run(None, {"x": np.zeros_like(x)})
        session.run(None, {"x": x})
        first = session.report["outputs"][0]["sqnr_db"]
        session.run(None, {"x": x / 2})
    assert sum("accuracy-lost" in str(one.message) for one in caught) == 1
    assert session.report["outputs"][0]["sqnr_db"] == first < 6


@pytest.mark.parametrize(("length", "overflows"), [(131_071, False), (131_072, True)])
def test_an_accumulator_warns_from_the_first_sum_that_it_cannot_hold(length, overflows, tmp_path):
    net = Net()
    codes = np.full((1, length), -128, "int8")
    net.op("MatMulInteger", net.input(codes.shape, dtype="int8"), codes.T, name="sum")
    np.save(tmp_path / "x.npy", codes)
    words = ["--soc", "tda4vm", "--cpu-only", "-i", tmp_path / "x.npy", "--output-dir", tmp_path]
    result = npusim("run", net.save(tmp_path / "net.onnx"), *words)
    assert np.load(tmp_path / "output_0.npy") == np.int64(length * 128 * 128).astype("int32")
    assert ("'sum' is the first to overflow its 32-bit" in result.err) == overflows


@pytest.mark.parametrize("op", ["Div", "Mod"])
@pytest.mark.parametrize("divisor", [0, 1])
def test_an_integer_division_by_zero_warns(op, divisor, tmp_path):
    net = Net()
    net.op(op, np.array([6, 7], "int32"), net.input([2], dtype="int32"))
    np.save(tmp_path / "x.npy", np.array([2, divisor], "int32"))
    model = net.save(tmp_path / "net.onnx")
    result = npusim("run", model, "--soc", "tda4vm", "-i", tmp_path / "x.npy")
    assert ("value-overflow" in result.codes) == (divisor == 0)
