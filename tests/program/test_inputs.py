"""Pictures, calibration folders and labels are read in full, or the user is told what is not."""

import io
import struct
import zlib

import numpy as np
import pytest
from harness import Net, npusim
from PIL import Image, ImageOps

EXIF_ORIENTATION = 0x0112
RANDOM = np.random.default_rng(1)
ON_ARM = ["--soc", "tda4vm", "--cpu-only"]


def noise(height=8, width=8, top=256):
    return Image.fromarray(RANDOM.integers(0, top, (height, width, 3), "uint8"))


def seen_by_a_model(path, shape, *words, dtype="uint8"):
    net = Net()
    net.op("Relu", net.input([1, *shape], dtype=dtype))
    model = net.save(path.with_name("seen.onnx"))
    npusim("run", model, *ON_ARM, "--input", path, "--output-dir", path.parent, *words)
    return np.load(path.with_name("output_0.npy"))[0].astype(float)


@pytest.fixture
def model(tmp_path):
    net = Net()
    net.conv(net.input([1, 3, 8, 8]), 3, 4)
    return net.save(tmp_path / "conv.onnx")


@pytest.fixture
def tensor(tmp_path):
    np.save(tmp_path / "x.npy", RANDOM.random((1, 3, 8, 8), "float32"))
    return tmp_path / "x.npy"


