"""Every family of ops in every element type, on ragged vectors of whole numbers that add up exactly."""

import platform
from functools import partial

import jax
import jax.numpy as jnp
import ml_dtypes
import numpy as np
import pytest
from jax import lax
from op_cases import FLOATS, INTEGERS, name_of, whole

TYPES = [np.bool_, *INTEGERS, *FLOATS, np.complex64, np.complex128]
# Vector instructions for these differ most between CPUs, or are missing.
HALVES = [np.float16, ml_dtypes.bfloat16]
OLDER_CPUS = ["x86-64-v2", "x86-64-v3"] if platform.machine() == "x86_64" else []


def movement(draw, dtype):
    x, table, rows = draw(5, 37), draw(37), np.int32([4, 0, 2])
    return {
        "constant": (lambda x: jnp.stack([x[0], table, jnp.ones_like(table)]), x),
        "broadcast a scalar": (lambda x: jnp.broadcast_to(x, (3, 37)), draw()),
        "broadcast a column": (lambda x: jnp.broadcast_to(x, (5, 8)), draw(5, 1)),
        "repeat": (lambda x: x.repeat(2, 0).repeat(3, 1), x),
        "transpose": (jnp.transpose, draw(19, 37)),
        "reverse": (jnp.flip, x),
        "slice": (lambda x: x[1:, 2::3].ravel(), x),
        "pad": (lambda x, value: lax.pad(x, value, [(1, -1, 0), (2, 1, 1)]), x, draw()),
        "concatenate": (lambda x, y: jnp.concatenate([x, y, x], 1), x, draw(5, 3)),
        "dynamic slice": (lambda x, at: lax.dynamic_slice(x, tuple(at[1:]), (2, 21)), x, rows),
        "update": (lambda x, y, at: lax.dynamic_update_slice(x, y, tuple(at[1:])), x, draw(2, 21), rows),
        "gather": (lambda x, at: (x[at], x[:, at.repeat(7)]), x, rows),
        "scatter": (lambda x, at, y: x.at[at].set(y), x, rows, draw(3, 37)),
    }


def elementwise(draw, dtype):
    x, y = draw(5, 37), draw(5, 37)
    functions = [jnp.add, jnp.multiply, lax.eq, lax.ne]
    if jnp.issubdtype(dtype, jnp.number):
        functions += [lax.sub, lambda x, y: -abs(x), lambda x, y: x / jnp.where(y == 0, 1, y)]
    if not jnp.issubdtype(dtype, jnp.complexfloating):
        functions += [lax.max, lax.min, lax.lt, lax.ge, lambda x, y: lax.clamp(y, x, lax.max(y, y[::-1]))]
    if jnp.issubdtype(dtype, jnp.inexact):
        functions += [lambda x, y, f=f: f(x) for f in (lax.exp, lax.tanh, lax.sin, lax.logistic, lax.sign)]
    else:
        functions += [lax.bitwise_and, lax.bitwise_or, lax.bitwise_xor, lambda x, y: ~x]
    if jnp.issubdtype(dtype, jnp.integer):
        functions += [lax.div, lax.rem, lax.shift_left, lax.shift_right_arithmetic, lambda x, y: lax.clz(x)]
    if jnp.issubdtype(dtype, jnp.floating):
        functions += [lax.rem, lax.atan2, lambda x, y: lax.round(x / 2), lambda x, y: lax.sqrt(abs(x))]
    cases = {f"elementwise {i}": (function, x, y) for i, function in enumerate(functions)}
    return cases | {
        "with a scalar": (jnp.multiply, x, draw()),
        "select": (
            lambda x, y, mask: (jnp.where(mask, x, y), jnp.where(mask[0], y, x)),
            x,
            y,
            np.arange(37) % 3 < 1,
        ),
    }


def conversions(draw, dtype):
    x = abs(draw(37)).astype(dtype)
    is_complex = jnp.issubdtype(dtype, jnp.complexfloating)
    targets = TYPES[-2:] if is_complex else TYPES
    cases = {"convert": (lambda x: [x.astype(target) for target in targets], x)}
    if dtype is not np.bool_:
        cases["iota"] = (lambda x: x + lax.iota(dtype, 37), x)
    if dtype is not np.bool_ and not is_complex:
        cases["bitcast"] = (lambda x: lax.bitcast_convert_type(x, np.uint8), x)
    return cases


