"""The engines' units and the vendors' runtimes, against closed formulas."""

import numpy as np
import pytest
from harness import NO_CALL, ROOT, SHAPES, Net, npusim, options, outputs_of, settings

GRAPHS = ROOT / "validation/graphs"


def stream(folder, text):
    (folder / "t.npasm").write_text(f"npasm 1\n{text}\n")
    return folder / "t.npasm"


def mdla_counters(folder, chain):
    head = "soc genio-700\ninput x fp16[1,8,8,16]\noutput y fp16[1,8,8,16]\n"
    text = head + "constant w fp16[16,1,1,16] = 1\nmdla0:\n  " + "\n  ".join(chain)
    lanes = ["--set", "mdla.table_lanes=1", "--set", "mdla.elementwise_lanes=4"]
    return npusim("run", stream(folder, text), "--soc", "genio-700", *lanes)["statistics"]["mdla0"]


FIRST, SECOND = "fp16[1,8,8,16]@chain0", "fp16[1,8,8,16]@chain1"


def test_the_units_of_a_chain_overlap(tmp_path):
    chain = [f"conv x, w -> {FIRST}", f"sigmoid {FIRST} -> {SECOND}", f"mul {FIRST}, {SECOND} -> y"]
    mdla = mdla_counters(tmp_path, chain)
    size = 8 * 8 * 16 * 2
    assert (mdla["activation"]["busy_cycles"], mdla["activation"]["stalled_cycles"]) == (size, 0)
    # The unit after the slowest has no work for the rest of each parcel but the first.
    after = mdla["elementwise"]
    assert (after["busy_cycles"], after["stalled_cycles"]) == (size / 4, 0)
    assert after["starved_cycles"] == 31 * (size - size / 4) / 32
    # The one before it hands over its last parcel when the slowest takes the last but two.
    before = mdla["requantizer"]
    assert before["stalled_cycles"] == before["stalled_by"]["full_queue"]
    assert before["busy_cycles"] + before["stalled_cycles"] == pytest.approx(
        29 / 32 * size, rel=0.01
    )
    assert mdla["busy_cycles"] == pytest.approx(size, abs=1)
    assert mdla["feature_loader"]["busy_cycles"] == mdla["store"]["busy_cycles"] == size / 64


def test_the_array_serves_one_stage_at_a_time(tmp_path):
    one = mdla_counters(tmp_path, ["conv x, w -> y"])
    two = mdla_counters(tmp_path, [f"conv x, w -> {FIRST}", f"conv {FIRST}, w -> y"])
    assert two["busy_cycles"] == pytest.approx(2 * one["busy_cycles"], abs=2)


def test_every_unit_of_a_jacinto_counts():
    tree = npusim("run", GRAPHS / "yolov8n.onnx", "--soc", "tda4vm")["statistics"]
    units = {
        "c7x0": ["streaming_engine0", "streaming_engine1", "vector", "tables", "layer_setup"],
        "mma0": ["load", "accumulate", "drain"],
        "dru0": ["descriptor_fetch", "read", "write"],
    }
    for module, names in units.items():
        assert all(tree[module][name]["busy_cycles"] > 0 for name in names), module
    array = tree["mma0"]["array"]
    assert sum(array["mode_cycles"].values()) == array["busy_cycles"]
    assert tree["c7x0"]["mma_wait_cycles"] == array["busy_cycles"]


