"""Loops, choices and variables, against onnxruntime and LiteRT."""

import time

import numpy as np
import pytest
from frameworks import ON_ARM, assert_survives_accelerators, run_in, simulated, tflite_output
from harness import npusim
from numpy.testing import assert_allclose
from onnx_text import assert_as_onnxruntime, parsed
from tflite_net import TfliteNet

X = np.float32([0.5, 1, 2])
CONSTANTS = {"yes": True, "two": np.float32(2), "most": np.float32(100), "first": np.int64([0])}
DOUBLING = """(float[3] x) => (float[3] y, float[?, 3] steps) {
  y, steps = Loop(%s, yes, x) <body = trip (int64 i, bool on, float[3] v)
      => (bool more, float[3] next, float[3] step) {
    next = Mul(v, two)
    step = Neg(next)
    sum = ReduceSum<keepdims = 0>(next)
    more = Less(sum, most)
  }>
}"""


@pytest.mark.parametrize("limit", ['""', "limit"])
def test_a_loop_ends_when_its_data_say_so(limit, tmp_path):
    model = parsed(tmp_path, DOUBLING % limit, limit=4, **CONSTANTS)
    result = assert_as_onnxruntime(model, [X * 100], [X / 100], [X])
    assumed = "4 trips" if limit == "limit" else "64 trips"
    assert assumed in result.diagnostic("trips-assumed")["message"]
    assert assumed in npusim("run", model, *ON_ARM).diagnostic("trips-assumed")["message"]


def test_an_input_gives_the_trip_count(tmp_path):
    text = """(float[3] x, int64 n) => (float y) {
      zero = Constant<value = float {0}>()
      y = Loop(n, yes, zero) <body = trip (int64 i, bool on, float sum) => (bool more, float next) {
        one = Gather(x, i)
        next = Add(sum, one)
        more = Identity(on)
      }>
    }"""
    model = parsed(tmp_path, text, **CONSTANTS)
    assert_as_onnxruntime(model, *([X, np.array(n)] for n in (0, 1, 3)))


def test_a_loop_slices_by_its_counter(tmp_path):
    text = """(float[3] x, int64 n) => (float[?, 2] pairs) {
      pairs = Loop(n, yes) <body = trip (int64 i, bool on) => (bool more, float[2] pair) {
        begin = Unsqueeze(i, first)
        end = Add(begin, width)
        pair = Slice(x, begin, end)
        more = Identity(on)
      }>
    }"""
    model = parsed(tmp_path, text, width=[2], **CONSTANTS)
    assert_as_onnxruntime(model, [X, np.array(1)], [X, np.array(2)])
    result, _ = run_in(tmp_path, model, [X, np.array(3)], *ON_ARM, status=1)
    assert "passes the end" in result.err


def test_what_a_loop_carries_may_grow(tmp_path):
    text = """(float[3] x) => (float[?] y) {
      y = Loop(limit, yes, x) <body = trip (int64 i, bool on, float[?] all)
          => (bool more, float[?] longer) {
        sum = ReduceSum(all)
        longer = Concat<axis = 0>(all, sum)
        total = Squeeze(sum, first)
        more = Less(total, most)
      }>
    }"""
    model = parsed(tmp_path, text, limit=8, **CONSTANTS)
    assert_as_onnxruntime(model, [X * 100], [X / 100], [X])


def test_a_loop_that_its_data_never_end_is_an_error(tmp_path):
    model = parsed(tmp_path, DOUBLING % '""', **CONSTANTS)
    result, _ = run_in(tmp_path, model, [X * 0], *ON_ARM, status=1)
    assert "has not ended after the 64 trips" in result.err


def test_a_loop_that_nothing_can_end_is_refused_quickly(tmp_path):
    text = """(float[3] x) => (float[3] y) {
      y = Loop("", yes, x) <body = trip (int64 i, bool on, float[3] v) => (bool m, float[3] w) {
        w = Neg(v)
        m = Identity(on)
      }>
    }"""
    started = time.monotonic()
    result = npusim("run", parsed(tmp_path, text, **CONSTANTS), *ON_ARM, status=2)
    assert "limit-exceeded" in result.err and "has not ended" in result.err
    assert time.monotonic() - started < 30


@pytest.mark.parametrize("other", ["Neg(x)", "Concat<axis = 0>(x, x)", "Slice(x, first, first)"])
def test_the_data_choose_a_branch(other, tmp_path):
    text = f"""(float[3] x) => (float[?] y) {{
      sum = ReduceSum<keepdims = 0>(x)
      small = Less(sum, most)
      chosen = If(small) <then_branch = a () => (float[?] p) {{ p = Sqrt(x) }},
                          else_branch = b () => (float[?] q) {{ q = {other} }}>
      y = Mul(chosen, two)
    }}"""
    result = assert_as_onnxruntime(parsed(tmp_path, text, **CONSTANTS), [X * 100], [X])
    assert "both-branches" in result.codes


def variable_in(net):
    handle = net.tensor("resource")
    return net.op("VAR_HANDLE", [], [handle], "Variable", container="", shared_name="total")


def add_to_variable(net, value):
    handle = variable_in(net)
    before = net.op("READ_VARIABLE", [handle], [net.tensor(shape=[3])])
    after = net.op("ADD", [before, value], [net.tensor(shape=[3])], "Add")
    net.op("ASSIGN_VARIABLE", [handle, after], [])


def is_small(net, x):
    total = net.op("SUM", [x, np.int32([0])], table="Reducer")
    return net.op("LESS", [total, np.array(100, "float32")], [net.tensor("bool")])


def accumulating(folder, control):
    """Gives a variable, to which a body adds."""
    net = TfliteNet()
    start, body, other = net.body(), net.body(), net.body()
    start.op("ASSIGN_VARIABLE", [variable_in(start), np.float32([1, 2, 3])], [])
    add_to_variable(body, body.input(X))
    body.op("MUL", [body.inputs[0], np.float32([2])], [body.tensor(shape=[3])], "Mul")
    net.op("CALL_ONCE", [], [], "CallOnce", subgraph=1)
    x, last = net.input(X), [net.tensor(shape=[3])]
    if control == "WHILE":
        is_small(other, other.input(X))
        net.op("WHILE", [x], last, "While", body_subgraph=2, condition_subgraph=3)
    else:
        other.op("NEG", [other.input(X)], [other.tensor(shape=[3])])
        net.op("IF", [is_small(net, x), x], last, "If", then_subgraph=2, else_subgraph=3)
    total = net.op("READ_VARIABLE", [variable_in(net)], [net.tensor(shape=[3])])
    net.op("ADD", [total, last[0]], [net.tensor(shape=[3])], "Add")
    return net.save(folder)


@pytest.mark.parametrize("control", ["WHILE", "IF"])
def test_a_variable_that_a_body_assigns_lasts_between_inferences(control, tmp_path):
    model = accumulating(tmp_path, control)
    for x in X, X * 100:
        for inferences in 1, 3:
            for how in [], ["--emulate"]:
                got = simulated(model, [x], *ON_ARM, *how, "--repeat", inferences)
                assert_allclose(got, tflite_output(model, [x], inferences), rtol=1e-6)
    assert_survives_accelerators(model, [X])


def test_a_while_that_never_ends_is_an_error(tmp_path):
    result, _ = run_in(tmp_path, accumulating(tmp_path, "WHILE"), [X * 0], *ON_ARM, status=1)
    assert "has not ended" in result.err
