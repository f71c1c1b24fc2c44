"""No output replaces a file that the command reads, and a result is replaced whole."""

import resource
import shutil
import signal
import subprocess
import time

import numpy as np
import onnx
import pytest
from harness import PROGRAM, Net

SOC = "--soc tda4vm"


def tree(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def call(line, folder, **popen):
    command = [PROGRAM, *line.split()]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, **popen)


@pytest.fixture
def folder(tmp_path):
    net = Net()
    first = net.conv(net.input([1, 4, 8, 8]), 4, 1)
    second = net.conv(first, 1, 64)
    net.save(tmp_path / "one.onnx", first)
    model = onnx.load(net.save(tmp_path / "two.onnx", first, second))
    apart = {"save_as_external_data": True, "location": "weights", "size_threshold": 0}
    onnx.save(model, str(tmp_path / "split.onnx"), **apart)
    (tmp_path / "samples").mkdir()
    for name in "ab":
        np.save(tmp_path / f"samples/{name}.npy", net.weights(1, 4, 8, 8))
    shutil.copy(tmp_path / "one.onnx", tmp_path / "unsuffixed")
    (tmp_path / "link").symlink_to("weights")
    for name, text in {
        "base.yaml": "version: 1\nextends: tda4vm",
        "board.yaml": "version: 1\nextends: base.yaml",
        "load.yaml": "version: 1\nsoc: board.yaml\nduration: 5 ms\n"
        "models: [{model: unsuffixed, rate: 30}]",
        "study.yaml": "version: 1\nmodels: [split.onnx]\nsocs: [board.yaml]",
        "times.csv": "graph,latency_ms\nsplit.onnx,1",
        "options.json": "{}",
    }.items():
        (tmp_path / name).write_text(text)
    return tmp_path


@pytest.mark.parametrize(
    "line",
    [
        f"run one.onnx {SOC} -i samples/a.npy -o one.onnx",
        f"run one.onnx {SOC} -i samples/a.npy -o samples/a.npy",
        f"run two.onnx {SOC} -i samples/a.npy -o twice -o twice",
        f"run split.onnx {SOC} --json weights",
        f"run split.onnx {SOC} --html link",
        "run split.onnx --soc am62a,tda4vm --json weights",
        f"run one.onnx {SOC} --input-dir samples --json samples/b.npy",
        f"run one.onnx {SOC} --calibrate samples --json samples/b.npy",
        "run one.onnx --soc board.yaml --csv base.yaml",
        "run load.yaml --json unsuffixed",
        "run load.yaml --json board.yaml",
        f"compile split.onnx {SOC} -o weights",
        f"compile one.onnx {SOC} --calibrate samples -o samples/a.npy",
        f"compile one.onnx {SOC} --options-file options.json -o options.json",
        f"optimize split.onnx {SOC} -o weights",
        f"quantize split.onnx {SOC} --calibrate samples --min-sqnr 10 -o weights",
        f"compare one.onnx {SOC} --json samples/a.npy samples/b.npy",
        "sweep study.yaml -o results --pending --json weights",
        f"run one.onnx {SOC} -i samples/a.npy --output-dir out --json out/output_0.npy",
        f"run split.onnx {SOC} -i samples/a.npy --output-dir out --json weights",
        f"optimize split.onnx {SOC} -o new.onnx --json new.onnx.data",
        "calibrate times.csv --soc board.yaml --quick -o base.yaml",
        f"calibrate times.csv {SOC} --quick -o weights",
    ],
)
def test_an_output_that_would_replace_an_input_is_refused(line, folder):
    before = tree(folder)
    done = call(line, folder)
    assert done.returncode == 2 and "[usage]" in done.stderr
    assert tree(folder) == before


def test_a_sweep_spares_what_its_points_read_even_when_it_resumes(folder):
    weights = (folder / "weights").read_bytes()
    for _ in range(2):
        assert call("sweep study.yaml -o results --json weights", folder).returncode == 2
    assert (folder / "weights").read_bytes() == weights


def test_one_run_may_feed_the_next_but_not_its_own_check(tmp_path):
    net = Net()
    net.op("Add", net.input([2]), np.float32(1))
    net.save(tmp_path / "net.onnx")
    np.save(tmp_path / "output_0.npy", np.zeros(2, "float32"))
    line = f"run net.onnx {SOC} --cpu-only -i output_0.npy --output-dir ."
    assert [call(line + more, tmp_path).returncode for more in ("", "", " --expect .")] == [0, 0, 2]
    assert np.load(tmp_path / "output_0.npy").tolist() == [2, 2]


@pytest.mark.parametrize(
    "line",
    [
        f"run two.onnx {SOC} -i samples/a.npy --output-dir out",
        f"run two.onnx {SOC} -i samples/a.npy --dump-tensors out",
        f"run two.onnx {SOC} --input-dir samples --output-dir out",
        f"run two.onnx {SOC} --json out/r.json --html out/r.html",
        f"optimize split.onnx {SOC} -o out/new.onnx",
        "sweep study.yaml -o out",
    ],
)
def test_a_result_that_fails_halfway_leaves_the_earlier_one(line, folder):
    assert call(line, folder).returncode == 0
    files = [path for path in (folder / "out").rglob("*.*") if path.is_file()]
    limit = max(path.stat().st_size for path in files) - 1
    for path in files:
        if path.parent.name != "points":
            path.write_text("earlier")
    before = tree(folder)
    done = call(
        line, folder, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    )
    assert done.returncode == 2 and "[unwritable-file]" in done.stderr
    assert tree(folder) == before


def test_a_smaller_result_leaves_nothing_of_the_earlier_one(folder):
    for model in "two", "one":
        call(f"run {model}.onnx {SOC} -i samples/a.npy --output-dir out --dump-tensors out", folder)
        (folder / "out/output_2024.npy").write_text("not npusim's")
    names = sorted(path.name for path in (folder / "out").iterdir())
    assert names == ["output_0.npy", "output_2024.npy", "tensor_0000.npy", "tensors.csv"]


def test_stopping_a_folders_run_leaves_no_draft(folder):
    for number in range(3000):
        (folder / f"samples/{number}.npy").symlink_to("a.npy")
    command = [PROGRAM, *f"run two.onnx {SOC} --input-dir samples --output-dir out".split()]
    with subprocess.Popen(command, cwd=folder) as process:
        while process.poll() is None and not any(folder.glob("out/a.npy/.npusim-*")):
            time.sleep(0.005)
        process.terminate()
    assert process.returncode == -signal.SIGTERM and not (folder / "out").exists()
