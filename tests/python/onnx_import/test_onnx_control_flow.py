"""If, Loop, Scan, functions and sequences, against ONNX Runtime."""

import faltung
import numpy as np
import onnx.parser
import pytest
from onnx_nodes import assert_same, run_faltung, run_onnx_runtime

X = np.random.default_rng(0).standard_normal((5, 3)).astype(np.float32)
CONSTANTS = """<int64 zero = {0}, int64 one = {1}, int64 two = {2}, int64 five = {5}, int64 many = {3000},
  int64[1] first = {0}, int64[1] pair = {2}, bool yes = {1}, bool no = {0}, float half = {0.5},
  float[3] w = {1.0, -2.0, 3.0}>"""


def model_of(nodes, functions=""):
    """The nodes have `x`, `n` and CONSTANTS, and give `y`."""
    header = '<ir_version: 10, opset_import: ["" : 18, "local" : 1]>'
    return onnx.parser.parse_model(
        f"{header} g (float[5, 3] x, int64 n) => (y) {CONSTANTS} {{{nodes}}} {functions}"
    )


def feeds_of(n):
    return {"x": X, "n": np.array(n)}


def function(text):
    return f'<domain: "local", opset_import: ["" : 18, "local" : 1]> {text}'


def loop(operands, nodes, results="next", outputs="y"):
    """The body has the round `i`, the condition `c` and `state`, and gives `on`."""
    nodes += "" if "on =" in nodes else " on = Identity(c)"
    body = f"b (int64 i, bool c, state) => (bool on, {results}) {{{nodes}}}"
    return f"{outputs} = Loop({operands}) <body = {body}> "


def branch(condition, then, otherwise, output="y"):
    """The branches give `t` and `e`."""
    graphs = f"then_branch = a () => (t) {{{then}}}, else_branch = b () => (e) {{{otherwise}}}"
    return f"{output} = If({condition}) <{graphs}> "


IS_SMALL = "small = Less(n, five) "
ROW = "row = Gather(x, i) next = Add(state, row) "
WINDOW = "from = Unsqueeze(i, first) to = Add(from, pair) part = Slice(x, from, to, first) "

GRAPHS = {
    "branches that capture": IS_SMALL + branch("small", "t = Mul(x, w)", "e = Sub(x, half)"),
    "a branch that is a constant": IS_SMALL
    + branch("small", "t = Constant<value = float[3] {4.0, 5.0, 6.0}>()", "e = Identity(w)"),
    "a guarded index": IS_SMALL + branch("small", "t = Gather(x, n)", "e = Neg(w)"),
    "a guarded division": "isZero = Equal(n, zero) " + branch("isZero", "t = Neg(n)", "e = Div(five, n)"),
    "nested branches": IS_SMALL
    + branch(
        "small",
        "isZero = Equal(n, zero) t = If(isZero) <then_branch = p () => (u) {u = Abs(w)},"
        " else_branch = q () => (v) {v = Gather(x, n)}>",
        "e = Neg(w)",
    ),
    "a known branch": "size = Size(x) big = Greater(size, five)"
    + branch("big", "t = Transpose(x)", "e = Identity(x)"),
    "branches that give sequences": IS_SMALL
    + branch(
        "small", "t = SequenceConstruct(x, w)", "a = Neg(x) b = Abs(w) e = SequenceConstruct(a, b)", "both"
    )
    + "p = SequenceAt(both, zero) q = SequenceAt(both, one) y = Mul(p, q)",
    "a count from the data": loop("n, yes, x", "next = Mul(state, w)"),
    "a count and no condition": loop('five, "", w', ROW),
    "a condition and no count": loop('"", yes, x', "next = Mul(state, w) on = Less(i, n)"),
    "an early exit": loop("five, yes, w", ROW + "on = Less(i, n)"),
    "a start from the data": IS_SMALL + loop("five, small, w", ROW),
    "rows": loop("five, yes, w", ROW + "out = Neg(next)", "next, out", "last, y"),
    "rows of scalars": loop("many, yes, n", "next = Add(state, i) out = Neg(next)", "next, out", "last, y"),
    "rows of no rounds": loop("zero, yes, w", ROW + "out = Neg(row)", "next, float[3] out", "last, y"),
    "rows of a loop that never starts": loop(
        "five, no, w", ROW + "out = Neg(row)", "next, float[3] out", "last, y"
    ),
    "rows until a known exit": loop(
        "five, yes, w", ROW + "on = Less(i, two) out = Neg(next)", "next, out", "last, y"
    ),
    "rows while a counter is small": loop(
        '"", yes, one',
        "next = Add(state, two) on = Less(next, many) out = Mul(next, n)",
        "next, out",
        "last, y",
    ),
    "an exit before an index is out of range": loop(
        "many, yes, w",
        ROW + "following = Add(i, one) on = Less(following, five) out = Neg(next)",
        "next, out",
        "last, y",
    ),
    "a growing state": loop("two, yes, x", "next = Concat<axis = 0>(state, x)"),
    "a growing state and no rounds": loop("zero, yes, x", "next = Concat<axis = 0>(state, x)"),
    "a moving window": loop(
        "two, yes, w", WINDOW + "s = ReduceSum<keepdims = 0>(part, first) next = Add(state, s)"
    ),
    "a window that leaves its axis": loop(
        "five, yes, w", WINDOW + "s = ReduceSum<keepdims = 0>(part, first) next = Add(state, s)"
    ),
    "a branch in a loop": loop(
        "n, yes, w",
        "inside = Less(i, five)"
        + branch("inside", "r = Gather(x, i) t = Add(state, r)", "e = Neg(state)", "next"),
    ),
    "a loop in a branch": IS_SMALL + branch("small", loop("n, yes, w", ROW, outputs="t"), "e = Neg(w)"),
    "a triangle of loops": loop(
        "five, yes, w",
        "next = Loop(i, yes, state) <body = inner (int64 j, bool d, s) => (bool e, t)"
        " {e = Identity(d) r = Gather(x, j) m = Mul(r, w) t = Add(s, m)}>",
    ),
    "states that swap": "a = Neg(x) y, z = Loop(n, yes, x, a)"
    " <body = b (int64 i, bool c, p, q) => (bool on, u, v) {on = Identity(c) u = Identity(q) v = Add(p, q)}>",
    "a list that grows": "empty = SequenceEmpty()"
    + loop("five, yes, empty", "row = Gather(x, i) next = SequenceInsert(state, row)", outputs="all")
    + "y = ConcatFromSequence<axis = -1, new_axis = 1>(all)",
    "a list that is read": "rows = SplitToSequence<keepdims = 0>(x)"
    + loop("five, yes, w", "row = SequenceAt(rows, i) next = Mul(state, row)"),
    "list operations": "parts = SplitToSequence(x, two) less = SequenceErase(parts, one)"
    " more = SequenceInsert(less, x, zero) count = SequenceLength(more) back = Neg(count)"
    " head = SequenceAt(more, back) most = SequenceInsert(more, head) y = ConcatFromSequence<axis = 0>(most)",
    "a mapped list": "parts = SplitToSequence(x, two) mapped = SequenceMap(parts, w)"
    " <body = b (float[?, 3] p, float[3] q) => (float[?, 3] r) {m = Mul(p, q) r = Add(m, half)}>"
    " y = ConcatFromSequence<axis = 0>(mapped)",
    "a scan": "last, y = Scan(w, x) <num_scan_inputs = 1, body = b (s, r) => (t, u)"
    " {t = Add(s, r) u = Mul(t, w)}>",
    "a scan backwards and across": "last, y = Scan(half, x, x) <num_scan_inputs = 2,"
    " scan_input_axes = [1, -1], scan_input_directions = [1, 0],"
    " scan_output_axes = [-1], scan_output_directions = [1],"
    " body = b (s, p, q) => (t, u) {m = ReduceSum<keepdims = 0>(p) t = Add(s, m) u = Mul(q, t)}>",
    "nested scans": "y = Scan(x) <num_scan_inputs = 1, body = b (r) => (sums) {last, sums = Scan(half, r)"
    " <num_scan_inputs = 1, body = c (s, e) => (t, u) {t = Add(s, e) u = Neg(t)}>}>",
}


