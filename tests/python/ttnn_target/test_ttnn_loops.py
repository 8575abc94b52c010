"""Loops on a counter, written by hand. NumPy gives the numbers."""

import numpy as np
import pytest

ROWS = np.random.default_rng(0).standard_normal((12, 2, 32), np.float32)


def tensor(rows):
    return f"tensor<{rows}x2x32xf32>"


WHOLE, SLAB, PAIR = tensor(12), tensor(4), tensor(2)


def looping(state, body, results, steps=3):
    """`state` maps names to first values and types, and `body` ends by returning their next values."""
    types = ", ".join(kind for _, kind in state.values())
    firsts = ", ".join(f"%{name} = %{first}" for name, (first, _) in state.items())
    *lines, returned = body.strip().splitlines()
    given = ", ".join(
        f"%loop#{list(state).index(name) + 1}" if name in state else f"%{name}" for name in results
    )
    given_types = ", ".join(state[name][1] if name in state else WHOLE for name in results)
    numbers = [f"%c{n} = stablehlo.constant dense<{n}> : tensor<i64>" for n in range(13)]
    zeros = [f"%zeros{n} = stablehlo.constant dense<0.0> : {tensor(n)}" for n in (2, 4, 8, 12)]
    return "\n".join([
        f"func.func @main(%x: {WHOLE}) -> ({given_types}) {{", *numbers, *zeros,
        f"%loop:{len(state) + 1} = stablehlo.while(%t = %c0, {firsts}) : tensor<i64>, {types} cond {{",
        f"%more = stablehlo.compare LT, %t, %c{steps} : (tensor<i64>, tensor<i64>) -> tensor<i1>",
        "stablehlo.return %more : tensor<i1> } do {",
        "%at = stablehlo.multiply %t, %c4 : tensor<i64>",
        "%offsets = stablehlo.iota dim = 0 : tensor<4xi64>",
        "%ats = stablehlo.broadcast_in_dim %at, dims = [] : (tensor<i64>) -> tensor<4xi64>",
        "%rows = stablehlo.add %ats, %offsets : tensor<4xi64>",
        *lines,
        "%next = stablehlo.add %t, %c1 : tensor<i64>",
        f"stablehlo.return %next, {returned} : tensor<i64>, {types} }}",
        f"return {given} : {given_types} }}",
    ])  # fmt: skip


def read(source, start="%at", length=12):
    types = f"({tensor(length)}, tensor<i64>, tensor<i64>, tensor<i64>) -> {SLAB}"
    return f"stablehlo.dynamic_slice {source}, {start}, %c0, %c0, sizes = [4, 2, 32] : {types}"


def write(target, slab, start="%at", length=12):
    types = f"({tensor(length)}, {SLAB}, tensor<i64>, tensor<i64>, tensor<i64>) -> {tensor(length)}"
    return f"stablehlo.dynamic_update_slice {target}, {slab}, {start}, %c0, %c0 : {types}"


def gather(source, rows, length):
    return f""""stablehlo.gather"({source}, {rows}) <{{slice_sizes = array<i64: 1, 2, 32>,
        dimension_numbers = #stablehlo.gather<offset_dims = [1, 2], collapsed_slice_dims = [0],
        start_index_map = [0], index_vector_dim = 1>}}> : ({tensor(length)}, tensor<4xi64>) -> {SLAB}"""


@pytest.fixture
def check(run_ttnn, assert_close, assert_memory_is_bounded):
    def run(module, *wanted, weights=()):
        done = run_ttnn(module, [ROWS], weights=weights)
        for got, want in zip(done.results, wanted, strict=True):
            assert_close(got, want, 1e-6)
        assert_memory_is_bounded(done.messages, done.library)
        return done

    return run


