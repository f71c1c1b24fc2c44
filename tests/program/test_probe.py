"""A kit of probes lets `calibrate` find a board's figures. An edited SoC stands for the board."""

import csv
import os
import shlex
import subprocess
import sys

import pytest
from harness import npusim, rows_of, settings
from pytest import approx


def fit_to_simulated_board(folder, soc, hidden, *words):
    kit = npusim("probe", "--soc", soc, *words, "-o", folder)
    board = ["--soc", soc, *settings(*(f"{key}={value}" for key, value in hidden.items()))]
    with open(folder / "latency.csv", "w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["graph", "latency_ms", "options"])
        for probe in kit["probes"]:
            result = npusim("run", folder / probe["graph"], *board, *shlex.split(probe["options"]))
            rows.writerow([probe["graph"], result["latency_ms"], probe["options"]])
    words = ["--soc", soc, "--quick", "-o", folder / "board.yaml"]
    result = npusim("calibrate", folder / "latency.csv", *words)
    return result, {each["key"]: float(each["value"].split()[0]) for each in result["parameters"]}


def test_arm_figures_are_recovered_far_outside_their_ranges(tmp_path):
    figures = {
        "fp32_macs": 20,
        "depthwise_cycles": 0.1,
        "result_cycles": 1.5,
        "unfold_cycles": 0.3,
        "group_cycles": 0.9,
        "table_cycles": 0.8,
        "scalar_cycles": 10,
        "transpose_cycles": 6,
        "step_cycles": 150,
        "command_cycles": 900,
        "thread_loss": 0.2,
    }
    hidden = {f"cpu.{key}": value for key, value in figures.items()}
    result, found = fit_to_simulated_board(tmp_path, "am68a", hidden, "--cpu-only")
    assert {key: found[key] for key in hidden} == approx(hidden, rel=0.1)
    assert "ranges-left" in result.codes
    row = result["rows"][0]
    words = ["--soc", tmp_path / "board.yaml", *shlex.split(row["options"])]
    again = npusim("run", tmp_path / row["graph"], *words)
    assert again["latency_ms"] == approx(row["measured_ms"], rel=0.03)


@pytest.mark.parametrize(
    ("soc", "hidden"),
    [
        # Time stops growing once a group costs more than a command, so only less can be seen.
        ("tda4vm", {"c7x.table_op_cycles": 12, "mma.group_cycles": 1000, "driver.copy_cycles": 4}),
        ("genio-720", {"mdla.table_lanes": 8, "mdla.configure_cycles": 5000}),
    ],
)
def test_an_accelerators_figures_are_recovered(soc, hidden, tmp_path):
    result, found = fit_to_simulated_board(tmp_path, soc, hidden)
    assert {key: found[key] for key in hidden} == approx(hidden, rel=0.15)
    assert "ranges-left" not in result.codes


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--soc tda4vm --runtime native", "from Python"),
        ("--soc genio-720 --runtime tflite", "neuronrt"),
        ("--soc genio-720 --precision int8", "no probes in int8"),
    ],
)
def test_what_the_script_cannot_time_is_refused(words, cause, tmp_path):
    assert cause in npusim("probe", *words.split(), "-o", tmp_path / "kit", status=2).err
    assert not (tmp_path / "kit").exists()


def test_a_kit_has_no_more_threads_than_cores_and_replaces_no_other(tmp_path):
    words = ["probe", "--soc", "am62a", "--cpu-only", "-o", tmp_path / "kit"]
    assert "4 Arm cores" in npusim(*words, "--threads", 5, status=1).err
    for _ in range(2):
        npusim(*words, "--threads", 2)
    assert "another kit" in npusim(*words, "--threads", 3, status=2).err


def measure(kit, *words, **environment):
    command = [sys.executable, kit / "measure.py", "--seconds", "0", *words]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


def test_the_script_drives_neurons_tools(tmp_path):
    scripts = {
        "ncc-tflite": 'case "$4" in *attention*) echo no plan; exit 1;; esac; echo "$1 $2" > "$6"',
        "neuronrt": "echo 'Total inference time = 125 ms'",
    }
    for name, text in scripts.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{text}\n")
        (tmp_path / name).chmod(0o755)
    kit = tmp_path / "a kit"
    probes = npusim("probe", "--soc", "genio-720", "-o", kit)["probes"]
    assert "--compile" in measure(kit, PATH=str(tmp_path)).stderr
    assert not (kit / "latency.csv").exists()
    assert "no plan" in measure(kit, "--compile", PATH=str(tmp_path)).stderr
    assert (kit / "compiled/call_conv.dla").read_text() == "--arch mdla5.3,edma3.6\n"
    assert measure(kit, PATH=str(tmp_path)).returncode == 0
    rows = rows_of(kit / "latency.csv")
    assert len(rows) == len(probes) - 2
    assert {float(row["latency_ms"]) for row in rows} == {1.25}


TIS_ONNXRUNTIME = """
import pathlib, types
SessionOptions = types.SimpleNamespace
def get_available_providers(): return ["TIDLCompilationProvider", "TIDLExecutionProvider"]
class InferenceSession:
    def __init__(self, path, sess_options, providers, provider_options):
        net = pathlib.Path(provider_options[0]["artifacts_folder"], "net.bin")
        if providers[0] == "TIDLCompilationProvider":
            net.write_text(f"{path} {provider_options[0]['tensor_bits']}")
        assert net.read_text() == f"{path} 16"
    def get_inputs(self): return [types.SimpleNamespace(name="t0")]
    def run(self, names, feed): pass
"""


def test_the_script_drives_tidls_providers(tmp_path):
    (tmp_path / "onnxruntime.py").write_text(TIS_ONNXRUNTIME)
    kit = tmp_path / "kit"
    probes = npusim("probe", "--soc", "am68a", "--precision", "int16", "-o", kit)["probes"]
    environment = {"PYTHONPATH": str(tmp_path), "TIDL_TOOLS_PATH": str(tmp_path)}
    assert measure(kit, "--compile", **environment).stderr == ""
    assert measure(kit, **environment).stderr == ""
    assert [row["graph"] for row in rows_of(kit / "latency.csv")] == [p["graph"] for p in probes]
