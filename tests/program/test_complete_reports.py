"""Every tool that times a model gives what `run` gives for it: the range and the energy."""

import pytest
from harness import ROOT, SHAPES, npusim, rows_of

SAMPLES = ROOT / "examples/shapes/pictures"
TARGET = ["--soc", "am62a"]


def timed_parts(json):
    """Every object with a latency, at any depth."""
    if isinstance(json, dict):
        if json.get("latency_ms"):
            yield json
        json = [value for key, value in json.items() if key != "layers"]
    if isinstance(json, list):
        for value in json:
            yield from timed_parts(value)


@pytest.mark.parametrize("tool", ["optimize", "compare", "quantize"])
def test_a_tool_reports_the_range_and_energy_of_run(tool, tmp_path):
    words = {
        "optimize": ["-o", tmp_path / "new.onnx"],
        "compare": ["--input", SAMPLES / "circle.png"],
        "quantize": ["--calibrate", SAMPLES, "--min-sqnr", "3", "-o", tmp_path / "options.json"],
    }[tool]
    run = npusim("run", SHAPES, *TARGET)
    parts = list(timed_parts(npusim(tool, SHAPES, *TARGET, *words).report))
    same = [part for part in parts if part["latency_ms"] == pytest.approx(run["latency_ms"])]
    assert same
    for part in same:
        assert part["latency_range_ms"] == pytest.approx(run["latency_range_ms"])
        assert part["energy_mj"] == pytest.approx(run["energy_mj"])


def test_a_workload_of_one_model_has_its_range(tmp_path):
    (tmp_path / "load.yaml").write_text(
        f"version: 1\nsoc: am62a\nduration: 10 ms\nmodels: [{{model: {SHAPES}, rate: 50 fps}}]\n"
    )
    assert npusim("run", tmp_path / "load.yaml")["latency_range_ms"] == pytest.approx(
        npusim("run", SHAPES, *TARGET)["latency_range_ms"], rel=1e-3
    )


def test_a_study_takes_any_compile_option(tmp_path):
    (tmp_path / "wide.json").write_text('{"tensor_bits": 16}')
    (tmp_path / "study.yaml").write_text(
        f"version: 1\nmodels: {SHAPES}\nsocs: am62a\n"
        "options: {options-file: wide.json, calibration: [minmax, percentile]}\n"
    )
    npusim("sweep", tmp_path / "study.yaml", "-o", tmp_path / "out")
    wide = npusim("run", SHAPES, *TARGET, "--option", "tensor_bits=16")["latency_ms"]
    found = [float(row["latency_ms"]) for row in rows_of(tmp_path / "out/results.csv")]
    assert found == pytest.approx([wide] * 2, rel=1e-5)
