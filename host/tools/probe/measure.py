"""Times the probes of this folder on a board, and writes latency.csv for `npusim calibrate`.

An accelerator's probes need `--compile` first, on a computer that has the vendor's compiler. Then
copy the folder to the board. Leave the board otherwise idle, with the clocks that you will ship.
"""

from __future__ import annotations

import argparse
import csv
import importlib
import json
import multiprocessing
import os
import re
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).resolve().parent
PASSES = 5  # Over the whole kit, so that a disturbance spoils only some of a probe's runs.
LEAST_RUNS = 2
NEURON_RUNS = 100  # Older versions of neuronrt print the total in whole milliseconds.


class ProbeError(Exception):
    """One probe could not be compiled or timed. The others go on."""


def library(*names: str) -> Any:
    for name in names:
        try:
            return importlib.import_module(name)
        except ImportError:
            continue
    sys.exit(f"error: Python cannot import {' or '.join(names)}\n  fix: install the board's build")


def tool_output(*words: object) -> str:
    try:
        done = subprocess.run([str(word) for word in words], capture_output=True, text=True)
    except FileNotFoundError:
        sys.exit(f"error: there is no {words[0]} here\n  fix: add its folder to PATH")
    if done.returncode != 0:
        raise ProbeError(f"{words[0]} failed: {(done.stdout + done.stderr).strip()[-300:]}")
    return done.stdout + done.stderr


def random_input(shape: list[int]) -> Any:
    return library("numpy").random.RandomState(0).uniform(-1, 1, shape).astype("float32")


def use_fastest_cores(cores: list[int], threads: int) -> None:
    def capacity(core: int) -> int:
        path = Path(f"/sys/devices/system/cpu/cpu{core}/cpu_capacity")
        return int(path.read_text()) if path.exists() else 0

    least = sorted(map(capacity, cores), reverse=True)[:threads][-1]
    os.sched_setaffinity(0, [core for core in cores if capacity(core) >= least])


def milliseconds_of(call: Callable[[], object], seconds: float, alone: bool) -> list[float]:
    # If this thread does all of the work, its own clock leaves out what other programs take.
    clock = time.thread_time if alone else time.perf_counter
    call()  # The first call allocates, and fills the caches.
    times: list[float] = []
    while len(times) < LEAST_RUNS or sum(times) < 1e3 * seconds:
        start = clock()
        call()
        times.append(1e3 * (clock() - start))
    return times


class Onnxruntime:
    def __init__(self, compiler_options: Any) -> None:
        self.compiler_options = compiler_options

    def compile(self, probe: dict[str, Any]) -> None:
        sys.exit("error: probes of the Arm cores need no compiler\n  fix: leave out --compile")

    def time(self, probe: dict[str, Any], seconds: float) -> list[float]:
        return milliseconds_of(self.open(probe, {}), seconds, probe["threads"] == 1)

    def open(self, probe: dict[str, Any], providers: dict[str, Any]) -> Callable[[], object]:
        runtime = library("onnxruntime")
        for name in providers.keys() - set(runtime.get_available_providers()):
            sys.exit(f"error: this onnxruntime has no {name}\n  fix: install TI's build of it")
        options = runtime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = probe["threads"], 3
        session = runtime.InferenceSession(
            str(FOLDER / probe["graph"]),
            sess_options=options,
            providers=[*providers, "CPUExecutionProvider"],
            provider_options=[*providers.values(), {}],
        )
        feed = {session.get_inputs()[0].name: random_input(probe["input"])}
        return lambda: session.run(None, feed)


class Tflite(Onnxruntime):
    def time(self, probe: dict[str, Any], seconds: float) -> list[float]:
        runtime = library("tflite_runtime.interpreter", "ai_edge_litert.interpreter")
        model = runtime.Interpreter(str(FOLDER / probe["graph"]), num_threads=probe["threads"])
        model.allocate_tensors()
        port = model.get_input_details()[0]
        model.set_tensor(port["index"], random_input(port["shape"]))
        return milliseconds_of(model.invoke, seconds, probe["threads"] == 1)


class Tidl(Onnxruntime):
    def artifacts(self, probe: dict[str, Any]) -> Path:
        return FOLDER / "compiled" / Path(probe["graph"]).stem

    def compile(self, probe: dict[str, Any]) -> None:
        if "TIDL_TOOLS_PATH" not in os.environ:
            sys.exit("error: TIDL_TOOLS_PATH is not set\n  fix: set it to TI's tidl_tools folder")
        self.artifacts(probe).mkdir(parents=True, exist_ok=True)
        # TI's compiler keeps state from one model to the next, and ends the process on an error.
        child = multiprocessing.Process(target=self.compile_here, args=(probe,))
        child.start()
        child.join()
        if child.exitcode != 0:
            raise ProbeError("TI's compiler failed")

    def compile_here(self, probe: dict[str, Any]) -> None:
        options = {
            **self.compiler_options,
            "tidl_tools_path": os.environ["TIDL_TOOLS_PATH"],
            "artifacts_folder": str(self.artifacts(probe)),
            "accuracy_level": 0,
            "advanced_options:calibration_frames": 1,
            "advanced_options:calibration_iterations": 1,
        }
        self.open(probe, {"TIDLCompilationProvider": options})()

    def time(self, probe: dict[str, Any], seconds: float) -> list[float]:
        if not any(self.artifacts(probe).glob("*")):
            raise ProbeError("it has not been compiled with --compile")
        options = {"artifacts_folder": str(self.artifacts(probe))}
        call = self.open(probe, {"TIDLExecutionProvider": options})
        return milliseconds_of(call, seconds, alone=False)


