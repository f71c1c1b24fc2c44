"""Operators that the importers build from others, against onnxruntime and LiteRT."""

import numpy as np
import pytest
from frameworks import assert_survives_accelerators, simulated, tflite_output
from numpy.testing import assert_allclose, assert_array_equal
from onnx_text import assert_as_onnxruntime, parsed
from tflite_net import TfliteNet

RANDOM = np.random.default_rng(1)


def normal(*shape):
    return RANDOM.normal(size=shape).astype("float32")


@pytest.mark.parametrize("tokens", [1, 3])
@pytest.mark.parametrize(
    "settings", ["", ", local_window_size = 2", ", softcap = 1.5", ", do_rotary = 1"]
)
def test_grouped_attention_with_a_past(tokens, settings, tmp_path):
    tables = ", cosines, sines" if "rotary" in settings else ""
    text = f"""(float[1, {tokens}, 64] q, float[1, {tokens}, 32] k, float[1, {tokens}, 32] v,
        float[1, 2, 5, 16] keys, float[1, 2, 5, 16] values, int32[1] last, int32 total)
        => (y, all_keys, all_values) {{
      y, all_keys, all_values =
        com.microsoft.GroupQueryAttention<num_heads = 4, kv_num_heads = 2{settings}>(
          q, k, v, keys, values, last, total{tables})
    }}"""
    angles = normal(16, 8)
    model = parsed(tmp_path, text, cosines=np.cos(angles), sines=np.sin(angles))
    fresh = [normal(1, tokens, width) for width in (64, 32, 32)]
    lengths = [np.int32([4 + tokens]), np.array(5 + tokens, "int32")]
    assert_as_onnxruntime(model, [*fresh, *normal(2, 1, 2, 5, 16), *lengths])


@pytest.mark.parametrize("interleaved", [0, 1])
@pytest.mark.parametrize("shape", [(1, 3, 32), (1, 2, 3, 16)])
@pytest.mark.parametrize("turned, table", [(8, 4), (8, 8), (16, 8)])
def test_rotating_a_part_of_each_head(turned, table, shape, interleaved, tmp_path):
    text = f"""(float{list(shape)} x, int64[1, 3] places) => (y) {{
      y = com.microsoft.RotaryEmbedding<
        num_heads = 2, rotary_embedding_dim = {turned}, interleaved = {interleaved}>(
          x, places, cosines, sines)
    }}"""
    angles = normal(8, table)
    model = parsed(tmp_path, text, cosines=np.cos(angles), sines=np.sin(angles))
    assert_as_onnxruntime(model, [normal(*shape), np.int64([[1, 2, 7]])])


@pytest.mark.parametrize("bits, zeros", [(4, "uint8"), (4, "float32"), (8, "uint8")])
@pytest.mark.parametrize("depth", [64, 40])
def test_blocked_weights_with_zero_points(bits, zeros, depth, tmp_path):
    text = f"""(float[2, {depth}] x) => (y) {{
      y = com.microsoft.MatMulNBits<K = {depth}, N = 5, bits = {bits}, block_size = 16>(
        x, codes, scales, zeros)
    }}"""
    blocks = -(-depth // 16)
    packed = RANDOM.integers(0, 256, (5, -(-blocks * bits // 8)), "uint8")
    model = parsed(
        tmp_path,
        text,
        codes=RANDOM.integers(0, 256, (5, blocks, 2 * bits), "uint8"),
        scales=normal(5, blocks) / 2**bits,
        zeros=packed if zeros == "uint8" else normal(5, blocks) + 8,
    )
    assert_as_onnxruntime(model, [normal(2, depth)])


@pytest.mark.parametrize(
    "node, weights",
    [
        ("ConvTranspose<strides = [2, 1, 2], pads = [1, 0, 1, 0, 1, 1]>(x, w)", (4, 3, 3, 2, 3)),
        ("ConvTranspose<strides = [3, 2, 2], output_padding = [2, 0, 1]>(x, w)", (4, 3, 2, 2, 2)),
        ("ConvTranspose<group = 2, dilations = [2, 1, 1]>(x, w)", (4, 3, 3, 2, 2)),
        ("Conv<group = 2, strides = [2, 1, 2], pads = [1, 0, 1, 2, 1, 0]>(x, w)", (6, 2, 3, 2, 2)),
        ("MaxPool<kernel_shape = [2, 3, 2], strides = [2, 2, 2], ceil_mode = 1>(x)", ()),
        ("AveragePool<kernel_shape = [3, 2, 2], pads = [1, 1, 0, 1, 0, 1]>(x)", ()),
    ],
)
def test_windows_over_three_axes(node, weights, tmp_path):
    model = parsed(
        tmp_path, f"(float[2, 4, 5, 4, 3] x) => (y) {{ y = {node} }}", w=normal(*weights)
    )
    assert_as_onnxruntime(model, [normal(2, 4, 5, 4, 3)])


@pytest.mark.parametrize(
    "builtin, padding, size",
    [
        ("CONV_3D", "SAME", None),
        ("CONV_3D", "VALID", None),
        ("CONV_3D_TRANSPOSE", "SAME", [1, 8, 5, 11, 2]),
        ("CONV_3D_TRANSPOSE", "VALID", [1, 9, 6, 14, 2]),
    ],
)
def test_tflite_convolves_volumes(builtin, padding, size, tmp_path):
    x, weights = normal(1, 4, 5, 6, 2), normal(3, 2, 3, 2, 2)
    net = TfliteNet()
    inputs = [np.int32(size), weights, net.input(x)] if size else [net.input(x), weights]
    strides = {"stride_d": 2, "stride_h": 1, "stride_w": 2}
    net.op(builtin, [*inputs, normal(2)], table="Volume", padding=padding, **strides)
    model = net.save(tmp_path)
    assert_allclose(simulated(model, [x]), tflite_output(model, [x]), atol=1e-5, strict=True)
    assert_survives_accelerators(model, [x])


@pytest.mark.parametrize("part", ["REAL", "IMAG", "COMPLEX_ABS"])
@pytest.mark.parametrize("lengths", [(4, 8), (8, 4), (1, 16)])
def test_a_real_transform_over_two_axes(part, lengths, tmp_path):
    x = normal(2, 4, 8)
    net = TfliteNet()
    net.op(part, [net.op("RFFT2D", [net.input(x), np.int32(lengths)], [net.tensor("complex64")])])
    model = net.save(tmp_path)
    assert_allclose(simulated(model, [x]), tflite_output(model, [x]), atol=1e-5, strict=True)
    assert_survives_accelerators(model, [x])


def test_noise_has_its_distribution_and_follows_its_seed(tmp_path):
    def noise(seed):
        text = f"""(float[100, 100] x) => (y) {{
          y = RandomNormalLike<mean = 3.0, scale = 2.0, seed = {seed}>(x)
        }}"""
        return simulated(parsed(tmp_path, text), [normal(100, 100)])

    first = noise(1.0)
    # Four standard errors of the mean of 10,000 values.
    assert_allclose([first.mean(), first.std()], [3, 2], atol=0.08)
    assert_array_equal(noise(1.0), first)
    assert abs(np.corrcoef(first.ravel(), noise(2.0).ravel())[0, 1]) < 0.04