@pytest.mark.parametrize("name", GRAPHS)
def test_graph(name):
    model = model_of(GRAPHS[name])
    compiled = faltung.compile(model.SerializeToString(), threads=1)
    for n in (0, 3, 7):
        assert_same(compiled(**feeds_of(n)), run_onnx_runtime(model, feeds_of(n))[0], f"n = {n}")


def test_attributes_pass_through_calls_and_subgraphs():
    inner = "Leak <slope: float = 0.25> (a) => (b) {b = LeakyRelu<alpha: float = @slope>(a)}"
    either = branch("c", "t = local.Leak<slope: float = @given>(a)", "e = local.Leak(a)", "m")
    outer = f'Choose <given> (c, a, top) => (b) {{{either} b = Clip(m, "", top)}}'
    nodes = "p = local.Choose<given = 2.0>(small, x, half) q = local.Choose(small, x) y = Add(p, q)"
    model = model_of(IS_SMALL + nodes, function(inner) + function(outer))
    for n, slope in ((0, 2), (7, 0.25)):
        want = np.where(X > 0, np.minimum(X, 0.5) + X, X * (slope + 0.25))
        assert_same(run_faltung(model, feeds_of(n))[0], want)


@pytest.mark.parametrize(
    "nodes",
    [
        loop("n, yes, w", ROW),
        "big = Greater(n, two)" + branch("big", loop("n, yes, w", ROW, outputs="t"), "e = Neg(w)"),
        "big = Greater(n, two)" + branch("big", "t = Gather(x, n)", "e = Neg(w)"),
    ],
)
def test_an_index_is_checked_within_regions(nodes):
    compiled = faltung.compile(model_of(nodes).SerializeToString(), threads=1)
    assert compiled(**feeds_of(4)).shape == (3,)
    with pytest.raises(IndexError, match="an index is out of range for an axis of 5"):
        compiled(**feeds_of(6))


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        (IS_SMALL + branch("small", "t = Neg(x)", "e = Neg(w)"), "which is taken depends on the data"),
        (loop("n, yes, x", "next = Concat<axis = 0>(state, x)"), "a value that it carries changes"),
        (
            loop("n, yes, w", ROW + "out = Neg(row)", "next, out", "last, y"),
            "depends on the number of its rounds",
        ),
        (loop('"", yes, w', "next = Neg(state)"), "it has more than 4096 rounds"),
    ],
)
def test_refusal(nodes, message):
    with pytest.raises(faltung.Error, match=message):
        run_faltung(model_of(nodes), feeds_of(1))
