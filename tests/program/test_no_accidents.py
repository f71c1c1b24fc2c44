"""No guard passes, and nothing is misread, because of a slip in a script or a file."""

import shutil
import subprocess

import numpy as np
import onnx
import pytest
from harness import PICTURES, PROGRAM, SHAPES, Net, npusim, options

ARM = ["--soc", "tda4vm", "--cpu-only"]


@pytest.mark.parametrize(
    "words",
    [
        ["--max-latency", ""],
        ["--max-latency", " "],
        ["--max-latency", "nan"],
        ["--max-latency=", "5"],
        ["--expect", ""],
        ["--input-dir", ""],
        ["--precision", ""],
        ["--require-full-offload="],
        ["--json", "--require-full-offload"],
        ["--labels", "--max-latency=1"],
        ["--output-dir", "-c", "2"],
        ["--html"],
        ["--option", "deny_list:layer_type="],
        ["--mean", "1,,"],
        [""],
    ],
    ids=" ".join,
)
def test_a_missing_value_is_wrong_usage(words, tmp_path):
    command = [PROGRAM, "run", SHAPES, "--soc", "tda4vm", *words]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 2 and "[usage]" in done.stderr and not any(tmp_path.iterdir())


def test_a_negative_number_is_a_value():
    npusim("run", SHAPES, *ARM, "-i", PICTURES / "circle.png", "--mean", "-1")


def test_expect_notices_an_output_that_the_model_lacks(tmp_path):
    words = ["run", SHAPES, *ARM, "-i", PICTURES / "circle.png"]
    npusim(*words, "--output-dir", tmp_path)
    npusim(*words, "--expect", tmp_path)
    shutil.copy(tmp_path / "output_0.npy", tmp_path / "output_2.npy")
    found = npusim(*words, "--expect", tmp_path, status=1).diagnostic("outputs-differ")
    assert "output_2.npy" in found["message"]


@pytest.mark.parametrize(
    ("text", "status"),
    [("---\n{}\n---\n", 0), ("{}\n---\nl3.size: 3 MiB", 2), ("{}\n...\nl3.size: 3 MiB", 2)],
)
def test_a_second_yaml_document_is_refused(text, status, tmp_path):
    (tmp_path / "soc.yaml").write_text(text.format("version: 1\nextends: tda4vm"))
    result = npusim("socs", tmp_path / "soc.yaml", status=status)
    assert ("soc.yaml:4: a second YAML document" in result.err) == (status == 2)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("graph,precison,latency_ms\nM,int16,1", "did you mean 'precision'"),
        ("graph,latency_ms,Option\nM,1,--sdk 10.1", "did you mean 'options'"),
        ("graph,latency_ms,latency_ms\nM,1,2", "two columns"),
        ("graph,latency_ms,scored\nM,1,maybe", "row 2: scored"),
        ('graph,latency_ms,notes\nM,1,"cold\nM,2,fine\n', "row 2: a quote"),
        ('graph,latency_ms,notes\nM,1,"cold\nM,2,warm"\nM,3,', "row 2: a quote"),
        ('graph,latency_ms,notes\nM,1,\nM,2,"cold', "row 3: a quote"),
    ],
)
def test_a_slip_in_measurements_is_named(text, said, tmp_path):
    (tmp_path / "times.csv").write_text(text.replace("M", str(SHAPES)))
    assert said in npusim("calibrate", tmp_path / "times.csv", "--soc", "tda4vm", status=2).err


def test_other_columns_may_hold_any_text(tmp_path):
    rows = f'graph,latency_ms,notes\n{SHAPES},1,"two\nlines"\n{SHAPES},1,a 5" panel'
    (tmp_path / "times.csv").write_text(rows)
    result = npusim("calibrate", tmp_path / "times.csv", "--soc", "tda4vm", "--quick")
    assert len(result["rows"]) == 2 and "notes" in result.diagnostic("option-ignored")["message"]


def test_one_label_too_many_must_be_the_background(tmp_path):
    labels = tmp_path / "labels.txt"
    words = ["run", SHAPES, *ARM, "-i", PICTURES / "circle.png", "--labels", labels]
    labels.write_text("__background__\ncircle\nsquare\ntriangle")
    assert npusim(*words).out.splitlines()[-3].endswith("circle")
    labels.write_text("circle\nsquare\ntriangle\n# the end")
    assert "'circle' or '# the end' is one too many" in npusim(*words, status=2).err


def difference(folder, first, second):
    net = Net()
    net.op("Sub", net.input([1], first), net.input([1], second))
    return net.save(folder / "net.onnx")


