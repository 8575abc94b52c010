"""StableHLO's ops as ONNX, at the values where the two differ, against XLA."""

from functools import partial

import faltung
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from written_models import mismatches

INTEGERS = [np.int8, np.uint8, np.int16, np.int32, np.uint32, np.int64, np.uint64]
rng = np.random.default_rng(0)


def edges(dtype):
    if np.dtype(dtype).kind == "f":
        values = [0, 1e-4, 0.15, 0.25, 0.5, 1, 1.5, 2.5, 3, 9, 100, np.inf]
        return np.array([*values, *(-float(value) for value in values), np.nan], dtype)
    info = np.iinfo(dtype)
    values = [0, 1, 2, 3, 7, info.bits - 1, info.bits, info.max // 2 + 1, info.max - 1, info.max]
    return np.array(values + ([-1, -2, -7, info.min, info.min + 1] if info.min else []), dtype)


def pairs(dtype):
    values = edges(dtype)
    return np.repeat(values, len(values)), np.tile(values, len(values))


def normal(*shape):
    return rng.normal(size=shape).astype(np.float32)


@pytest.fixture
def check(export):
    """Takes {name: (function, operands...)}, and gives the one model that has them all."""

    def check_cases(cases, slack=1, **options):
        operands = {name: case[1:] for name, case in cases.items()}
        with jax.enable_x64():
            run = jax.jit(
                lambda given: {name: cases[name][0](*given[name]) for name in cases}, keep_unused=True
            )
            lowered = run.lower(operands)
            paths, wanted = zip(*jax.tree.leaves_with_path(lowered.compile()(operands)), strict=True)
        model = export(lowered.as_text(), **options)
        found = mismatches(
            [*map(jax.tree_util.keystr, paths)], model(*jax.tree.leaves(operands)), wanted, slack
        )
        assert not found, "\n".join(found)
        return model

    return check_cases


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_floats(check, dtype):
    unary = "abs neg sign floor ceil round exp expm1 log log1p logistic sqrt rsqrt cbrt tanh sin cos tan"
    unary += " is_finite erf erfc asin acos atan sinh cosh asinh acosh atanh square"
    binary = "add sub mul div rem pow max min atan2 eq ne lt le gt ge"
    check(
        {name: (getattr(lax, name), edges(dtype)) for name in unary.split()}
        | {name: (getattr(lax, name), *pairs(dtype)) for name in binary.split()}
        | {
            "even": (jnp.round, edges(dtype)),
            "nan": (jnp.isnan, edges(dtype)),
            "clamp": (lambda x, y: lax.clamp(y, x, dtype(2)), *pairs(dtype)),
            "clip": (lambda x: jnp.clip(x, -1, 2), edges(dtype)),
            "at least": (lambda x: jnp.maximum(x, 0.25), edges(dtype)),
            "relu": (jax.nn.relu, edges(dtype)),
            "leaky": (jax.nn.leaky_relu, edges(dtype)),
        }
    )


def test_small_results_keep_their_digits(check):
    x, large = np.float32([1e-30, 1e-9, -1e-5, 0.01, -0.19, 0.21]), np.float32([1.4, 1.6, 3, 8])
    check(
        {
            "expm1": (lambda x: lax.expm1(x) / x, x),
            "log1p": (lambda x: lax.log1p(x) / x, x),
            "erfc": (lambda x: lax.erfc(x) * jnp.exp(x * x), large),
        }
    )


@pytest.mark.parametrize("dtype", INTEGERS)
def test_integers(check, dtype):
    binary = "add sub mul max min eq lt ge shift_left shift_right_logical shift_right_arithmetic"
    binary += " bitwise_and bitwise_or bitwise_xor" + " div rem" * (dtype is not np.uint64)
    unary = "neg bitwise_not" + " abs sign" * (np.iinfo(dtype).min < 0)
    table = np.stack(pairs(dtype))[:, ::3]
    check(
        {name: (getattr(lax, name), *pairs(dtype)) for name in binary.split()}
        | {name: (getattr(lax, name), edges(dtype)) for name in unary.split()}
        | {name: (partial(getattr(jnp, name), axis=1), table) for name in ("max", "min", "argmax", "sort")}
        | {
            "sum": (lambda x: x.sum(1, dtype), table),
            "product": (lambda x: x.prod(0, dtype), table),
            "cumulative": (partial(lax.cumsum, axis=1), table),
            "select": (lambda x, y: jnp.where(x > 2, x, y), *pairs(dtype)),
            "pad": (lambda x: jnp.pad(x, 1, constant_values=3), table),
            "matrices": (lambda x: x @ x.T, table),
            "from floats": (
                lambda x: x.astype(dtype),
                np.float32([*edges(np.float32), 3e9, -3e9, 1e19, 1e30]),
            ),
            "to others": (
                lambda x: [x.astype(other) for other in (bool, np.float32, *INTEGERS)],
                edges(dtype),
            ),
        },
        opset=18,
    )


def test_booleans(check):
    x, y = np.array([False, False, True, True]), np.array([False, True, False, True])
    names = ["bitwise_and", "bitwise_or", "bitwise_xor", "eq", "ne", "lt", "max", "min"]
    check(
        {name: (getattr(lax, name), x, y) for name in names}
        | {
            "select": (lambda x, y: jnp.where(x, y, ~y), x, y),
            "reduce": (lambda x: (x.any(0), x.all(0), x.sum(0)), np.stack([x, y])),
            "from floats": (lambda x: x.astype(bool), edges(np.float32)),
            "spread": (lambda x: jnp.pad(jnp.broadcast_to(x, (2, 4)), 1), x),
        }
    )


def test_nans_in_reductions_and_sorts(check):
    x = rng.choice(edges(np.float32), (40, 7))
    names = ["max", "min", "argmax", "argmin", "sort", "argsort"]
    check(
        {name: (partial(getattr(jnp, name), axis=1), x) for name in names}
        | {"top": (lambda x: lax.top_k(x, 3), x), "cummax": (partial(lax.cummax, axis=1), x)}
    )


def test_strict_pooling_keeps_nans(check):
    x = rng.choice(edges(np.float32), (1, 2, 9, 9))
    pool = partial(lax.reduce_window, init_value=-np.inf, computation=lax.max, window_dimensions=(1, 1, 3, 3))
    assert "MaxPool" not in check({"pool": (pool, x)}, math="strict").ops


@pytest.mark.parametrize("profile", [None, "npu"])
def test_indices_out_of_range(check, profile):
    x, places = normal(5, 4, 6), np.array([[-9, 0, 3], [4, 5, 2**40]])
    windows = lax.GatherDimensionNumbers((1, 2), (1,), (2, 0))
    check(
        {
            "clamped": (lambda x, i: jnp.take(x, i, 1, mode="clip"), x, places),
            "filled": (lambda x, i: jnp.take(x, i, 0), x, places % 9),
            "windows": (lambda x, i: lax.gather(x, i.T, windows, (2, 1, 3), mode="clip"), x, places),
            "batched": (jax.vmap(lambda row, i: row[i % 4]), x[:2], places),
            "slice": (lambda x, i: lax.dynamic_slice(x, i[1], (2, 2, 3)), x, places),
            "update": (lambda x, i: lax.dynamic_update_slice(x, -x[:2, :3], i[0]), x, places),
            "set": (lambda x, i: x.at[i[0], :, 1:3].set(x[:3, :, :2]), x, places),
            "add": (lambda x, i: x.at[:, i % 3, i % 7].add(1.5), x, places),
            "largest": (lambda x, i: x.at[i % 6].max(0.5), x, places),
        },
        profile=profile,
        opset=18,
    )


def test_windows_and_bodies(check):
    x = normal(2, 3, 9, 8)
    window = partial(
        lax.reduce_window, window_dimensions=(1, 1, 3, 2), padding=[(0, 0), (0, 0), (1, 2), (3, 0)]
    )
    check(
        {
            "dilated": (lambda x: window(x, 0.0, lax.add, window_dilation=(1, 1, 2, 3)), x),
            "holes": (lambda x: window(x, -np.inf, lax.max, base_dilation=(1, 1, 2, 1)), x),
            "least": (lambda x: lax.reduce_window(x, np.inf, lax.min, (1, 1, 2, 2), (1, 1, 2, 2), "SAME"), x),
            "product": (partial(lax.cumprod, axis=2), x),
            "logarithms": (partial(lax.cumlogsumexp, axis=3, reverse=True), x),
            "backwards": (partial(lax.cumsum, axis=1, reverse=True), x),
            "start": (lambda x: lax.reduce(x, np.float32(0.5), lax.max, (0, 3)), x),
            "empty": (lambda x: (x[:0].sum(0), x[:, :0], x[..., :0] @ x[0, 0, :0]), x),
        }
    )


def test_control_flow(check):
    x, branches = normal(6, 3), [jnp.sin, jnp.cos, lambda x: x]
    model = check(
        {
            "scan": (lambda x: lax.scan(lambda total, row: (total + row, total * row), x[0], x), x),
            "never": (lambda x, n: lax.fori_loop(0, n, lambda i, y: y + 1, x), x, np.int32(0)),
            "nested": (lambda x: lax.fori_loop(0, 4, lambda i, y: lax.switch(i, branches, y), x), x),
            "while": (lambda x: lax.while_loop(lambda y: y.sum() < 100, lambda y: y * y + 1, x), x),
        }
    )
    assert model.ops["Loop"] == 4 and model.ops["If"] == 2


def test_bfloat16_is_computed_in_f32(check):
    def layers(x, w):
        x, w = x.astype(jnp.bfloat16), w.astype(jnp.bfloat16)
        y = jnp.pad(lax.conv(x, w, (1, 1), "SAME"), 1)
        return jnp.where(y > 0, y, jnp.tanh(y)).transpose(0, 2, 1, 3).astype(np.float32)

    check({"layers": (layers, normal(1, 3, 5, 5), normal(4, 3, 3, 3))}, slack=1600)


@pytest.mark.parametrize("opset", range(13, 23))
def test_opsets(check, opset):
    x = normal(2, 4, 6, 6)

    def norm(x):
        centred = x - x.mean(-1, keepdims=True)
        return centred * lax.rsqrt((centred * centred).mean(-1, keepdims=True) + 1e-5)

    cases = {
        "reductions": (lambda x: (x.max(1), x.mean((0, 3)), x.sum(2), x.prod(0), x.min((2, 3))), x),
        "activations": (lambda x: (jax.nn.hard_swish(x), jax.nn.gelu(x, False), jax.nn.softmax(x, 1)), x),
        "norm": (norm, x),
        "movement": (lambda x: jnp.pad(x.repeat(2, 2), 1)[:, ::-1, 1::2], x),
        "layer": (lambda x: lax.conv_transpose(x, x[:, :2, :, :3], (2, 2), "SAME"), x),
        "set": (lambda x: x.at[:, np.array([1, 3])].set(2.0), x),
    }
    model = check(cases, opset=opset)
    assert model.ops["LayerNormalization" if opset >= 17 else "InstanceNormalization"] == 1
    assert model.ops["Gelu" if opset >= 20 else "Erf"] == 1
    assert model.ops["HardSwish" if opset >= 14 else "HardSigmoid"] == 1


def test_all_refusals_come_at_once():
    def function(x, n):
        spectrum = jnp.fft.rfft(x).real
        bits = n ^ 5
        return spectrum, bits, lax.population_count(n), lax.erf_inv(x)

    with pytest.raises(faltung.Error) as caught:
        faltung.compile(function, normal(1, 1, 1, 2, 8), np.int32([1]), target="onnx", profile="npu")
    lines = str(caught.value).splitlines()
    first = function.__code__.co_firstlineno
    assert len(lines) == 4
    assert f"ops.py:{first + 1}:" in lines[0] and "fft" in lines[0]
    assert f"ops.py:{first + 2}:" in lines[1] and "choose opset 18" in lines[1]
    assert "popcnt" in lines[2] and "erf_inv" in lines[3]


def test_an_index_of_no_entries_addresses_the_origin(check):
    into, out_of = lax.ScatterDimensionNumbers((0, 1), (), ()), lax.GatherDimensionNumbers((0, 1), (), ())
    x, nothing = normal(5, 3), np.int32([])
    check(
        {
            "scatter": (
                lambda x, y: lax.scatter(x, nothing, y, into, mode="promise_in_bounds"),
                x,
                normal(2, 3),
            ),
            "gather": (lambda x: lax.gather(x, nothing, out_of, (2, 2), mode="promise_in_bounds"), x),
        }
    )