def reductions(draw, dtype):
    x = draw(5, 37)
    add = partial(jnp.sum, dtype=dtype)
    cases = {
        "sum": (lambda x: (add(x, 0), add(x, 1)), x),
        "product": (lambda x: jnp.prod(x[:3], 0, dtype), x),
        "sort": (lambda x: lax.sort((jnp.arange(37) * 7 % 37, x[0]), num_keys=1), x),
    }
    if dtype is not np.bool_:
        cases["scan"] = (lambda x: lax.cumsum(x, 0), x)
        cases["window sum"] = (lambda x: lax.reduce_window(x, dtype(0), lax.add, (2, 3), (1, 2), "SAME"), x)
        cases["scatter add"] = (lambda x, at: x.at[at].add(x[:3]), x, np.int32([1, 4, 1]))
    if not jnp.issubdtype(dtype, jnp.complexfloating):
        cases["extremes"] = (lambda x: (x.max(0), x.min(1), x.argmax(1)), x)
        cases["sort by value"] = (lambda x: (jnp.sort(x), jnp.argsort(x, 0)), x)
        cases["window max"] = (lambda x: lax.reduce_window(x, x.min(), lax.max, (2, 3), (2, 2), "VALID"), x)
    return cases


def contractions(draw, dtype):
    if dtype is np.bool_:
        return {}
    channels_last = partial(lax.conv_general_dilated, dimension_numbers=("NWC", "WIO", "NWC"))
    x = draw(1, 21, 3)
    return {
        "matrix product": (lax.dot, draw(9, 7), draw(7, 19)),
        "convolution": (lambda x, w: lax.conv(x, w, (1,), "SAME"), draw(1, 3, 37), draw(19, 3, 3)),
        "transposed": (lambda x, w: channels_last(x, w, (1,), [(2, 1)], (2,)), x, draw(3, 3, 5)),
        "depthwise": (
            lambda x, w: channels_last(x, w, (2,), "SAME", feature_group_count=3),
            x,
            draw(3, 1, 3),
        ),
    }


def control_flow(draw, dtype):
    x = draw(37)

    def loop(x, first, count):
        return lax.fori_loop(0, count, lambda _, state: (jnp.roll(state[0], 1), state[0][0]), (x, first))

    return {
        "loop": (loop, x, draw(), np.int32(3)),
        "branch": (
            lambda which, x: lax.switch(which, [jnp.flip, lambda x: jnp.full_like(x, x[3])], x),
            np.int32(1),
            x,
        ),
    }


def cases_in(dtype):
    rng = np.random.default_rng(0)

    def draw(*shape):
        if dtype is np.bool_:
            return np.asarray(rng.random(shape) < 0.5)
        values = np.asarray(whole(rng, shape, dtype))
        return np.asarray(values + 1j * whole(rng, shape), dtype) if values.dtype.kind == "c" else values

    families = [movement, elementwise, conversions, reductions, contractions, control_flow]
    return {name: case for family in families for name, case in family(draw, dtype).items()}


@pytest.mark.parametrize("dtype", TYPES, ids=name_of)
def test_each_family_matches_xla(check, dtype):
    check(cases_in(dtype))


@pytest.mark.parametrize("run_on_each_target", ["cpu"], indirect=True)
@pytest.mark.parametrize("cpu", OLDER_CPUS)
@pytest.mark.parametrize("dtype", HALVES, ids=name_of)
def test_half_floats_on_older_cpus(check, dtype, cpu):
    check(cases_in(dtype), flags=["--cpu", cpu])


@pytest.mark.parametrize("dtype", HALVES, ids=name_of)
def test_half_floats_compile_for_other_cpus(command, dtype):
    cases = cases_in(dtype).values()
    everything = jax.jit(
        lambda operands: [case[0](*given) for case, given in zip(cases, operands, strict=True)]
    )
    command.write("model.mlir", everything.lower([case[1:] for case in cases]).as_text())
    command("compile", "model.mlir", "--cpu", "aarch64,x86-64-v4", "-o", "model.faltung")
    assert (command.folder / "model.faltung").stat().st_size > 0
