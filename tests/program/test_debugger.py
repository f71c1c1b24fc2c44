"""`npusim debug`, `run --expect` and the critical path."""

import json
import os
import pty
import re
import subprocess

import numpy as np
import pytest
from harness import PICTURES, PROGRAM, ROOT, SHAPES, npusim

MATMUL = ROOT / "firmware/examples/jacinto/matmul.npasm"
BROKEN = ROOT / "firmware/examples/broken"
A, B = np.split(np.random.default_rng(1).integers(-128, 128, (96, 32), "int8"), [64])
Y = A.astype("int32") @ B


@pytest.fixture
def given(tmp_path):
    np.savez(tmp_path / "in.npz", a=A, b=B)
    return ["--soc", "tda4vm", "--input", tmp_path / "in.npz"]


def line_of(words):
    return 1 + [words in line for line in MATMUL.read_text().splitlines()].index(True)


def answers(stream, words, *commands, status=0):
    out = npusim("debug", stream, *words, input="\n".join(commands), status=status).out
    return [answer.partition("\n")[2] for answer in out.split("(npusim) ")[1:]]


def numbers(text):
    return [int(word) for word in re.findall(r"-?\d+", text)]


def test_a_breakpoint_stops_before_its_command_writes(given, tmp_path):
    line = line_of("signal computed=1")
    saves = [f"save sums[0] {tmp_path}/{name}.npy" for name in ("before", "after it")]
    said = answers(MATMUL, given, f"b {line}", "r", saves[0], "p rows[0, 2]", "finish", saves[1])
    assert f"matmul.npasm:{line}) starts" in said[1] and "matmul rows[0], right" in said[1]
    assert numbers(said[3]) == A[2].tolist()
    assert set(np.load(tmp_path / "before.npy").view("uint8").flat) == {0xA5}
    assert np.array_equal(np.load(tmp_path / "after it.npy"), Y[:16])


def test_stepping_sees_the_times_of_a_plain_run(given):
    layers = npusim("run", MATMUL, *given)["layers"]
    for before in [], ["continue", "start", "start"]:
        said = "".join(answers(MATMUL, given, *before, *["s"] * 12))
        seen = re.findall(r"At ([\d.]+) us: command (\d+)", said)
        assert len(seen) >= 8
        for time, command in seen:
            assert float(time) == pytest.approx(layers[int(command)]["start_us"], abs=2e-3)


def test_a_watchpoint_names_each_writer_and_the_change(given):
    said = answers(MATMUL, given, "watch rows[0,0,0]", "c", "c", "who rows[0]", "who rows[1]", "c")
    assert f"from -91 to {A[0, 0]}" in said[1] and f"from {A[0, 0]} to {A[32, 0]}" in said[2]
    assert f":{line_of('a[32:48]')})" in said[3] and f":{line_of('a[16:32]')})" in said[4]
    assert said[5].startswith("The stream ended")


def test_it_stops_at_a_time_a_command_and_a_read(given):
    start = npusim("run", MATMUL, *given)["layers"][4]["start_us"]
    stops = ["tbreak time 1 us", "break command 4", "rwatch sums[1]", "info b", "run"]
    said = answers(MATMUL, given, *stops, "who y", "c", "info s", "delete 2", "c", "info b")
    assert said[4] == "Breakpoint 1, at 1.000 us.\n" and "poison" in said[5]
    assert f"Breakpoint 2, at {start:.3f} us" in said[6] and re.search(r"computed +1", said[7])
    assert "copy sums[1]" in said[9] and "time" not in said[10]


def test_it_stops_at_a_models_layer():
    words = ["--soc", "genio-720", "--input", next(PICTURES.iterdir())]
    said = answers(
        SHAPES, words, "break layer classifier", "run", "next", "info operands", "p/f $in0[0]"
    )
    assert "layer classifier" in said[1] and "$in0" in said[3] and said[4].startswith("[")


def test_values_print_as_codes_reals_or_bits(tmp_path):
    (tmp_path / "s.npasm").write_text(
        "npasm 1\nsoc tda4vm\noutput y int8(0.5,1)[2,2]\n"
        "constant c int8(0.5,1)[2,2] = [-3,1,2,101]\ndru0: copy c -> y\n"
    )
    said = answers(tmp_path / "s.npasm", ["--soc", "tda4vm"], "r", "p y", "p/f y", "p /x y+3")
    assert said[1:] == ["[[ -3   1]\n [  2 101]]\n", "[[ -2   0]\n [0.5  50]]\n", "[65]\n"]
    said = answers(tmp_path / "s.npasm", ["--soc", "tda4vm"], "r", "x y[1]", "x/3xb output0")
    assert said[1:] == ["[02 65]\n", "[fd 01 02]\n"]


