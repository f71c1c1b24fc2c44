"""TFLite's integer kernels and options, against its reference kernels."""

import re

import numpy as np
import pytest
from frameworks import ON_ARM, run_in, simulated, tflite_output
from harness import npusim
from numpy.testing import assert_array_equal
from tflite_net import SCHEMA, TfliteNet

RANDOM = np.random.default_rng(1)


def assert_as_tflite(net, folder, *inputs):
    model = net.save(folder)
    assert_array_equal(simulated(model, inputs), tflite_output(model, inputs))


def random_codes(dtype, shape):
    return RANDOM.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype)


@pytest.mark.parametrize("dtype, zero", [("int8", -100), ("int16", 0)])
@pytest.mark.parametrize(
    "builtin, options",
    [
        ("SQRT", {}),
        ("NEG", {}),
        ("GELU", {"table": "Gelu"}),
        ("GELU", {"table": "Gelu", "approximate": True}),
    ],
)
def test_every_code(builtin, options, dtype, zero, tmp_path):
    codes = np.iinfo(dtype)
    x = np.arange(zero if builtin == "SQRT" else codes.min, codes.max + 1, dtype=dtype)
    net = TfliteNet()
    result = net.tensor(dtype, x.shape, 3.7 / codes.max, zero // 2)
    net.op(builtin, [net.input(x, scale=6.1 / codes.max, zero=zero)], [result], **options)
    assert_as_tflite(net, tmp_path, x)


@pytest.mark.parametrize(
    "builtin, options",
    [
        ("ADD", {"table": "Add"}),
        ("ADD", {"table": "Add", "shifts_int16": False}),
        ("SUB", {"table": "Sub"}),
        ("MAXIMUM", {}),
    ],
)
def test_16_bits_with_scales_that_are_powers_of_two(builtin, options, tmp_path):
    a, b = random_codes("int16", (2, 500))
    net = TfliteNet()
    inputs = [net.input(a, scale=2**-12), net.input(b, scale=2**-14)]
    net.op(builtin, inputs, [net.tensor("int16", a.shape, 2**-12)], **options)
    assert_as_tflite(net, tmp_path, a, b)


@pytest.mark.parametrize("bias_type", ["INT32", "INT64"])
def test_the_type_of_a_missing_bias_decides_the_rounding(bias_type, tmp_path):
    x = random_codes("int16", (1, 5, 5, 8))
    net = TfliteNet()
    weights = net.constant(random_codes("int8", (8, 3, 3, 8)).clip(-127), scale=0.0013)
    inputs = [np.int32(x.shape), weights, net.input(x, scale=1.1e-4)]
    options = {"stride_w": 1, "stride_h": 1, "bias_type": bias_type}
    result = net.tensor("int16", x.shape, 1.7e-4)
    net.op("TRANSPOSE_CONV", inputs, [result], "TransposeConv", **options)
    assert_as_tflite(net, tmp_path, x)


@pytest.mark.parametrize(
    "there, back, encoding", [("QUANTIZE", "DEQUANTIZE", (0.5, 1)), ("CAST", "CAST", ())]
)
def test_4_bit_results_saturate(there, back, encoding, tmp_path):
    x = np.linspace(-20, 20, 64, dtype="float32")
    net = TfliteNet()
    narrow = net.op(there, [net.input(x)], [net.tensor("int4", x.shape, *encoding)])
    net.op(back, [narrow], [net.tensor(shape=x.shape)])
    assert_as_tflite(net, tmp_path, x)


def test_64_bit_integers_keep_every_digit(tmp_path):
    big = np.int64(2**60 + 1)
    x = np.int64([0, 1])
    net = TfliteNet()
    padded = net.op(
        "PADV2", [net.input(x), np.int32([[1, 0]]), np.int64([big])], [net.tensor("int64", [3])]
    )
    steps = net.op("RANGE", [big, big + 5, np.int64(2)], [net.tensor("int64", [3])])
    net.op("ADD", [padded, steps], [net.tensor("int64", [3])], "Add")
    assert_as_tflite(net, tmp_path, x)


@pytest.mark.parametrize(
    "builtin, table, options, named",
    [
        ("SOFTMAX", "Softmax", {"beta": 1, "later": 1}, "option 1 of SoftmaxOptions"),
        ("RELU", "LeakyRelu", {"alpha": 0.5}, "option 0 of LeakyReluOptions"),
        ("MAX_POOL_2D", "Pool", {"padding": 2}, "padding 2"),
    ],
)
def test_an_option_that_nothing_reads_is_refused(builtin, table, options, named, tmp_path):
    later = tmp_path / "later.fbs"
    later.write_text(SCHEMA.read_text().replace("{ beta: float; }", "{ beta: float; later: int; }"))
    net = TfliteNet()
    net.op(builtin, [net.input(np.zeros((1, 2, 2, 1), "float32"))], None, table, **options)
    result = npusim("run", net.save(tmp_path, later), *ON_ARM, status=1)
    assert named in result.diagnostic("unsupported-feature")["message"]


def test_the_importer_reads_every_option_in_its_schema():
    sources = "".join(path.read_text() for path in SCHEMA.parent.glob("*.cpp"))
    tables = re.findall(r"table \w+Options {([^}]*)}", SCHEMA.read_text())
    fields = {name for table in tables for name in re.findall(r"(\w+): [^;(]+;", table)}
    assert len(fields) > 40
    fields.remove("depth_multiplier")  # It follows from the shapes, and only `probe` writes it.
    assert [name for name in fields if not re.search(rf"[.>]{name}\(\)", sources)] == []


def test_each_signature_can_run_and_none_is_left_out_silently(tmp_path):
    x = np.float32([1, -2])
    net, other = TfliteNet(), TfliteNet()
    other.codes = net.codes
    net.op("NEG", [net.input(x)])
    other.op("ABS", [other.input(x)])
    model = net.save(
        tmp_path,
        subgraphs=[net.subgraph(), other.subgraph()],
        signatures=[{"key": "encode"}, {"key": "decode", "subgraph": 1}],
    )
    result, (first,) = run_in(tmp_path, model, [x], *ON_ARM)
    assert "'decode'" in result.diagnostic("several-signatures")["message"]
    assert_array_equal(first, -x)
    result, (second,) = run_in(tmp_path, model, [x], *ON_ARM, "--signature", "decode")
    assert "several-signatures" not in result.codes
    assert_array_equal(second, abs(x))
    assert "'encode'" in npusim("run", model, *ON_ARM, "--signature", "other", status=2).err
