"""The real runtimes load and run every probe."""

import subprocess
import sys

import pytest
from harness import npusim, rows_of


@pytest.mark.parametrize("runtime", ["onnxruntime", "tflite"])
def test_the_script_times_each_probe_of_the_arm_cores(runtime, tmp_path):
    words = ["--soc", "am68a", "--cpu-only", "--runtime", runtime, "--threads", 1]
    probes = npusim("probe", *words, "-o", tmp_path)["probes"]
    subprocess.run([sys.executable, tmp_path / "measure.py", "--seconds", "0"], check=True)
    rows = rows_of(tmp_path / "latency.csv")
    assert [row["graph"] for row in rows] == [probe["graph"] for probe in probes]
    assert all(float(row["latency_ms"]) > 0 for row in rows)
