"""The Arm cores' threads, libraries and cache, against the formulas of the page on units."""

import numpy as np
import onnx
import pytest
from harness import Net, npusim, outputs_of, settings
from pytest import approx

PLAIN = (
    "clock=2GHz fp32_macs=4 result_cycles=0 unfold_cycles=0 depthwise_cycles=0 command_cycles=0 "
    "thread_loss=0 little_clock=1GHz little_speed=0.5"
).split()


def on_arm(model, *words, status=0, **figures):
    changes = [*PLAIN, *(f"{key}={value}" for key, value in figures.items())]
    words = [*settings(*(f"cpu.{change}" for change in changes)), *words]
    return npusim("run", model, "--soc", "genio-700", "--cpu-only", *words, status=status)


def cycles(result):
    return result["statistics"]["cpu0"]["busy_cycles"]


def conv(folder, side=32, group=1):
    net = Net()
    net.conv(net.input([1, 64, side, side]), 64, 64, group=group)
    return net.save(folder / "conv.onnx")


CONV_CYCLES = 32 * 32 * 64 * 64 * 9 / 4


@pytest.mark.parametrize(("threads", "big_cores"), [(1, 1), (None, 2), (4, 2.5), (8, 3.5)])
def test_threads_fill_the_big_cores_first(threads, big_cores, tmp_path):
    result = on_arm(conv(tmp_path), *(["--threads", threads] if threads else []), thread_loss=0.02)
    count = threads or 2
    assert cycles(result) == approx(CONV_CYCLES / big_cores * (1 + 0.02 * (count - 1)), abs=2)
    assert result["threads"] == count
    assert f"{count} Arm thread" in result.out


def test_more_threads_than_cores(tmp_path):
    assert "has 8 Arm cores" in on_arm(conv(tmp_path), "--threads", 9, status=1).err


@pytest.mark.parametrize(
    ("runtime", "share"), [("onnxruntime", 1), ("native", 1), ("tflite", 0.25)]
)
def test_the_library_sets_what_packing_costs(runtime, share, tmp_path):
    words = ["--threads", 1, "--runtime", runtime]
    result = on_arm(conv(tmp_path), *words, unfold_cycles=2, result_cycles=8, tflite_packing=0.25)
    packing = 32 * 32 * 64 * (9 * 2 + 8)
    assert cycles(result) == approx(CONV_CYCLES + share * packing, abs=2)


@pytest.mark.parametrize(("runtime", "threads"), [("onnxruntime", 1), ("tflite", 2)])
def test_small_groups_are_shared_only_by_tflite(runtime, threads, tmp_path):
    result = on_arm(conv(tmp_path, group=64), "--runtime", runtime)
    assert cycles(result) == approx(CONV_CYCLES / 64 / threads, abs=2)


def test_each_step_of_each_sequence_costs(tmp_path):
    net = Net()
    weights = [net.weights(2, 12, 4), net.weights(2, 12, 4)]
    net.op("GRU", net.input([50, 3, 4]), *weights, hidden_size=4, direction="bidirectional")
    model = net.save(tmp_path / "gru.onnx")
    free, dear = (cycles(on_arm(model, step_cycles=cost)) for cost in (0, 1000))
    assert dear - free == approx(2 * 50 * (1 + 3) * 1000, abs=2)


def sigmoids(folder, elements):
    net = Net()
    net.op("Sigmoid", net.op("Sigmoid", net.op("Sigmoid", net.input([1, elements]))))
    return net.save(folder / "sigmoids.onnx")


@pytest.mark.parametrize(("cache", "crossings"), [("0B", 3), ("256KiB", 1.5), ("512KiB", 1)])
def test_the_cache_keeps_results_and_their_values(cache, crossings, tmp_path):
    model, x = sigmoids(tmp_path, 65536), np.linspace(-4, 4, 65536, dtype="float32")[None]
    result = on_arm(model, cache_size=cache)
    assert result["ddr"]["write_bytes"] == approx(crossings * x.nbytes, rel=0.01)
    words = ["--soc", "genio-700", "--cpu-only", *settings(f"cpu.cache_size={cache}")]
    wanted = x
    for _ in range(3):
        wanted = 1 / (1 + np.exp(-wanted))
    assert np.allclose(outputs_of(model, [x], *words)[0], wanted, atol=1e-6)


def test_a_light_operator_waits_for_memory(tmp_path):
    figures = {"cache_size": "0B", "memory_rate": "1GB/s", "table_cycles": 0.1}
    result = on_arm(sigmoids(tmp_path, 1_000_000), "--threads", 1, **figures)
    assert result["latency_ms"] == approx(3 * (4 + 4), rel=0.05)
    assert {layer["bound"] for layer in result["layers"]} == {"ddr"}


def test_four_bit_weights_are_read_packed(tmp_path):
    net = Net()
    codes, scales = np.ones((256, 16, 16), "uint8"), np.ones(256 * 16, "float32")
    sizes = {"K": 512, "N": 256, "bits": 4, "block_size": 32}
    net.op("MatMulNBits", net.input([1, 512]), codes, scales, domain="com.microsoft", **sizes)
    model = onnx.load(str(net.save(tmp_path / "net.onnx")))
    model.opset_import.append(onnx.helper.make_opsetid("com.microsoft", 1))
    onnx.save(model, str(tmp_path / "net.onnx"))
    read = on_arm(tmp_path / "net.onnx")["ddr"]["read_bytes"]
    assert read == approx(codes.nbytes + scales.nbytes + 4 * 512, rel=0.03)