class Neuron:
    def __init__(self, compiler_options: Any) -> None:
        self.compiler_options = compiler_options

    def dla(self, probe: dict[str, Any]) -> Path:
        return FOLDER / "compiled" / f"{Path(probe['graph']).stem}.dla"

    def compile(self, probe: dict[str, Any]) -> None:
        self.dla(probe).parent.mkdir(exist_ok=True)
        source = FOLDER / probe["graph"]
        tool_output("ncc-tflite", *self.compiler_options, source, "-d", self.dla(probe))

    def time(self, probe: dict[str, Any], seconds: float) -> list[float]:
        dla = self.dla(probe)
        if not dla.exists():
            raise ProbeError("it has not been compiled with --compile")
        source, result = dla.with_name("input.bin"), dla.with_name("output.bin")
        random_input(probe["input"]).tofile(source)
        words = ["-m", "hw", "-a", dla, "-i", source, "-o", result, "-b", 100, "-c", NEURON_RUNS]
        total = re.search(r"Total inference time = ([\d.]+) ms", tool_output("neuronrt", *words))
        if total is None:
            raise ProbeError("neuronrt printed no total inference time")
        return [float(total[1]) / NEURON_RUNS]


def for_each(probes: list[dict[str, Any]], act: Callable[[dict[str, Any]], None]) -> None:
    """Takes the probes that fail out of the list."""
    for probe in list(probes):
        try:
            act(probe)
        except Exception as error:  # Each runtime has errors of its own.
            print(f"warning: {probe['graph']} is left out: {error}", file=sys.stderr)
            probes.remove(probe)
    if not probes:
        sys.exit("error: every probe failed\n  fix: see the warnings above")


def write_latencies(probes: list[dict[str, Any]]) -> None:
    draft = FOLDER / "latency.csv.draft"
    with draft.open("w", newline="") as file:
        rows = csv.writer(file)
        rows.writerow(["graph", "latency_ms", "options", "family"])
        for probe in probes:
            latency = statistics.median(probe["times"])
            rows.writerow([probe["graph"], f"{latency:.5f}", probe["options"], probe["family"]])
    draft.replace(FOLDER / "latency.csv")
    print(f"Wrote {len(probes)} latencies to {FOLDER / 'latency.csv'}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--compile", action="store_true", help="runs the vendor's compiler only")
    parser.add_argument("--seconds", type=float, default=0.5, help="to time each probe for")
    arguments = parser.parse_args()
    if not arguments.seconds >= 0:
        parser.error("--seconds must be 0 or more")
    try:
        kit = json.loads((FOLDER / "kit.json").read_text())
    except (OSError, ValueError) as error:
        sys.exit(f"error: cannot read kit.json: {error}\n  fix: copy the kit's whole folder")
    timers: dict[str, Any] = {
        "onnxruntime": Onnxruntime,
        "tflite": Tflite,
        "tidl": Tidl,
        "neuron": Neuron,
    }
    timer, probes = timers[kit["timer"]](kit["compiler"]), kit["probes"]
    if arguments.compile:
        for_each(probes, timer.compile)
        print(f"Compiled {len(probes)} probes. Copy {FOLDER} to the board, and run this there.")
        return
    if kit["compiler"] is not None and not (FOLDER / "compiled").exists():
        sys.exit("error: the probes have not been compiled\n  fix: run this with --compile first")
    cores = sorted(os.sched_getaffinity(0))
    if kit["compiler"] is None and max(probe["threads"] for probe in probes) > len(cores):
        sys.exit(
            f"error: the kit has more threads than the {len(cores)} cores here\n"
            f"  fix: write it again with --threads {len(cores)}"
        )

    def measure(probe: dict[str, Any]) -> None:
        use_fastest_cores(cores, probe["threads"])
        probe.setdefault("times", []).extend(timer.time(probe, arguments.seconds / PASSES))

    for number in range(PASSES):
        print(f"Pass {number + 1} of {PASSES} over {len(probes)} probes", flush=True)
        for_each(probes, measure)
    write_latencies(probes)


if __name__ == "__main__":
    main()