def test_a_deadlock_stops_it_and_shows_who_waits_for_whom():
    text = BROKEN / "deadlock.npasm"
    soc = re.search(r"^soc (\S+)", text.read_text(), re.M)[1]
    said = answers(text, ["--soc", soc], "run", "bt", "info queues", status=1)
    assert "[deadlock]" in said[0]
    assert said[1].count("signals that") == 2 and said[2].count(">=") == 2


def test_a_fault_stops_it_at_its_command():
    text = BROKEN / "read-only.npasm"
    soc = re.search(r"^soc (\S+)", text.read_text(), re.M)[1]
    said = answers(text, ["--soc", soc], "run", "list", "c", "c", status=1)
    assert "[bus-error]" in said[0] and "->" in said[1] and "`run`" in said[3]


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("prunt y", "no command 'prunt'"),
        ("p rws", "'rows'"),
        ("p rows[2]", "only 2"),
        ("p int8[9999999]@l2", "ends past"),
        ("p $in0", "no command"),
        ("b 999", "line 999"),
        ("b command 99", "no command 99"),
        ("b time soon", "no place"),
        ("delete 4", "no breakpoint 4"),
        ("save y", ".npy"),
        ("step -1", "no count"),
        ("continue 3", "nothing after it"),
    ],
)
def test_a_wrong_command_is_explained_and_fails_a_script(command, words, given):
    said = answers(MATMUL, given, command, "run", status=2)
    assert words in said[0] and "ended" in said[1]


def test_a_script_may_come_from_windows(given):
    clean = answers(MATMUL, given, "b 20", "run", "info queues")
    assert answers(MATMUL, given, "\ufeffB 20\r", "\r", "RUN\r", "Info Queues\r") == clean


def test_at_a_terminal_an_empty_line_repeats_and_mistakes_do_not_fail():
    ours, theirs = pty.openpty()
    os.write(ours, b"oops\nstep\n\nquit\n")
    command = [PROGRAM, "debug", MATMUL, "--soc", "tda4vm"]
    done = subprocess.run(command, stdin=theirs, capture_output=True, text=True, timeout=60)
    assert done.returncode == 0 and done.stdout.count(" starts.") == 2


def test_the_up_arrow_recalls_a_command():
    ours, theirs = pty.openpty()
    command = [PROGRAM, "debug", MATMUL, "--soc", "tda4vm"]
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, env=environment) as child:
        os.close(theirs)
        shown = b""
        for keys in b"stepx\x7f\n", b"\x1b[A\n", b"quit\n":
            answer = b""
            while not answer.endswith(b"(npusim) "):
                answer += os.read(ours, 4096)
            shown += answer
            os.write(ours, keys)
    assert child.returncode == 0 and shown.count(b" starts.") == 2


def test_expect_holds_outputs_against_files(given, tmp_path):
    np.save(tmp_path / "output_0.npy", Y)
    Y.tofile(tmp_path / "y.bin")
    for expected in "output_0.npy", "y.bin", ".":
        assert (
            "outputs-match" in npusim("run", MATMUL, *given, "--expect", tmp_path / expected).codes
        )
    off = Y.copy()
    off[5, 7] += 100
    np.save(tmp_path / "off.npy", off)
    words = [MATMUL, *given, "--expect", tmp_path / "off.npy"]
    message = npusim("run", *words, status=1).diagnostic("outputs-differ")["message"]
    assert "1 of 2048" in message and "[5,7]" in message
    share = 100 / np.abs(off).max()
    npusim("run", *words, "--tolerance", 1.01 * share)
    npusim("run", *words, "--tolerance", 0.99 * share, status=1)
    np.save(tmp_path / "off.npy", Y[1:])
    assert "off.npy" in npusim("run", *words, status=2).err
    assert "--input" in npusim("run", *words[:3], *words[5:], status=2).err