@pytest.mark.parametrize("form", ["jpg", "png", "webp", "tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_photograph_is_turned_upright(orientation, form, tmp_path):
    exif, path = Image.Exif(), tmp_path / f"photo.{form}"
    exif[EXIF_ORIENTATION] = orientation
    settings = {"quality": 95, "subsampling": 0} if form == "jpg" else {"lossless": True}
    picture = noise(16, 24)
    picture.save(path, exif=exif, **settings)
    picture.info["exif"] = exif.tobytes()
    wanted = np.asarray(ImageOps.exif_transpose(Image.open(path) if form == "jpg" else picture))
    assert np.abs(seen_by_a_model(path, wanted.shape) - wanted).max() <= (form == "jpg")


@pytest.mark.parametrize("form", ["png", "tif", "pgm"])
def test_a_grey_picture_keeps_its_16_bits(form, tmp_path):
    levels, path = RANDOM.integers(0, 1 << 16, (6, 7), "uint16"), tmp_path / f"depth.{form}"
    if form == "pgm":
        path.write_bytes(b"P5\n7 6\n65535\n" + levels.astype(">u2").tobytes())
    else:
        Image.fromarray(levels).save(path)

    def seen(*words, dtype="float32"):
        return seen_by_a_model(path, (6, 7, 1), *words, dtype=dtype)[..., 0]

    np.testing.assert_allclose(seen(), levels / 65535, rtol=1e-6)
    assert np.array_equal(seen("--scale", 1), levels)
    assert np.array_equal(seen(dtype="int32"), levels)
    assert np.array_equal(seen(dtype="uint8"), levels >> 8)


def test_a_colour_picture_of_16_bits_counts_to_255_in_fractions(tmp_path):
    levels, path = RANDOM.integers(0, 1 << 16, (6, 7, 3)), tmp_path / "deep.ppm"
    path.write_bytes(b"P6\n7 6\n65535\n" + levels.astype(">u2").tobytes())
    seen = seen_by_a_model(path, (6, 7, 3), "--scale", 1, dtype="float32")
    np.testing.assert_allclose(seen, levels / 257, rtol=1e-6)


def test_a_picture_of_floats_is_refused(model, tmp_path):
    Image.fromarray(RANDOM.random((8, 8), "float32")).save(tmp_path / "metres.tif")
    assert ".npy" in npusim("run", model, *ON_ARM, "--input", tmp_path / "metres.tif", status=2).err


@pytest.mark.parametrize(
    ("name", "form", "mode"),
    [
        ("a.bmp", "BMP", "RGB"),
        ("a.BMP", "BMP", "P"),
        ("a.webp", "WEBP", "RGB"),
        ("a.tif", "TIFF", "RGB"),
        ("a.ppm", "PPM", "RGB"),
        ("a.gif", "GIF", "P"),
        ("a.png", "PNG", "RGBA"),
        ("a.png", "PNG", "L"),
        ("a.png", "PNG", "LA"),
        ("a.png", "PNG", "1"),
        ("a.tif", "TIFF", "CMYK"),
        ("misnamed.jpg", "PNG", "RGB"),
        ("unnamed", "WEBP", "RGB"),
    ],
)
def test_each_format_gives_its_pixels(name, form, mode, tmp_path):
    noise(6, 7).convert(mode).save(tmp_path / name, form, lossless=True)
    picture = Image.open(tmp_path / name).convert("RGB")
    assert np.array_equal(seen_by_a_model(tmp_path / name, (6, 7, 3)), picture)
    grey = seen_by_a_model(tmp_path / name, (6, 7, 1))[..., 0]
    assert np.abs(grey - picture.convert("L")).max() <= 2


@pytest.mark.parametrize("compression", ["raw", "tiff_lzw", "jpeg"])
@pytest.mark.parametrize("orientation", [1, 3, 6])
def test_a_tiff_in_ycbcr_gives_its_colours(compression, orientation, tmp_path):
    ramp = np.linspace(0, 60, 16 * 24).reshape(16, 24, 1)
    stored = Image.fromarray((ramp + [180, 30, 60]).astype("uint8")).convert("YCbCr")
    stored.save(tmp_path / "a.tif", compression=compression, tiffinfo={274: orientation})
    upright = np.rot90(stored.convert("RGB"), {1: 0, 3: 2, 6: -1}[orientation])
    # Pillow rounds down where libtiff rounds to nearest, and JPEG loses a little.
    most = 4 if compression == "jpeg" else 1
    assert np.abs(seen_by_a_model(tmp_path / "a.tif", upright.shape) - upright).max() <= most


@pytest.mark.parametrize("form", ["jpeg", "png", "bmp", "webp", "tiff", "gif", "ppm"])
@pytest.mark.parametrize("kept", [0, 0.01, 0.6])
def test_a_picture_that_was_cut_short_is_refused(form, kept, model, tmp_path):
    whole = io.BytesIO()
    noise(64, 64).save(whole, form)
    path = tmp_path / f"cut.{form}"
    path.write_bytes(whole.getvalue()[: int(kept * whole.tell())])
    error = npusim("run", model, *ON_ARM, "--input", path, status=2).err
    assert error.startswith(f"error [bad-input]: {path} is damaged")


def test_a_picture_past_the_limit_is_refused_from_its_header(model, tmp_path):
    noise().save(tmp_path / "huge.png")
    data = bytearray((tmp_path / "huge.png").read_bytes())
    data[16:24] = struct.pack(">II", 60_000, 60_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (tmp_path / "huge.png").write_bytes(data)
    error = npusim("run", model, *ON_ARM, "--input", tmp_path / "huge.png", status=2).err
    assert "[limit-exceeded]" in error


def test_calibration_reads_every_format_and_subfolder(model, tmp_path):
    def stream_from(folder):
        words = ["--soc", "tda4vm", "--calibrate", tmp_path / folder, "-o", tmp_path / "s.npx"]
        return npusim("compile", model, *words), (tmp_path / "s.npx").read_bytes()

    (tmp_path / "flat").mkdir()
    for index, name in enumerate(["a.png", "cats/b.bmp", "dogs/small/c.webp"]):
        before = stream_from("flat")[1] if index else None
        picture, path = noise(top=60 * (index + 1)), tmp_path / "tree" / name
        path.parent.mkdir(parents=True)
        picture.save(path, lossless=True)
        picture.save(tmp_path / f"flat/{index}.png")
        result, stream = stream_from("tree")
        assert before != stream == stream_from("flat")[1]
        assert "samples-left-out" not in result.codes

    (tmp_path / "tree/cats/loop").symlink_to(tmp_path / "tree")
    (tmp_path / "tree/cats/photo.cr2").write_bytes(bytes(9))
    result, again = stream_from("tree")
    assert again == stream
    assert result.diagnostic("samples-left-out")["message"].endswith("(s): cats/photo.cr2")


@pytest.mark.parametrize("form", ["png", "jpg", "webp", "bmp", "tif"])
def test_a_folders_processes_read_pictures_after_their_parent_did(form, model, tmp_path):
    (tmp_path / "set").mkdir()
    for index in range(3):
        noise(300, 400).save(tmp_path / f"set/{index}.{form}")
    npusim("run", model, *ON_ARM, "--input-dir", tmp_path / "set", "--output-dir", tmp_path / "out")
    assert len(list((tmp_path / "out").rglob("*.npy"))) == 3


def test_a_loose_file_is_no_sample_for_two_inputs(tensor, tmp_path):
    net = Net()
    net.op("Add", net.input([1, 3, 8, 8], "a"), net.input([1, 3, 8, 8], "b"))
    (tmp_path / "samples/cats/0").mkdir(parents=True)
    for name in ["loose.npy", "cats/0/a.npy", "cats/0/b.npy"]:
        (tmp_path / "samples" / name).symlink_to(tensor)
    words = ["--soc", "tda4vm", "--calibrate", tmp_path / "samples", "-o", tmp_path / "s.npx"]
    result = npusim("compile", net.save(tmp_path / "add.onnx"), *words)
    assert result["calibrated"]
    assert result.diagnostic("samples-left-out")["message"].endswith(": loose.npy")


@pytest.mark.parametrize("option", ["--mean=127.5", "--scale=2", "--crop", "--bgr"])
def test_picture_options_are_refused_for_tensors(option, model, tensor, tmp_path):
    stream, raw = tmp_path / "s.npx", tmp_path / "x.bin"
    np.load(tensor).tofile(raw)
    npusim("compile", model, "--soc", "g720", "-o", stream)
    for words in [
        ["run", model, "--input", tensor],
        ["run", stream, "--input", raw],
        ["compare", model, tensor],
        ["compile", model, "--calibrate", tmp_path, "-o", stream],
    ]:
        error = npusim(*words, "--soc", "g720", option, status=2).err
        assert f"only pictures take {option.split('=')[0]}" in error


def test_picture_options_may_be_for_the_calibration_alone(model, tensor, tmp_path):
    (tmp_path / "pictures").mkdir()
    noise().save(tmp_path / "pictures/a.png")
    words = ["--input", tensor, "--calibrate", tmp_path / "pictures", "--scale", "0.004"]
    result = npusim("run", model, "--soc", "tda4vm", *words)
    assert "x.npy is used as it is" in result.diagnostic("option-ignored")["message"]


@pytest.mark.parametrize(
    "words",
    [
        "--bgr",
        "--calibrate absent",
        "--precision int16 --cpu-only",
        "--activations symmetric",
        "--weight-scales per-tensor",
    ],
)
def test_an_option_that_does_nothing_is_named(words, model):
    result = npusim("run", model, "--soc", "g720", *words.split())
    assert words.split()[0] in result.diagnostic("option-ignored")["message"]


@pytest.mark.parametrize(("count", "shown"), [(3, None), (5, "c4"), (6, "c5"), (7, None)])
def test_labels_must_suit_the_classes(count, shown, tmp_path):
    net = Net()
    net.op("Relu", net.input([1, 5]))
    np.save(tmp_path / "x.npy", np.arange(5, dtype="float32"))
    (tmp_path / "labels.txt").write_text(
        "background\n" + "".join(f"c{index}\n" for index in range(1, count))
    )
    words = ["--input", tmp_path / "x.npy", "--labels", tmp_path / "labels.txt"]
    result = npusim("run", net.save(tmp_path / "net.onnx"), *ON_ARM, *words)
    assert result.out.split("Output 0")[1].splitlines()[1].split()[2:] == [shown] * bool(shown)
    assert (f"has {count} labels, but the model has 5 classes" in result.err) == (not shown)