def test_the_edma_converts_a_cameras_pixels(tmp_path):
    # BT.601's colour bars: black, white, red, green and blue, each two pixels square.
    yuv = np.uint8([[16, 128, 128], [235, 128, 128], [81, 90, 240], [145, 54, 34], [41, 240, 110]])
    rgb = 255 * np.array([[0, 0, 0], [1, 1, 1], [1, 0, 0], [0, 1, 0], [0, 0, 1]])
    ports = "input luma uint8[2,10]\ninput chroma uint8[1,5,2]\noutput y uint8[2,10,3]\n"
    path = stream(tmp_path, f"soc genio-720\n{ports}edma: yuv_to_rgb luma, chroma -> y")
    inputs = [np.tile(yuv[:, 0].repeat(2), (2, 1)), yuv[None, :, 1:]]
    (y,) = outputs_of(path, inputs, "--soc", "genio-720")
    np.testing.assert_allclose(y, np.tile(rgb.repeat(2, axis=0), (2, 1, 1)), atol=1)

    path = stream(tmp_path, f"soc genio-pro-5100\n{ports}edpa: yuv_to_rgb luma, chroma -> y")
    assert "bad-command" in npusim("validate", path, "--soc", "genio-pro-5100", status=1).codes


@pytest.mark.parametrize(("soc", "engine"), [("genio-720", "mdla"), ("genio-pro-5100", "edpa")])
def test_an_edpa_takes_transposes(soc, engine, tmp_path):
    net = Net()
    turned = net.op(
        "Transpose", net.op("Relu", net.input([4, 32, 48])), perm=[0, 2, 1], name="turn"
    )
    net.op("Relu", turned)
    path, x = net.save(tmp_path / "net.onnx"), net.weights(4, 32, 48)
    assert npusim("run", path, "--soc", soc).layer("turn")["engine"] == engine
    (y,) = outputs_of(path, [x], "--soc", soc)
    np.testing.assert_allclose(y, np.maximum(x, 0).transpose(0, 2, 1), atol=1e-3)


def test_a_dense_blocks_concatenations_copy_only_on_a_genio(tmp_path):
    net = Net()
    features = [net.op("Relu", net.input([1, 16, 8, 8]))]
    for _ in range(3):
        features.append(net.op("Neg", net.op("MaxPool", features[-1], kernel_shape=[1, 1])))
        joined = net.op("Concat", *features, axis=1)
        features.append(net.conv(joined, 16 * len(features), 16, 1))
    net.op("Relu", net.op("Concat", *features, axis=1))
    path, x = net.save(tmp_path / "net.onnx"), net.weights(1, 16, 8, 8)
    times = {
        soc: [
            layer["duration_us"]
            for layer in npusim("run", path, "--soc", soc)["layers"]
            if layer["op"] == "Concat"
        ]
        for soc in ("tda4vm", "genio-720")
    }
    assert times["tda4vm"] == [0] * 4 and min(times["genio-720"]) > 0
    (wanted,) = outputs_of(path, [x], "--soc", "genio-720", "--cpu-only")
    np.testing.assert_allclose(outputs_of(path, [x], "--soc", "genio-720")[0], wanted, atol=1e-3)


def test_a_detectors_heads_get_a_detection_layer():
    figures = ["--set", "c7x.yolo_score_cycles=2", "--set", "c7x.nms_cycles=100000"]
    words = ["run", GRAPHS / "yolox_nano_lite.onnx", "--soc", "tda4vm", *figures]
    plain, detector = npusim(*words), npusim(*words, *options("object_detection:meta_arch_type=6"))
    scores = 85 * (52**2 + 26**2 + 13**2)
    added_us = 1e3 * (detector["latency_ms"] - plain["latency_ms"])
    assert added_us == pytest.approx((2 * scores + 100_000) / 1e3, rel=0.02)
    assert [detector["layers"][-1][key] for key in ("op", "engine")] == ["detection", "c7x"]
    assert detector.codes == plain.codes