@pytest.mark.parametrize(
    ("right", "wrong", "extra"),
    [
        ("copy a[32:48]", "copy a[31:47]", ""),
        ("copy a[32:48]", "copy a[31:47]", "dru0: fill -> right\n"),
        (
            "computed=2: matmul rows[1], right",
            "computed=2: matmul rows[1], int8[32,32]{1,32}@right",
            "",
        ),
        ("-> y[0:16]", "-> y[0:32:2]", ""),
    ],
)
def test_expect_names_the_first_command_that_differs(right, wrong, extra, given, tmp_path):
    (tmp_path / "bad.npasm").write_text(MATMUL.read_text().replace(right, wrong) + extra)
    words = [tmp_path / "bad.npasm", *given, "--no-validate", "--expect", MATMUL]
    [command] = npusim("run", *words, status=1).diagnostic("first-difference")["commands"]
    assert command["line"] == line_of(right)


@pytest.mark.parametrize("slow", ["dru", "c7x"])
def test_the_critical_path_follows_the_slower_branch(slow, tmp_path):
    rows = {"dru": 1, "c7x": 1} | {slow: 256}
    (tmp_path / "s.npasm").write_text(f"""npasm 1
soc tda4vm
input x int8[256,256]
output y int8[256]
buffer loads int8[256,256] in l2
buffer work int8[256,256] in l2
semaphore loaded, worked, summed
dru0 signal loaded: copy x[0:{rows["dru"]}] -> loads[0:{rows["dru"]}]
c7x0 signal worked: fill -> work[0:{rows["c7x"]}]
c7x0 wait loaded signal summed: add loads[0], work[0] -> work[0]
dru0 wait summed: copy work[0] -> y
""")
    trace = tmp_path / "trace.json"
    result = npusim("run", tmp_path / "s.npasm", "--soc", "tda4vm", "--trace", trace)
    path = result["critical_path"]
    wanted = [0 if slow == "dru" else 1, 2, 3]
    assert [step["first_command"] for step in path] == wanted
    assert [step["waited_for"] for step in path][1:] == [
        slow == "dru" and "loaded>=1" or None,
        "summed>=1",
    ]
    events = [one for one in json.loads(trace.read_text())["traceEvents"] if one["ph"] == "X"]
    marked = [one for one in events if one["args"].get("critical")]
    assert [one["args"]["number"] for one in marked] == wanted
    length = marked[-1]["ts"] + marked[-1]["dur"] - marked[0]["ts"]
    assert sum(step["busy_us"] + step["idle_us"] for step in path) == pytest.approx(
        length, abs=3e-3
    )


def test_save_spares_the_inputs_and_takes_quotes(given, tmp_path):
    np.save(tmp_path / "a.npy", A), np.save(tmp_path / "b.npy", B)
    words = [*given[:2], "--input", tmp_path / "a.npy", "--input", tmp_path / "b.npy"]
    saves = f"save y {tmp_path}/a.npy", "save y ~/y.npy", f'save y\t"{tmp_path}/my y.npy"'
    said = answers(MATMUL, words, "run", *saves, status=2)
    assert "would replace" in said[1] and "only a shell" in said[2]
    assert np.array_equal(np.load(tmp_path / "a.npy"), A)
    assert np.array_equal(np.load(tmp_path / "my y.npy"), Y)


def test_a_place_that_will_not_stop_the_run_is_pointed_out(given):
    line = line_of("signal computed=1")
    places = f"b matmul.npasm:{line}", f"b other.npasm:{line}", "b conv:0", "p computed"
    said = answers(MATMUL, given, *places, "run", "b time 1ns", status=2)
    assert f"at line {line}" in said[0] and "does not come from other.npasm" in said[1]
    assert "no layer named 'conv:0'" in said[2] and "info semaphores" in said[3]
    assert "has passed" in said[5]


def test_the_outputs_never_replace_what_they_are_held_against(given, tmp_path):
    np.save(tmp_path / "output_0.npy", Y + 1)
    for expected in tmp_path, tmp_path / "output_0.npy":
        words = ["--expect", expected, "--output-dir", tmp_path]
        assert "would replace" in npusim("run", MATMUL, *given, *words, status=2).err
    assert np.array_equal(np.load(tmp_path / "output_0.npy"), Y + 1)


def test_a_nan_is_no_small_difference_and_weights_are_asked_for(tmp_path):
    np.save(tmp_path / "nan.npy", np.full((1, 3), np.nan, "float32"))
    run = ["run", SHAPES, "--soc", "g720", "--input", PICTURES / "circle.png", "--expect"]
    assert "by up to nan" in npusim(*run, tmp_path / "nan.npy", status=1).err
    npusim("compile", SHAPES, "--soc", "tda4vm", "-o", tmp_path / "hollow.npx")
    assert "hollow.npx has no weights" in npusim(*run, tmp_path / "hollow.npx", status=2).err
