"""Ops that the library lacks or has in another form, at the values where the two differ, against XLA."""

from functools import partial

import numpy as np
import pytest
import torch
from stand_in import Library

jax = pytest.importorskip("jax")
jnp, lax = jax.numpy, jax.lax

INTEGERS = [np.int8, np.uint8, np.int16, np.uint16, np.int32, np.uint32]
rng = np.random.default_rng(0)


def edges(dtype):
    if not jnp.issubdtype(dtype, jnp.integer):
        values = [0, 1e-4, 0.25, 0.49999997, 0.5, 1, 1.0000001, 1.5, 2.5, 100, 8388609, np.inf]
        return np.array([*values, *(-float(value) for value in values), np.nan], np.float32).astype(dtype)
    info = np.iinfo(dtype)
    values = [0, 1, 2, 7, info.bits - 1, info.bits, info.max // 2 + 1, info.max - 1, info.max]
    return np.array(values + ([-1, -7, info.min + 1, info.min] if info.min else []), dtype)


def pairs(dtype):
    values = edges(dtype)
    return np.repeat(values, len(values)), np.tile(values, len(values))


def normal(*shape):
    return rng.normal(size=shape).astype(np.float32)


def to_torch(array):
    is_bf16 = array.dtype == jnp.bfloat16
    return torch.from_numpy(np.array(array, np.float32 if is_bf16 else None)).to(
        torch.bfloat16 if is_bf16 else None
    )


@pytest.fixture
def run(lower):
    """Gives the results of a JAX function's program, those of XLA, and the stand-in."""

    def run_function(function, *operands, are_weights=False):
        with jax.enable_x64():
            lowered = jax.jit(function, keep_unused=True).lower(*operands)
            wanted = lowered.compile()(*operands)
        tensors = [to_torch(np.asarray(x)) for x in jax.tree.leaves(operands)]
        kinds = ",".join(["parameter" if are_weights else "input"] * len(tensors))
        source = lower(lowered.as_text(), "--argument-types", f"main={kinds}").stdout
        library = Library()
        weights = {f"arg{i}": x for i, x in enumerate(tensors)}
        return library.run(source, [] if are_weights else tensors, weights), wanted, library

    return run_function


@pytest.fixture
def check(run):
    """Takes {name: (function, operands...)}, and gives the count of each call."""

    def check_cases(cases, tolerance=0.0, **options):
        results, wanted, library = run(
            lambda given: {name: cases[name][0](*given[name]) for name in cases},
            {name: case[1:] for name, case in cases.items()},
            **options,
        )
        for got, (path, want) in zip(results, jax.tree.leaves_with_path(wanted), strict=True):
            want = to_torch(np.asarray(want))
            assert (got.dtype, got.shape) == (want.dtype, want.shape), path
            if not want.is_floating_point():
                assert got.tolist() == want.tolist(), path
                continue
            torch.testing.assert_close(
                got,
                want,
                rtol=tolerance,
                atol=tolerance,
                equal_nan=True,
                msg=lambda text, p=path: f"{p}: {text}",
            )
        return library.calls

    return check_cases


@pytest.mark.parametrize("are_weights", [False, True])
@pytest.mark.parametrize("dtype", INTEGERS)
def test_integers(check, dtype, are_weights):
    info = np.iinfo(dtype)
    shifts = "shift_left shift_right_logical shift_right_arithmetic"
    binary = f"add sub mul max min eq lt ge bitwise_and bitwise_or bitwise_xor {shifts}"
    unary = "neg bitwise_not" + " abs sign" * (info.min < 0)
    left, right = pairs(dtype)
    table, divisors = np.stack([left, right])[:, ::3], np.where((right == 0) | (right + 1 == 0), 3, right)
    divisions = ["rem"] + ["div"] * (dtype is not np.uint32)
    check(
        {name: (getattr(lax, name), left, right) for name in binary.split()}
        | {name: (getattr(lax, name), left, divisors) for name in divisions}
        | {name: (getattr(lax, name), edges(dtype)) for name in unary.split()}
        | {name: (partial(getattr(jnp, name), axis=1), table) for name in ("max", "min", "argmax", "sort")}
        | {
            f"{name} constants": (
                lambda x, name=name: [getattr(lax, name)(x, y) for y in edges(dtype)],
                left[::9],
            )
            for name in f"add max eq bitwise_xor {shifts}".split()
        }
        | {
            "sum": (lambda x: x.sum(1, dtype), table),
            "product": (lambda x: x.prod(0, dtype), table),
            "cumulative": (partial(lax.cumsum, axis=1), table),
            "select": (lambda x, y: jnp.where(x > 2, x, y), left, right),
            "pad": (lambda x: [lax.pad(x, y, [(1, 0, 0), (2, 1, 1)]) for y in edges(dtype)], table),
            "fill": (lambda x: jnp.concatenate([x, jnp.full(2, info.max - 1, dtype)]), left),
            "reverse": (lambda x: x[::-1, ::-1].T, table),
            "table": (lambda x: x ^ right, left),
            "iota": (lambda: lax.iota(dtype, 300),),
            "lookup": (lambda x, i: x[i], left, np.int32([20, 80, 3])),
            "scatter": (lambda x, y: x.at[np.array([8, 8, 1])].add(y[-3:]), edges(dtype), edges(dtype)),
            "from floats": (
                lambda x: x.astype(dtype),
                np.float32([0, 1.9, 127.5] + [-1e9, 1e9] * (info.bits < 32)),
            ),
            "to others": (
                lambda x: [x.astype(other) for other in (bool, np.float32, *INTEGERS)],
                edges(dtype),
            ),
        },
        are_weights=are_weights,
    )


def test_floats(check):
    x, names = edges(np.float32), "asin acos atan sinh cosh asinh acosh atanh"
    check({name: (getattr(lax, name), x) for name in names.split()}, 1e-5)
    check(
        {
            "round": (lax.round, x),
            "bits": (lambda x: [lax.bitcast_convert_type(x, to) for to in (np.int32, np.uint32)], x),
            "from bits": (partial(lax.bitcast_convert_type, new_dtype=np.float32), x.view(np.int32)),
            "half bits": (partial(lax.bitcast_convert_type, new_dtype=np.uint16), edges(jnp.bfloat16)[:-1]),
            "from half bits": (
                partial(lax.bitcast_convert_type, new_dtype=jnp.bfloat16),
                np.int16([-16512, 1 << 14]),
            ),
            "pad": (lambda x, fill: lax.pad(x, fill, [(2, -1, 1)]), x, np.float32(7)),
        }
    )


@pytest.mark.parametrize("dtype", [np.float32, np.float16, jnp.bfloat16, np.int64, bool])
def test_sorts_and_extremes_keep_the_order_of_ties(check, dtype):
    values = np.int64([-70000, -1, 0, 1, 65536, 70000]) if dtype in (np.int64, bool) else edges(np.float32)
    with np.errstate(over="ignore"):
        x = rng.choice(values, (3, 40, 2)).astype(dtype)
    check(
        {
            "sort": (lambda x: [jnp.sort(x, axis) for axis in range(3)], x),
            "order": (lambda x: [jnp.argsort(x, 1, descending=way) for way in (False, True)], x),
            "with values": (lambda x, y: lax.sort([x, y], 1), x, normal(*x.shape)),
            "largest": (lambda x: lax.top_k(x[..., 0], 7), x),
            "places": (lambda x: [jnp.argmax(x, 1), jnp.argmin(x, 0), jnp.argmax(x)], x),
            "extremes": (
                lambda x: [x.max(1), lax.cummin(x, 1)],
                x if dtype is not bool else x.astype(np.int64),
            ),
        }
    )


def test_reductions_with_any_body(check):
    x = normal(5, 13, 3)
    check(
        {
            "product": (lambda x: [x.prod(1), x.prod((0, 2)), x[:0].prod(0)], x),
            "parity": (lambda x: jnp.logical_xor.reduce(x > 0, 1), x),
            "cumulative": (lambda x: [f(x, 1, way) for f in (lax.cumsum, lax.cumprod) for way in (0, 1)], x),
            "from data": (
                lambda x, y: lax.reduce_window(x, y, lax.max, (2, 3, 1), (1, 2, 1), "SAME"),
                x,
                x[0, 0, 0],
            ),
        },
        1e-5,
    )


def test_gathers_and_scatters(check):
    x, rows, columns = normal(6, 5, 4), np.int32([[5, 0, 9], [-2, 3, 3]]), np.uint32([1, 2**31 + 1, 4])
    along, origin = rng.integers(0, 5, (6, 2, 4)), lax.ScatterDimensionNumbers((0, 1, 2), (), ())
    check(
        {
            "along": (partial(jnp.take_along_axis, axis=1), x, along),
            "windows": (jax.vmap(lambda x, i: lax.dynamic_slice(x, (i, i), (2, 3))), x[:3], columns),
            "points": (lambda x, i, j: x.at[i, :, j].get(mode="clip"), x, rows, rows[::-1]),
            "set": (lambda x, i, y: x.at[i].set(y), x, rows[0], normal(3, 5, 4)),
            "unsigned": (lambda x, i, y: x.at[:, i].set(y), x, columns, normal(6, 3, 4)),
            "add": (lambda x, i, y: x.at[i, :, i // 2].add(y), x, rows, normal(2, 3, 5)),
            "multiply": (lambda x, i: x.at[i, 1:3].multiply(2), x, rows),
            "in a batch": (jax.vmap(lambda x, i: x.at[i].add(1)), x, along[:, 0]),
            "flags": (lambda x, i: (x > 0).at[i].set(True), x, rows),
            "count": (lambda i: jnp.bincount(i.ravel(), length=5), along),
            "origin": (lambda x, y: lax.scatter(x, np.int32([]), y, origin), x, normal(2, 5, 3)),
            "nothing": (lambda x, i: x.at[i].set(1), x, np.int32([])),
        },
        1e-6,
    )


@pytest.mark.parametrize("are_weights", [False, True])
def test_slices_whose_start_is_data(check, are_weights):
    x = normal(6, 5)

    def move(x, i, j):
        return lax.dynamic_update_slice(x, -lax.dynamic_slice(x, (i, j), (2, 3)), (j, i))

    starts = [np.int32([1, 2]), np.int64([-9, 40]), np.uint32([2**31 + 1, 0]), np.int8([4, 1])]
    cases = {str(pair): (move, x, *pair) for pair in starts}
    found = {"found": (lambda x: lax.dynamic_index_in_dim(x, jnp.argmax(x[:, 0])), x)}
    check(cases | found, are_weights=are_weights)


def test_loops_with_a_known_count(check):
    def loop(start, goes_on, step):
        def run_loop(x):
            return lax.while_loop(
                lambda state: goes_on(state[0], state[2]),
                lambda state: (step(state[0]), state[1] * 0.5 + x[state[0] % 7] + state[0], state[2]),
                (start, x, start.dtype.type(9)),
            )[:2]

        return run_loop, normal(7).astype(np.float32)

    check(
        {
            "limit in the state": loop(np.int32(2), lambda i, n: i < n, lambda i: i + 1),
            "inclusive": loop(np.int32(-3), lambda i, n: i <= n, lambda i: 3 + i),
            "swapped": loop(np.int64(1), lambda i, n: n > i, lambda i: i + 3),
            "down": loop(np.int32(20), lambda i, n: i >= n, lambda i: i - 4),
            "until equal": loop(np.int8(15), lambda i, n: i != n, lambda i: i - 2),
            "unsigned": loop(np.uint32(0), lambda i, n: i < n, lambda i: i + 2),
            "never": loop(np.int32(9), lambda i, n: i > n, lambda i: i + 1),
            "scan": (
                lambda x: lax.scan(lambda total, row: (total + row,) * 2, x[0], x, reverse=True),
                normal(4, 3),
            ),
            "nested": (
                lambda x: lax.fori_loop(0, 3, lambda i, y: lax.fori_loop(1, 3, lambda j, z: z * j + i, y), x),
                normal(3),
            ),
        },
        1e-5,
    )


# A function of 64-bit integers, operands for which all fits 32 bits, and others for which it does not.
WIDE = {
    "add": (lax.add, [2**31 - 2, 1], [2**31 - 1, 1]),
    "subtract": (lambda x, y: -x - y, [2**31 - 1, 1], [-(2**31), 0]),
    "multiply": (lax.mul, [-65536, 32768], [65536, 65536]),
    "shift_left": (lax.shift_left, [1, 30], [1, 40]),
    "reduce": (lambda x, y: jnp.stack([x, y, y]).sum(), [-(2**31), 2**30], [1, 2**30]),
    "scatter": (lambda x, y: jnp.stack([x, x]).at[np.array([0, 0])].add(y), [1, 2**29], [1, 2**30]),
    "convert": (
        lambda x, y: (x.astype(np.float32) * y.astype(np.float32)).astype(np.int64),
        [-2, 2**30],
        [2, 2**30],
    ),
}


@pytest.mark.parametrize("name", WIDE)
def test_a_result_beyond_32_bits_is_an_error(run, name):
    function, fitting, excessive = WIDE[name]
    (got,), want, _ = run(function, *np.int64(fitting))
    assert got.tolist() == want.tolist()
    with pytest.raises(OverflowError, match=rf"{name} at .* does not fit the 32 bits"):
        run(function, *np.int64(excessive))


@pytest.mark.parametrize("are_weights", [False, True])
@pytest.mark.parametrize(
    "x",
    [np.int64([1, 2**31]), np.int64([0, -(2**31) - 1]), np.uint64([1, 2**32]), np.float64([np.inf, 1e300])],
)
def test_an_argument_beyond_32_bits_is_an_error(run, x, are_weights):
    with pytest.raises(OverflowError, match=f"arg0 holds {x[1]}, which does not fit".replace("+", r"\+")):
        run(lambda x: x[::-1], x, are_weights=are_weights)


@pytest.mark.parametrize("constant", [np.int64(2**40), np.uint64([1, 2**32]), np.float64(-1e300)])
def test_a_constant_beyond_32_bits_is_refused(lower, constant):
    with jax.enable_x64():
        module = jax.jit(lambda x: jnp.maximum(x, constant)).lower(constant).as_text()
    assert "stablehlo.constant cannot be lowered to TTNN: it holds " in lower(module, status=1).stderr


def test_an_infinity_may_be_converted_and_discarded(check):
    check({"buckets": (lambda x: jnp.where(x > 0, jnp.log(x).astype(np.int64), 0), np.float32([0, 30]))})


def test_positions_that_cannot_overflow_need_no_guard(lower):
    with jax.enable_x64():
        lowered = jax.jit(lambda x, i: jnp.take_along_axis(x, jnp.clip(i, 0, 4) * 2, 1, mode="clip"))
        module = lowered.lower(normal(3, 9), np.zeros((3, 2), np.int64)).as_text()
    assert "guard" not in lower(module).stdout


def test_norms_as_jax_writes_them(check):
    def layer_norm(x, scale):
        mean = x.mean(-1, keepdims=True)
        variance = jnp.maximum(0, (x * x).mean(-1, keepdims=True) - mean * mean)
        return (x - mean) * (lax.rsqrt(variance + 1e-5) * scale)

    def group_norm(x):
        grouped = x.reshape(*x.shape[:-1], 4, -1)
        centred = grouped - grouped.mean((1, 2, 4), keepdims=True)
        return (centred / jnp.sqrt((centred * centred).mean((1, 2, 4), keepdims=True) + 1e-5)).reshape(
            x.shape
        )

    cases = {"layer": (layer_norm, normal(3, 5, 40), normal(40)), "group": (group_norm, normal(2, 8, 4, 64))}
    calls = check(cases, 1e-5)
    assert (calls["layer_norm"], calls["group_norm"], calls["sum"]) == (1, 1, 0)
