"""How labels files and folders' names give each sample its class."""

import numpy as np
import pytest
from harness import Net, npusim


@pytest.fixture
def judge(tmp_path):
    """Runs a classifier that is always right on `files`, of which the nth is of class n."""

    def run(files, labels=None, classes=None, status=0):
        scores = np.eye(classes or len(files), dtype="float32")
        net = Net()
        net.op("Relu", net.input([1, len(scores)]))
        for name, sample in zip(files, scores, strict=False):
            (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
            np.save(tmp_path / "in" / name, sample[None])
        words = ["--soc", "g720", "--cpu-only", "--input-dir", tmp_path / "in"]
        if labels is not None:
            (tmp_path / "labels").write_bytes(
                labels.encode() if isinstance(labels, str) else labels
            )
            words += ["--labels", tmp_path / "labels"]
        return npusim("run", net.save(tmp_path / "net.onnx"), *words, status=status)

    return run


def judged(result):
    return result["test_set"]["judged"], result["test_set"]["top1"]


@pytest.mark.parametrize(
    "labels",
    [
        "cat/1.npy 0\nhot dog/1.npy 1\n",
        "./cat/1.npy\t0\n./hot dog/1.npy\t1\n",
        "/elsewhere/val/cat/1.npy 0\n/elsewhere/val/hot dog/1.npy 1\n",
        '\ufefffile,label\r\n"cat\\1.npy",0,\r\n\r\n"Hot Dog\\1.NPY",1,\r\n',
    ],
)
def test_a_list_tells_files_of_one_name_apart(labels, judge):
    assert judged(judge(["cat/1.npy", "hot dog/1.npy"], labels)) == (2, 1)


def test_a_file_does_not_get_its_namesakes_class(judge):
    result = judge(["cat/1.npy", "dog/1.npy"], "cat/1.npy 0")
    assert judged(result) == (1, 1)
    assert "dog/1.npy" in result.diagnostic("samples-left-out")["message"]


@pytest.mark.parametrize("line", ["b.npy 2", "b.npy 1.0", "b.npy,", "b.npy -1"])
def test_a_line_without_a_class_is_named(line, judge):
    assert line in judge(["a.npy", "b.npy"], f"a.npy 0\n{line}", status=2).err


@pytest.mark.parametrize(
    ("files", "labels"),
    [
        (["cat/1.npy", "dog/2.npy"], "1.npy 0\n2.npy 1\n2.npy 0"),
        (["cat/1.npy", "dog/2.npy"], "house cat\npet dog\nhot dog"),
    ],
)
def test_a_sample_of_several_classes_is_left_out(files, labels, judge):
    result = judge(files, labels, classes=3)
    assert judged(result) == (1, 1)
    assert "several classes" in result.diagnostic("samples-left-out")["message"]


def test_a_whole_label_wins_over_a_word(judge):
    assert judged(judge(["hot dog/1.npy", "dog/1.npy"], "hot dog\ndog")) == (2, 1)


@pytest.mark.parametrize(
    ("folders", "classes", "severity", "said"),
    [
        (["a", "b"], 2, "note", "a, b"),
        ([str(number) for number in range(1, 11)], 10, "warning", "1, 10, 2"),
        (["a", "b"], 3, "note", "no top-1"),
    ],
)
def test_a_guess_from_the_folders_is_stated(folders, classes, severity, said, judge):
    result = judge([f"{name}/x.npy" for name in folders], classes=classes)
    found = result.diagnostic("classes-unknown")
    assert found["severity"] == severity and said in found["message"]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_is_read_by_its_mark(encoding, judge):
    files, labels = ["\u732b/1.npy", "b/1.npy"], "\u732b\r\nb"
    assert judged(judge(files, ("\ufeff" + labels).encode(encoding))) == (2, 1)
    assert "UTF-16" in judge(files, labels.encode(encoding), status=2).err
