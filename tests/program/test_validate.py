import numpy as np
import pytest
from harness import ROOT, Net, npusim

BROKEN = ROOT / "firmware/examples/broken"
RACE = BROKEN / "race-raw.npasm"


@pytest.fixture
def ramp(tmp_path):
    shape = npusim("validate", RACE, "--soc", "genio-720", status=1)["inputs"][0]["shape"]
    np.save(tmp_path / "x.npy", np.arange(64, dtype="int8").reshape(shape))
    return tmp_path / "x.npy"


def test_a_finding_gives_its_commands_and_bytes_as_fields():
    race = npusim("validate", RACE, "--soc", "genio-720", status=1).diagnostic("race-raw")
    lines = RACE.read_text().splitlines()
    assert [(each["index"], each["queue"]) for each in race["commands"]] == [
        (1, "mdla0"),
        (0, "edma0"),
    ]
    assert all(each["queue"][:-1] in lines[each["line"] - 1] for each in race["commands"])
    assert race["bytes"] == {"region": "l1", "begin": 0, "end": 64, "buffer": "tile"}


@pytest.mark.parametrize("mode", [[], ["--emulate"], ["--timing-only"]])
def test_run_validates_first(ramp, mode):
    result = npusim("run", RACE, "--soc", "genio-720", "--input", ramp, *mode, status=1)
    assert result.codes == ["race-raw"]


@pytest.mark.parametrize(
    "name, soc, fault",
    [
        ("deadlock", "tda4vm", "deadlock"),
        ("wait-never-signaled", "genio-720", "deadlock"),
        ("out-of-range", "tda4vm", "bus-error"),
        ("misaligned", "tda4vm", "bus-error"),
        ("unreachable", "tda4vm", "bus-error"),
        ("read-only", "genio-720", "bus-error"),
        ("bad-command", "genio-720", "bad-command"),
        ("mma-not-addressable", "tda4vm", "mma-not-addressable"),
    ],
)
def test_without_validation_the_hardware_faults(name, soc, fault):
    result = npusim("run", BROKEN / f"{name}.npasm", "--soc", soc, "--no-validate", status=1)
    assert result.codes == [fault]
    assert result.diagnostic(fault)["commands"][0]["line"] > 0


def test_jitter_exposes_a_race_and_repeats_with_its_seed(ramp, tmp_path):
    def run(seed):
        words = ["--input", ramp, "--no-validate", "--jitter", seed, "--output-dir", tmp_path]
        latency = npusim("run", RACE, "--soc", "genio-720", *words)["latency_ms"]
        return np.load(tmp_path / "output_0.npy").tobytes(), latency

    runs = [run(seed) for seed in range(12)]
    assert len({output for output, _ in runs}) == 2
    assert run(3) == runs[3]


def test_an_emulated_run_has_no_timing_to_jitter(ramp):
    words = ["--input", ramp, "--emulate", "--jitter", 1]
    assert "[usage]: --jitter" in npusim("run", RACE, "--soc", "genio-720", *words, status=2).err


def test_a_compiled_stream_that_does_not_validate_is_not_written(tmp_path):
    net = Net()
    net.conv(net.input([1, 64, 1024, 1024]), 64, 64, kernel=1)
    stream = tmp_path / "net.npx"
    stream.write_text("earlier")
    words = ["--soc", "tda4vm", "--set", "ddr.size=64 MiB", "-o", stream]
    assert (
        "out-of-memory"
        in npusim("compile", net.save(tmp_path / "net.onnx"), *words, status=1).codes
    )
    assert stream.read_text() == "earlier"
