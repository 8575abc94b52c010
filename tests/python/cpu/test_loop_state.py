"""Loops over slabs and results that overwrite an input: their numbers, and that nothing is copied."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from convolution_cases import method_of
from jax import lax

ROWS, SLAB, WIDTH, CHANNELS = 96, 4, 13, 19
WHOLE = (ROWS, WIDTH, CHANNELS)
FILTER = (3, 3, CHANNELS, CHANNELS)
SLAB_BYTES = 4 * SLAB * WIDTH * CHANNELS


def conv(x, w, rows=(0, 0)):
    return lax.conv_general_dilated(
        x[None], w, (1, 1), [rows, (1, 1)], dimension_numbers=("NHWC", "HWIO", "NHWC")
    )[0]


def read(x, start):
    return lax.dynamic_slice_in_dim(x, start, SLAB)


def write(x, slab, start):
    return lax.dynamic_update_slice_in_dim(x, slab, start, 0)


def for_each_slab(step, *state):
    return lax.fori_loop(0, ROWS // SLAB, lambda t, now: step(t * SLAB, *now), state)[0]


def overlapping_writes(w, x):
    """Only some rows are new, and the others keep what they had."""

    def step(start, y):
        is_new = (jnp.arange(SLAB) + start) % 3 > 0
        return (
            write(y, jnp.where(is_new[:, None, None], read(x, start), 2 * read(y, start + 1)), start + 1),
        )

    return for_each_slab(step, -x)


def shifted_writes(w, x):
    return for_each_slab(lambda start, y: (write(y, jnp.tanh(read(y, start + 1)[::-1]), start),), -x)


def read_after_the_write(w, x):
    def step(start, y, total):
        old = read(y, start)
        return write(y, jnp.sin(total), start), total + old

    return for_each_slab(step, -x, x[:SLAB])


def in_place_with_a_history(w, x):
    def step(start, y, history):
        slab = read(y, start)
        kept = slab[-2:]
        return write(y, conv(jnp.concatenate([history, slab]), w) + slab, start), kept

    return for_each_slab(step, conv(x, w, (1, 1)), jnp.zeros_like(x[:2]))


def ring(w, x):
    size = 3 * SLAB

    def step(start, y, kept):
        kept = write(kept, conv(read(x, start), w, (1, 1)), start % size)
        rows = kept.at[(start + size - 7 + jnp.arange(SLAB + 2)) % size].get(mode="clip")
        return write(y, conv(rows, w), start), kept

    return for_each_slab(step, jnp.zeros_like(x), jnp.zeros_like(x[:size]))


def filter_in_a_branch(w, x):
    def step(start, y):
        slab = lax.cond(start > 9, lambda: conv(read(x, start), w, (1, 1)), lambda: jnp.zeros_like(x[:SLAB]))
        return (write(y, slab, start),)

    return for_each_slab(step, jnp.zeros_like(x))


def depth_to_space_in_a_branch(w, x):
    def step(start, y):
        def shuffle():
            wide = read(x, start)[::2] @ jnp.concatenate([w[0, 0], w[1, 1]], 1)
            return (
                wide.reshape(SLAB // 2, WIDTH, CHANNELS, 2)
                .transpose(0, 3, 1, 2)
                .reshape(SLAB, WIDTH, CHANNELS)
            )

        return (write(y, lax.cond(start > 9, shuffle, lambda: jnp.zeros_like(x[:SLAB])), start),)

    return for_each_slab(step, jnp.zeros_like(x))


def norm_of_delayed_rows(w, x):
    def step(start, y, history):
        slab = read(x, start)
        rows = jnp.concatenate([history, slab[:-1]])
        centered = rows - rows.mean((1, 2), keepdims=True)
        return write(y, centered * lax.rsqrt(jnp.square(centered).mean((1, 2), keepdims=True)), start), slab[
            -1:
        ]

    return for_each_slab(step, jnp.zeros_like(x), -x[:1])


def draw(*shapes):
    values = np.random.default_rng(0)
    return [values.standard_normal(shape, np.float32) / 4 for shape in shapes]


def with_method(module, method):
    assert module.startswith("module @")
    return module.replace("attributes {", f'attributes {{cpu.method = "{method}", ', 1)


# Each loop, and how many slabs it may have beside the result.
LOOPS = {
    overlapping_writes: 0,
    shifted_writes: 1,
    read_after_the_write: 2,
    in_place_with_a_history: 2,
    ring: 3,
    filter_in_a_branch: 1,
    depth_to_space_in_a_branch: 1,
    norm_of_delayed_rows: 1,
}


@pytest.mark.parametrize(("loop", "slabs"), LOOPS.items(), ids=[loop.__name__ for loop in LOOPS])
def test_loop_is_right_and_works_in_its_result(command, assert_close, loop, slabs):
    arguments = draw(FILTER, WHOLE)
    module = jax.jit(loop, keep_unused=True).lower(*arguments).as_text()
    flags = ["--argument-types", "main=parameter,input"]
    assert_close(command.run(module, arguments, *flags)[0], np.asarray(jax.jit(loop)(*arguments)))
    report = command.inspect(module, *flags)
    assert report["memory"]["arena"] <= (slabs + 0.2) * SLAB_BYTES
    copied = [int(layer["name"].split()[2]) for layer in report["layers"] if layer["algorithm"] == "copy"]
    assert max(copied, default=0) <= SLAB_BYTES


@pytest.mark.parametrize("dtype", [np.bool_, np.int8, jnp.bfloat16, np.float64], ids=lambda t: t.__name__)
def test_slices_of_any_type_and_shape_are_written(run_module, dtype):
    """Vectors go along the last axis that has more than one element, whole or ragged, and may be apart."""
    x, new = ((8 * values).astype(np.int8).astype(dtype) for values in draw((5, 21, 35), (5, 21, 35)))
    sizes = [(2, 21, 35), (3, 4, 17), (2, 19, 1), (4, 1, 1), (1, 1, 1)]

    def update(x, new, at):
        return [lax.dynamic_update_slice(x, new[:a, :b, :c], (at, at, at)) for a, b, c in sizes]

    arguments = [x, new, np.array(2, np.int32)]
    with jax.enable_x64():
        results = run_module(jax.jit(update).lower(*arguments).as_text(), arguments)
        for got, want in zip(results, update(*arguments), strict=True):
            assert got.tobytes() == np.asarray(want).tobytes()


def test_product_reads_a_moving_slab_in_place(command, assert_close):
    def loop(w, x):
        return for_each_slab(lambda start, y: (write(y, read(x, start + 1) @ w, start),), jnp.zeros_like(x))

    arguments = draw((CHANNELS, CHANNELS), WHOLE)
    module = with_method(jax.jit(loop).lower(*arguments).as_text(), "direct, reads in place")
    assert_close(command.run(module, arguments)[0], np.asarray(jax.jit(loop)(*arguments)))


@pytest.mark.parametrize("method", ["direct", "direct, writes from registers", "winograd"])
def test_residual_sum_overwrites_its_operand(command, assert_close, method):
    def network(w, x):
        y = conv(x, w, (1, 1))
        for _ in range(2):
            y = y + conv(conv(y, w, (1, 1)), w, (1, 1))
        return conv(y, w, (1, 1))

    w, x = draw(FILTER, WHOLE)
    # A sharp edge makes Winograd's guard take some sums again.
    x[: ROWS // 2 + 1] *= 1e-6
    module = with_method(jax.jit(network).lower(w, x).as_text(), method)
    flags = ["--argument-types", "main=parameter,input"]
    got, want = command.run(module, [w, x], *flags)[0], np.asarray(jax.jit(network)(w, x))
    assert_close(got, want)
    assert_close(got[: ROWS // 3], want[: ROWS // 3])
    report = command.inspect(module, *flags)
    assert {method_of(layer) for layer in report["layers"] if layer["flops"]} == {method}
    assert report["memory"]["arena"] < 2.1 * x.nbytes
