"""A latency's range, and what widens it."""

import math

import pytest
from harness import ROOT, SHAPES, Net, npusim, options

RESNET = ROOT / "validation/graphs/resnet18.onnx"


def spread(result):
    low, high = result["latency_range_ms"]
    assert low * high == pytest.approx(result["latency_ms"] ** 2)
    return math.log(high / result["latency_ms"])


def causes(result):
    return {doubt["cause"]: doubt["share"] for doubt in result["unmeasured"]}


def test_a_measured_cases_range_follows_from_the_left_out_error():
    result = npusim("run", RESNET, "--soc", "am69a")
    assert spread(result) >= math.log1p(0.021 * result["expected_error_percent"])
    assert math.sinh(spread(result)) <= 0.25  # The half-width.
    assert result["nearest_measured"][0] == "resnet18"
    assert ", ".join(result["nearest_measured"]) in result.out
    assert "(likely {:.2f} to {:.2f})".format(*result["latency_range_ms"]) in result.out
    assert (causes(result), result.codes) == ({}, [])


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--precision", "int16", "--set", "validation.covers=int8"], "int16"),
        (
            options("advanced_options:num_cores=2", "advanced_options:inference_mode=2"),
            "several cores",
        ),
        (["--set", "l3.size=1 MiB"], "an SoC with edits to l3.size"),
        (options("deny_list=MaxPool"), "pool on Arm"),
    ],
)
def test_what_no_board_measured_widens_the_range_and_is_named(words, cause):
    result = npusim("run", RESNET, "--soc", "am69a", "--set", "cpu.cores=8", *words)
    assert spread(result) > spread(npusim("run", RESNET, "--soc", "am69a"))
    assert cause in causes(result)
    assert cause in result.diagnostic("extrapolated")["message"]
    assert not any("cpu.cores" in name for name in causes(result))  # It has eight anyway.


def test_the_range_grows_with_the_share_of_unmeasured_time(tmp_path):
    def attention(tokens):
        net = Net()
        x = net.input([1, 4, tokens, 64])
        net.op("MatMul", x, net.op("Transpose", x, perm=[0, 1, 3, 2]), name="scores")
        result = npusim("run", net.save(tmp_path / "net.onnx"), "--soc", "tda4vm")
        share = result.layer("scores")["duration_us"] / result["latency_ms"] / 1e3
        assert causes(result)["attention"] == pytest.approx(share)
        return spread(result)

    assert attention(128) < attention(2048)


def test_the_further_a_shape_lies_from_the_measured_ones_the_wider_the_range(tmp_path):
    def run(measured):
        words = ["--set", f"validation.networks=mine = convolution {measured} 100"]
        return npusim("run", model, "--soc", "tda4vm", *words)

    net = Net()  # 2^20 results, each of about 2^10 terms.
    net.op("Conv", net.input([1, 128, 66, 66]), net.weights(256, 128, 3, 3))
    model = net.save(tmp_path / "net.onnx")
    like, near, far = run("20 10"), run("17 10"), run("12 4")
    assert spread(like) < spread(near) < spread(far)
    assert "convolution of these shapes" in causes(far).keys() - causes(like).keys()
    assert like["nearest_measured"] == ["mine"]


def test_loosely_fitted_figures_widen_only_the_runs_that_lean_on_them():
    def run(looseness):
        return npusim("run", RESNET, "--soc", "tda4vm", f"--set=validation.looseness={looseness}")

    tight, loose = run("convolution = 0"), run("convolution = 0.8")
    assert spread(run("depthwise = 0.5")) == pytest.approx(spread(tight))
    assert spread(loose) > spread(tight)
    assert "enough convolution to fix its figures" in causes(loose)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--caller", "python"], "a call from Python"),
        (["--runtime", "tflite"], "a call through a library"),
    ],
)
def test_ways_of_calling_that_no_board_measured_are_doubts(words, cause):
    assert cause in causes(npusim("run", RESNET, "--soc", "genio-720", *words))
    assert causes(npusim("run", RESNET, "--soc", "tda4vm", *words)) == {}


@pytest.mark.parametrize("setting", ["networks=mine", "networks=a = pool 3", "looseness=pool = x"])
def test_malformed_evidence_is_refused(setting):
    result = npusim("run", SHAPES, "--soc", "tda4vm", f"--set=validation.{setting}", status=2)
    assert "cannot hold" in result.err


def test_the_further_an_edit_goes_the_wider_the_range(tmp_path):
    def edited(size):
        (tmp_path / "mine.yaml").write_text(f"version: 1\nextends: tda4vm\nl2.size: {size} KiB\n")
        return npusim("run", SHAPES, "--soc", tmp_path / "mine.yaml")

    assert causes(edited(448)) == {}
    assert spread(edited(448)) < spread(edited(512)) < spread(edited(4096))


def test_every_soc_gives_a_range_and_unmeasured_ones_a_wider():
    spreads = {row["soc"]: spread(row) for row in npusim("run", SHAPES, "--soc", "all")["socs"]}
    for soc in "genio-420", "genio-510", "genio-pro-5100":
        assert spreads[soc] > 1.3 * spreads["genio-720"]