@pytest.mark.parametrize("weights", [(), (0,)])
def test_a_history_is_carried(check, weights):
    body = f"""
      %slab = {read("%x")}
      %joined = stablehlo.concatenate %history, %slab, dim = 0 : ({PAIR}, {SLAB}) -> {tensor(6)}
      %earlier = stablehlo.slice %joined [0:4, 0:2, 0:32] : ({tensor(6)}) -> {SLAB}
      %sum = stablehlo.add %earlier, %slab : {SLAB}
      %last = stablehlo.slice %slab [2:4, 0:2, 0:32] : ({SLAB}) -> {PAIR}
      %written = {write("%y", "%sum")}
      %last, %written"""
    module = looping({"history": ("zeros2", PAIR), "y": ("zeros12", WHOLE)}, body, ["y"])
    run = check(module, ROWS + np.concatenate([0 * ROWS[:2], ROWS[:-2]]), weights=weights)
    assert "has no i64" not in run.messages


def test_a_ring_stays_on_the_device(check):
    body = f"""
      %slab = {read("%x")}
      %place = stablehlo.remainder %at, %c8 : tensor<i64>
      %filled = {write("%ring", "%slab", "%place", 8)}
      %five = stablehlo.constant dense<5> : tensor<4xi64>
      %eight = stablehlo.constant dense<8> : tensor<4xi64>
      %behind = stablehlo.add %rows, %five : tensor<4xi64>
      %places = stablehlo.remainder %behind, %eight : tensor<4xi64>
      %late = {gather("%filled", "%places", 8)}
      %written = {write("%y", "%late")}
      %filled, %written"""
    module = looping({"ring": ("zeros8", tensor(8)), "y": ("zeros12", WHOLE)}, body, ["y"])
    run = check(module, np.concatenate([0 * ROWS[:3], ROWS[:-3]]))
    assert run.library.calls["to_torch"] == run.library.calls["from_torch"] == 3


def test_rows_come_in_any_order_and_are_clamped(check):
    table = [3, 3, 3, 4, 11, 9, 7, 5, -2, 2, 6, 40]
    body = f"""
      %table = stablehlo.constant dense<{table}> : tensor<12xi64>
      %picked = stablehlo.dynamic_slice %table, %at, sizes = [4]
          : (tensor<12xi64>, tensor<i64>) -> tensor<4xi64>
      %negated = stablehlo.negate %x : {WHOLE}
      %found = {gather("%negated", "%picked", 12)}
      %slab = stablehlo.abs %found : {SLAB}
      %written = {write("%y", "%slab")}
      %written"""
    run = check(looping({"y": ("zeros12", WHOLE)}, body, ["y"]), abs(ROWS[np.clip(table, 0, 11)]))
    assert (run.library.calls["repeat"], run.library.calls["embedding"]) == (1, 0)


@pytest.mark.parametrize(("limit", "slices"), [(12, 0), (6, 1), (0, 0)])
def test_a_mask_copies_only_where_it_changes(check, limit, slices):
    body = f"""
      %slab = {read("%x")}
      %root = stablehlo.sqrt %slab : {SLAB}
      %limit = stablehlo.constant dense<{limit}> : tensor<4xi64>
      %valid = stablehlo.compare LT, %rows, %limit : (tensor<4xi64>, tensor<4xi64>) -> tensor<4xi1>
      %mask = stablehlo.broadcast_in_dim %valid, dims = [0] : (tensor<4xi1>) -> tensor<4x2x32xi1>
      %masked = stablehlo.select %mask, %root, %zeros4 : tensor<4x2x32xi1>, {SLAB}
      %negated = stablehlo.negate %masked : {SLAB}
      %written = {write("%y", "%negated")}
      %written"""
    with np.errstate(invalid="ignore"):
        want = np.concatenate([-np.sqrt(ROWS[:limit]), 0 * ROWS[limit:]])
    calls = check(looping({"y": ("zeros12", WHOLE)}, body, ["y"]), want).library.calls
    assert (calls["slice"], calls["concat"], calls["where"]) == (slices, slices, 0)


