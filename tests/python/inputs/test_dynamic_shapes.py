"""A shape-polymorphic export gives, for each shape, what JAX gives for the function itself."""

import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import export, lax


def network(x, w):
    y = lax.conv(x, w, (2, 1), "SAME")
    y = jnp.pad(jax.nn.gelu(y, approximate=False), ((0, 0), (0, 0), (1, 1), (0, 0)), mode="edge")
    pooled = lax.reduce_window(y, -np.inf, lax.max, (1, 1, 2, 2), (1, 1, 2, 2), "SAME")
    flat = pooled.reshape(x.shape[0], -1)
    rows = x[:, 0, :, 0]
    start = jnp.argmax(rows[0]) % 2
    return [
        lax.conv(x, w, (3, 1), "SAME"),
        lax.erf(flat / flat.shape[1]),
        flat[:, ::2] + jnp.arange(x.shape[0])[:, None],
        flat[jnp.array([0, 0])],
        lax.top_k(rows, rows.shape[1] - 1)[0],
        lax.dynamic_slice_in_dim(rows, start, rows.shape[1] - 2, 1),
        lax.pad(rows, 1.0, ((x.shape[0], 0, 0), (-1, 2, 1))),
        lax.fori_loop(0, 3, lambda _, a: a / 2 + jnp.ones(a.shape), rows),
        lax.cond(start > 0, jnp.sort, jnp.negative, rows),
        jnp.cumsum(rows, 1),
    ]


def inputs(batch, height):
    rng = np.random.default_rng(0)
    return [rng.standard_normal(shape, np.float32) for shape in [(batch, 3, height, 5), (2, 3, 3, 3)]]


@functools.cache
def polymorphic():
    x = jax.ShapeDtypeStruct(export.symbolic_shape("b, 3, 2*h + 4, 5"), np.float32)
    return export.export(jax.jit(network))(x, inputs(1, 6)[1])


@pytest.mark.parametrize(("batch", "height", "form"), [(1, 6, "mlir_module"), (3, 10, "serialize")])
def test_shapes_come_from_the_inputs(run_module, assert_close, batch, height, form):
    arguments = inputs(batch, height)
    results = run_module(getattr(polymorphic(), form)(), arguments)
    for index, (got, want) in enumerate(zip(results, jax.jit(network)(*arguments), strict=True)):
        assert_close(got, np.asarray(want), label=index)


def test_shape_option_names_the_argument(command):
    command.write("model.bin", polymorphic().serialize())
    assert "f32[2,2,3,5]" in command("inspect", "model.bin", "--shape", "x=2x3x8x5").stdout


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ((), ["f32[?,3,?,5]", "--shape"]),
        (("--shape", "x=1x3x7x5"), ["remainder 1", "'h'"]),
        (("--shape", "x=1x4x8x5"), ["f32[?,3,?,5]", "1,4,8,5"]),
    ],
)
def test_missing_or_unsuitable_shapes(command, flags, expected):
    command.write("model.bin", polymorphic().serialize())
    message = command("compile", "model.bin", "-o", "model.faltung", *flags, status=1).stderr
    assert all(part in message for part in expected), message


def test_only_the_cpu_branch_of_an_export_is_compiled(run_module):
    def choose(x):
        foreign = jax.ffi.ffi_call("tpu_kernel", jax.ShapeDtypeStruct(x.shape, x.dtype))
        return lax.platform_dependent(x, cpu=jnp.negative, default=foreign)

    x = np.arange(3, dtype=np.float32)
    allowed = [export.DisabledSafetyCheck.custom_call("tpu_kernel")]
    exported = export.export(jax.jit(choose), platforms=("tpu", "cpu"), disabled_checks=allowed)(x)
    np.testing.assert_array_equal(run_module(exported.serialize(), [x])[0], -x)


def test_a_dynamic_argument_can_be_returned(run_module):
    module = "func.func @main(%x: tensor<?x2xi32>) -> tensor<?x2xi32> { return %x : tensor<?x2xi32> }"
    x = np.arange(6, dtype=np.int32).reshape(3, 2)
    assert np.array_equal(run_module(module, [x])[0], x)
