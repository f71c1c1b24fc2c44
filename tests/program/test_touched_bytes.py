"""An operator pays for the bytes that it touches, and computes on those that it fetched."""

import numpy as np
import pytest
from harness import BOTH_FAMILIES, Net, npusim, options, outputs_of
from numpy.testing import assert_allclose

RANDOM = np.random.default_rng(1)
TABLE = RANDOM.normal(size=(4096, 64)).astype("float32")
IMAGE = TABLE.reshape(1, 4, 256, 256)
IDS = np.int64([[7, -1, 2000, 7]])
POINTS = np.float32([[[[-1, -1], [1, 1], [5, 0]]]])


def check(model, inputs, wanted, options, tolerance, folder):
    words = []
    for index, value in enumerate(inputs):
        np.save(folder / f"{index}.npy", value)
        words += ["--input", folder / f"{index}.npy"]
    valued, timed = npusim("run", model, *words, *options), npusim("run", model, *options)
    assert valued["ddr"]["read_bytes"] < TABLE.size / 3
    assert (valued["latency_ms"], valued["ddr"]) == (timed["latency_ms"], timed["ddr"])
    assert_allclose(outputs_of(model, inputs, *options)[0], wanted, atol=tolerance)


@pytest.mark.parametrize("soc", BOTH_FAMILIES)
def test_an_embedding_reads_its_rows(soc, tmp_path):
    net = Net()
    net.op("Relu", net.op("Gather", TABLE, net.input(IDS.shape, dtype="int64")))
    wanted = TABLE[IDS].clip(0)
    check(net.save(tmp_path / "net.onnx"), [IDS], wanted, ["--soc", soc], 0.03, tmp_path)


@pytest.mark.parametrize(
    "op, x, operands, attributes, wanted",
    [
        ("GatherND", TABLE, [IDS.T], {}, TABLE[IDS[0]]),
        ("GatherElements", TABLE, [IDS], {}, TABLE[IDS, range(4)]),
        ("Gather", IMAGE, [np.int64([9, 3])], {"axis": 2}, IMAGE[:, :, [9, 3]]),
        ("Slice", TABLE, np.int64([[4000], [0], [0], [-500]]), {}, TABLE[4000:0:-500]),
        ("MaxPool", IMAGE, [], {"kernel_shape": [1, 1], "strides": [32, 2]}, IMAGE[..., ::32, ::2]),
        (
            "Resize",
            IMAGE,
            [np.float32([]), np.float32([1, 1, 1 / 32, 1])],
            {"coordinate_transformation_mode": "asymmetric"},
            IMAGE[:, :, ::32],
        ),
        (
            "GridSample",
            IMAGE,
            [POINTS],
            {"align_corners": 1},
            np.stack([IMAGE[..., :1, 0], IMAGE[..., -1:, -1], np.zeros((1, 4, 1))], -1),
        ),
    ],
)
def test_what_is_skipped_is_not_read(op, x, operands, attributes, wanted, tmp_path):
    net = Net()
    net.op(op, net.input(x.shape), *operands, **attributes)
    options = ["--soc", "tda4vm", "--cpu-only"]
    check(net.save(tmp_path / "net.onnx"), [x], wanted, options, 0, tmp_path)


@pytest.mark.parametrize("soc", BOTH_FAMILIES)
def test_an_index_past_the_table_is_an_error(soc, tmp_path):
    net = Net()
    net.op("Gather", TABLE, net.input([1], dtype="int64"))
    model = net.save(tmp_path / "net.onnx")
    np.save(tmp_path / "ids.npy", np.int64([4096]))
    result = npusim("run", model, "--soc", soc, "--cpu-only", "-i", tmp_path / "ids.npy", status=1)
    assert "4096" in result.err


@pytest.mark.parametrize("rows", [50, 9000])
@pytest.mark.parametrize("cores", [1, 2])
def test_a_gather_larger_than_the_sram_runs_in_tiles(rows, cores, tmp_path):
    random = np.random.default_rng(3)
    table = random.integers(-127, 128, (rows, 64)).astype("float32")
    indices = random.integers(0, rows, 20000)
    net = Net()
    net.op("Gather", net.op("Neg", net.input(table.shape)), indices, axis=0)
    model = net.save(tmp_path / "net.onnx")
    split = options(f"advanced_options:num_cores={cores}", "advanced_options:inference_mode=2")
    words = ["--soc", "am69a", "--sdk", "11.2", *split * (cores > 1)]
    assert not npusim("run", model, *words)["layers"][-1]["fallback_reason"]
    np.testing.assert_allclose(outputs_of(model, [table], *words)[0], -table[indices], atol=1)