def test_files_that_are_named_after_other_inputs_are_refused(tmp_path):
    model = difference(tmp_path, "left", "right")
    for name in "Right", "other":
        np.save(tmp_path / f"{name}.npy", np.ones(1, "float32"))
    words = ["run", model, *ARM, "-i", "Right.npy", "-i", "other.npy"]
    assert "order other.npy, Right.npy" in npusim(*words, cwd=tmp_path, status=2).err


def test_numbered_files_keep_their_order_whatever_the_inputs_are_called(tmp_path):
    model = difference(tmp_path, "input_1", "input_2")
    (tmp_path / "samples/a").mkdir(parents=True)
    for index, value in enumerate([5, 1]):
        np.save(tmp_path / f"samples/a/input_{index}.npy", np.full(1, value, "float32"))
    npusim("run", model, *ARM, "--input-dir", "samples", "--output-dir", "out", cwd=tmp_path)
    assert np.load(tmp_path / "out/a/output_0.npy") == 4


def test_an_archive_is_a_sample(tmp_path):
    model = difference(tmp_path, "a", "b")
    (tmp_path / "samples").mkdir()
    for value in range(3):
        np.savez(tmp_path / f"samples/{value}.npz", b=np.ones(1), a=np.full(1, value, "float32"))
    npusim("run", model, *ARM, "--input-dir", "samples", "--output-dir", "out", cwd=tmp_path)
    assert [np.load(tmp_path / f"out/{n}.npz/output_0.npy")[0] for n in range(3)] == [-1, 0, 1]
    words = ["compile", model, "--soc", "tda4vm", "--calibrate", "samples", "-o", "net.npx"]
    assert npusim(*words, cwd=tmp_path)["calibrated"]


def test_ceil_mode_invents_no_window(tmp_path):
    net = Net()  # ONNX's formula gives ceil((1 - 2) / 1 + 1) = 0 rows.
    net.op("MaxPool", net.input([1, 1, 1, 1]), kernel_shape=[2, 2], ceil_mode=1)
    assert "does not fit" in npusim("run", net.save(tmp_path / "net.onnx"), *ARM, status=2).err


def pictures(folder, batch):
    net = Net()
    net.conv(net.input([batch, 8, 16, 16]), 8, 8)
    return net.save(folder / f"batch{batch}.onnx")


@pytest.mark.parametrize("cores", [1, 4])
def test_a_batch_counts_as_its_frames(cores, tmp_path):
    mode = options("advanced_options:inference_mode=1", f"advanced_options:num_cores={cores}")
    result = npusim("run", pictures(tmp_path, 8), "--soc", "am69a", *mode)
    assert result["fps"] == pytest.approx(8e3 / result["latency_ms"])
    assert "with 8 in each call" in result.out


def test_socs_side_by_side_give_their_precisions():
    words = ["run", SHAPES, "--soc", "am68a,genio-720"]
    mixed = npusim(*words)
    assert [report["precision"] for report in mixed["socs"]] == ["int8", "fp16"]
    assert "fp16" in mixed.out and "unlike-precisions" in mixed.codes
    assert "unlike-precisions" not in npusim(*words, "--precision", "int8").codes


def test_a_sweep_redoes_a_point_when_another_of_its_files_changes(tmp_path):
    apart = {"save_as_external_data": True, "location": "weights", "size_threshold": 0}
    onnx.save(onnx.load(pictures(tmp_path, 1)), str(tmp_path / "net.onnx"), **apart)
    (tmp_path / "study.yaml").write_text("version: 1\nmodels: [net.onnx]\nsocs: [tda4vm]")
    words = ["sweep", tmp_path / "study.yaml", "-o", tmp_path / "results"]
    for _ in range(2):
        (tmp_path / "weights").rename(tmp_path / "away")
        npusim(*words, status=1)
        (tmp_path / "away").rename(tmp_path / "weights")
        assert npusim(*words)["rows"][0]["status"] == "ok"
    assert npusim(*words)["simulated"] == 0


def test_a_study_takes_a_workload_and_all_among_other_socs(tmp_path):
    model = pictures(tmp_path, 1).name
    (tmp_path / "mine.yaml").write_text("version: 1\nextends: tda4vm")
    load = f"version: 1\nduration: 10 ms\nmodels: [{{model: {model}, rate: 100}}]"
    (tmp_path / "load.yaml").write_text(load)
    study = "version: 1\nmodels: [load.yaml]\nsocs: [all, mine.yaml]\nobjectives: [fps]"
    (tmp_path / "study.yaml").write_text(study)
    rows = npusim("sweep", tmp_path / "study.yaml", "-o", tmp_path / "results")["rows"]
    shipped = [soc["name"] for soc in npusim("socs")["socs"]]
    assert [row["soc"] for row in rows if row["latency_ms"]] == [*shipped, "mine.yaml"]