def test_a_branch_is_pythons(check):
    body = f"""
      %busy = stablehlo.compare GE, %t, %c2 : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %slab = "stablehlo.if"(%busy) ({{
        %part = {read("%x")}
        %bent = stablehlo.tanh %part : {SLAB}
        stablehlo.return %bent : {SLAB}
      }}, {{ stablehlo.return %zeros4 : {SLAB} }}) : (tensor<i1>) -> {SLAB}
      %written = {write("%y", "%slab")}
      %written"""
    run = check(looping({"y": ("x", WHOLE)}, body, ["y"]), np.concatenate([0 * ROWS[:8], np.tanh(ROWS[8:])]))
    assert run.library.calls["tanh"] == 1


@pytest.mark.parametrize("weights", [(), (0,)])
def test_writing_in_place_spares_the_input_and_what_was_read(check, weights):
    body = f"""
      %old = {read("%y")}
      %written = {write("%y", "%held")}
      %also = {write("%z", "%old")}
      %written, %old, %also"""
    state = {"y": ("x", WHOLE), "held": ("zeros4", SLAB), "z": ("x", WHOLE)}
    delayed = np.concatenate([0 * ROWS[:4], ROWS[:8]])
    run = check(looping(state, body, ["y", "z", "x"]), delayed, ROWS, ROWS, weights=weights)
    assert run.source.count("= overwrite_rows(") == 2


def test_state_that_is_read_after_its_update_is_not_overwritten(check):
    body = f"""
      %written = {write("%y", "%zeros4")}
      %old = {read("%y")}
      %sum = stablehlo.add %total, %old : {SLAB}
      %written, %sum"""
    module = looping({"y": ("x", WHOLE), "total": ("zeros4", SLAB)}, body, ["y", "total"])
    check(module, 0 * ROWS, ROWS[:4] + ROWS[4:8] + ROWS[8:])


@pytest.mark.parametrize("steps", [0, 3])
def test_state_changes_places_and_the_counter_is_data(check, steps):
    body = f"""
      %number = stablehlo.convert %at : (tensor<i64>) -> tensor<f32>
      %spread = stablehlo.broadcast_in_dim %number, dims = [] : (tensor<f32>) -> {WHOLE}
      %sum = stablehlo.add %a, %spread : {WHOLE}
      %b, %sum"""
    a, b = ROWS, 0 * ROWS
    for step in range(steps):
        a, b = b, a + 4 * step
    check(looping({"a": ("x", WHOLE), "b": ("zeros12", WHOLE)}, body, ["a", "b"], steps), a, b)


def test_a_loop_within_a_loop_writes_along_two_axes(check):
    body = f"""
      %inner:2 = stablehlo.while(%u = %c0, %part = %y) : tensor<i64>, {WHOLE} cond {{
        %again = stablehlo.compare LT, %u, %c2 : (tensor<i64>, tensor<i64>) -> tensor<i1>
        stablehlo.return %again : tensor<i1>
      }} do {{
        %other = stablehlo.subtract %c1, %u : tensor<i64>
        %piece = stablehlo.dynamic_slice %x, %at, %other, %c1, sizes = [4, 1, 30]
            : ({WHOLE}, tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<4x1x30xf32>
        %put = stablehlo.dynamic_update_slice %part, %piece, %at, %u, %c9
            : ({WHOLE}, tensor<4x1x30xf32>, tensor<i64>, tensor<i64>, tensor<i64>) -> {WHOLE}
        %further = stablehlo.add %u, %c1 : tensor<i64>
        stablehlo.return %further, %put : tensor<i64>, {WHOLE}
      }}
      %inner#1"""
    want = np.pad(ROWS[:, ::-1, 1:31], [(0, 0), (0, 0), (2, 0)])
    check(looping({"y": ("zeros12", WHOLE)}, body, ["y"]), want)
