"""The tools as Python functions, feeds as samples, and results in a notebook."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest
from harness import PICTURES, PROGRAM, ROOT, SHAPES, Net, call
from harness import npusim as program

import npusim

MATMUL = ROOT / "firmware/examples/jacinto/matmul.npasm"
FEED = {"file": np.linspace(0, 9, 8, dtype="f")[None], "in/a:0": np.full((1, 8), 2, "f")}


@pytest.fixture
def difference(tmp_path):
    net = Net()
    net.op("Sub", net.input([1, 8], "in/a:0"), net.input([1, 8], "file"))
    return net.save(tmp_path / "net.onnx")


def test_every_command_is_a_function():
    commands = set(npusim.option_table()) - {"serve", "options", "diagnostics"}
    assert {"run", "quantize"} <= commands <= set(npusim.__all__)
    assert call(PROGRAM, "--version") == f"npusim {npusim.version()}\n"
    assert f"## {npusim.version()}\n" in (ROOT / "CHANGELOG.md").read_text()


def test_the_tools_answer_as_the_program_does(tmp_path):
    config, cameras = (
        ROOT / "examples/language/config.json",
        ROOT / "examples/workloads/four_cameras.yaml",
    )
    for result, words in [
        (npusim.optimize(SHAPES, "am68a"), ["optimize", SHAPES, "--soc=am68a"]),
        (npusim.generate(config, "g720"), ["generate", config, "--soc=g720"]),
        (npusim.workload(cameras), ["run", cameras]),
        (
            npusim.traffic("am62a", "stream_read"),
            ["traffic", "--soc=am62a", "--pattern=stream_read"],
        ),
    ]:
        # traffic ends with the speed of this computer.
        assert (
            result.text.split("Host speed")[0].strip()
            == program(*words).out.split("Host speed")[0].strip()
        )
    npusim.quantize(SHAPES, "am68a", calibrate=PICTURES, min_sqnr=5, output=tmp_path / "o.json")
    latency = npusim.run(SHAPES, "am68a", options_file=tmp_path / "o.json").latency_ms
    (tmp_path / "board.csv").write_text(f"graph,latency_ms\n{SHAPES},{latency * 1.2}\n")
    npusim.calibrate(tmp_path / "board.csv", "am68a", output=tmp_path / "board.yaml")
    assert npusim.run(SHAPES, tmp_path / "board.yaml").latency_ms > latency
    npusim.asm(MATMUL, tmp_path / "m.npx")
    npusim.disasm(tmp_path / "m.npx", tmp_path / "m.npasm")
    assert npusim.debug(tmp_path / "m.npasm", "tda4vm", ["step"]).text.count(" starts.") == 1


@pytest.mark.parametrize(
    "samples",
    [
        lambda: FEED,
        lambda: [FEED, FEED],
        lambda: SimpleNamespace(get_next=partial(next, iter([FEED]), None)),
    ],
)
def test_feeds_calibrate_by_name(samples, difference):
    session = npusim.InferenceSession(difference, soc="am68a", calibrate=samples())
    result = npusim.run(difference, "am68a", FEED, calibrate=samples())
    for output in session.run(None, FEED)[0], result.outputs[0]:
        np.testing.assert_allclose(output, FEED["in/a:0"] - FEED["file"], atol=0.15)


def test_a_feed_with_other_names_is_refused(difference):
    for start in npusim.InferenceSession, partial(npusim.run, inputs=FEED):
        with pytest.raises(npusim.InputError, match="wrong"):
            start(difference, soc="am68a", calibrate=[{"wrong": FEED["file"]}])


def test_a_result_shows_itself_with_names_as_text(awkward_model):
    result = npusim.run(awkward_model, "tda4vm", np.ones((1, 4, 8, 8), "f"))
    page = result._repr_html_()
    assert "&lt;" in page and "calibrated-on-input" in page and "tda4vm" in page
    assert not any(tag in page for tag in ("<b>", "<img", "<script"))
    assert "latency_ms=" in repr(result) and len(repr(result)) < 200