@pytest.mark.parametrize(
    ("soc", "way", "named", "milliseconds", "copies"),
    [
        ("tda4vm", "", "onnxruntime python", 1, True),
        ("tda4vm", "--sdk 10.1", "onnxruntime python", 1, True),
        ("tda4vm", "--caller c++", "onnxruntime c++", 0.6, False),
        ("tda4vm", "--runtime native", "native c++", 0.35, False),
        ("genio-720", "", "native c++", 1, True),
        ("genio-720", "--runtime tflite --caller python", "tflite python", 1.65, True),
    ],
)
def test_a_call_costs_what_its_runtime_and_caller_add(soc, way, named, milliseconds, copies):
    figures = settings(
        *("driver.call_time=1 ms", "driver.python_time=400 us", "driver.library_time=250 us"),
        *("driver.copy_cycles=2", "driver.result_copy_cycles=30", "cpu.clock=2 GHz"),
    )
    words = ["run", GRAPHS / "mobilenet_v1.onnx", "--soc", soc, "--precision", "int8"]
    bare, called = npusim(*words, *NO_CALL), npusim(*words, *figures, *way.split())
    copying = (3 * 224 * 224 * 2 + np.prod(bare["outputs"][0]["shape"]) * 30) / 2e6
    assert called["call_ms"] == pytest.approx(milliseconds + copies * copying)
    assert called["latency_ms"] - called["call_ms"] == pytest.approx(bare["latency_ms"], abs=0.01)
    assert called["accelerator_ms"] == pytest.approx(bare["latency_ms"], abs=0.01)
    assert f"{called['runtime']} {called['caller']}" == named


def test_each_layer_on_the_mma_fetches_its_kernel():
    def run(size):
        return npusim("run", SHAPES, "--soc", "am62a", "--set", f"c7x.configure_bytes={size} KiB")

    without, fetching = run(0), run(64)
    before, after = (one["statistics"]["dru0"]["ddr"]["read_bytes"] for one in (without, fetching))
    assert after - before == 65536 * sum(layer["engine"] == "mma" for layer in fetching["layers"])


def test_a_loader_stalls_for_as_long_as_memory_keeps_it_waiting(tmp_path):
    ports = "input x int8[1,64,64,64]\noutput y int8[1,64,64,64]\n"
    path = stream(tmp_path, f"soc genio-700\n{ports}mdla0: copy x -> y")
    slow = settings("ddr.data_rate=400 MT/s", "mdla.buffer_banks=256")
    loader = npusim("run", path, "--soc", "genio-700", *slow)["statistics"]["mdla0"][
        "feature_loader"
    ]
    at_peak = 64**3 / (2 * 4 * 400e6) * 900e6  # Two 32-bit channels, in the MDLA's cycles.
    assert loader["stalled_cycles"] == loader["stalled_by"]["memory"]
    assert at_peak < loader["busy_cycles"] + loader["stalled_cycles"] < 1.25 * at_peak


@pytest.mark.parametrize(("rows", "columns", "squares"), [(64, 96, 2 * 3), (33, 3, 2 * 1)])
def test_an_edpa_transposes_in_whole_squares(rows, columns, squares, tmp_path):
    net = Net()
    net.op("Transpose", net.input([rows, columns]), perm=[1, 0])
    words = ["--soc", "genio-pro-5100", "--precision", "int8"]
    unit = npusim("run", net.save(tmp_path / "net.onnx"), *words)["statistics"]["edpa0"][
        "transposer"
    ]
    assert (unit["squares"], unit["busy_cycles"]) == (squares, 32 * squares)


def test_narrow_streaming_engines_starve_the_mma(tmp_path):
    net = Net()
    net.conv(net.input([1, 128, 32, 32]), 128, 128)
    words = ["run", net.save(tmp_path / "net.onnx"), "--soc", "tda4vm"]
    wide, narrow = (
        npusim(*words, *settings(f"c7x.vector_width={width} B"))["statistics"]["c7x0"]
        for width in (64, 16)
    )
    # Each weight comes once for each block of 64 pixels.
    assert narrow["mma_wait_cycles"] == pytest.approx(128 * 128 * 9 * (32 * 32 / 64) / 16, rel=0.02)
    assert wide["mma_starved_cycles"] == 0 < narrow["mma_starved_cycles"]


@pytest.mark.parametrize(("precision", "share"), [("fp16", 1 / 4), ("int8", 1 / 8)])
def test_a_matrix_fills_one_row_of_the_mdlas_step(precision, share, tmp_path):
    net = Net()
    net.op("MatMul", net.input([1, 64, 256]), net.weights(256, 128))
    words = ["run", net.save(tmp_path / "net.onnx"), "--soc", "genio-720", "--precision", precision]
    for rows, used in (1, share), (8, 1):
        figures = settings("mdla.pointwise_utilization=1", f"mdla.sequence_rows={rows}")
        array = npusim(*words, *figures)["statistics"]["mdla0"]["array"]
        assert array["useful_macs"] / array["issued_macs"] == pytest.approx(used, rel=0.01)


@pytest.mark.parametrize("soc", ["genio-720", "tda4vm"])
@pytest.mark.parametrize("precision", ["int8", "int16"])
def test_a_long_sum_of_two_variables_is_tiled_along_it(soc, precision, tmp_path):
    random, depth = np.random.default_rng(2), 32768
    a = random.uniform(0, 1, (2, 64, depth)).astype("float32")
    b = (random.uniform(0, 1, (2, depth, 64)) * random.uniform(0.1, 1, 64)).astype("float32")
    net = Net()
    net.op("MatMul", net.input(a.shape), net.input(b.shape, name="b"))
    path, words = net.save(tmp_path / "net.onnx"), ["--soc", soc, "--precision", precision]
    result = npusim("run", path, *words)
    (product,) = (layer for layer in result["layers"] if layer["macs"])
    assert not product["fallback_reason"]
    assert product["ddr_bytes"] < 3 * (a.size + b.size) * (1 if precision == "int8" else 2)
    (got,) = outputs_of(path, [a, b], *words)
    np.testing.assert_allclose(got, a @ b, atol=0.01 * (a @ b).max())
    assert np.array_equal(got, outputs_of(path, [a, b], *words, "--emulate")[0])


@pytest.mark.parametrize(
    ("soc", "stored", "successor", "value"),
    [
        ("tda4vm", "c7x.sdk_11_call_time: 500 us", "driver.python_time", "500 us"),
        ("genio-720", "mdla.pointwise_macs: 243", "mdla.sequence_rows", "0.5"),
        ("genio-720", "mdla.attention_macs: 50.2", "mdla.convert_lanes", "128"),
        ("genio-1200", "mdla.attention_macs: 24", "mdla.convert_lanes", "0.5"),
    ],
)
def test_a_replaced_figure_is_carried_over(soc, stored, successor, value, tmp_path):
    (tmp_path / "mine.yaml").write_text(f"version: 1\nextends: {soc}\n{stored}\n")
    assert npusim("socs", tmp_path / "mine.yaml")["figures"][successor]["value"] == value
    warning = npusim("run", SHAPES, "--soc", tmp_path / "mine.yaml").diagnostic("replaced-figure")
    assert stored.split(":")[0] in warning["message"] and successor in warning["message"]


def test_a_way_of_calling_that_changes_nothing_is_named(tmp_path):
    native = ["--soc", "tda4vm", "--runtime", "native"]
    assert "option-ignored" in npusim("compile", SHAPES, *native, "-o", tmp_path / "s.npx").codes
    assert "free-call" in npusim("run", SHAPES, *native, *settings("driver.python_time=3 ms")).codes
    on_arm = npusim("run", SHAPES, "--soc", "tda4vm", "--cpu-only", "--caller", "c++")
    assert "--caller" in on_arm.diagnostic("option-ignored")["message"]


def test_too_many_threads_for_one_soc_leave_the_others_their_rows():
    lines = npusim(
        "run", SHAPES, "--soc", "am68a,am69a", "--threads", 4, status=None
    ).out.splitlines()
    assert any("am68a" in line and "too-few-cores" in line for line in lines)
    assert any("am69a" in line and " ms " in line for line in lines)
