"""`faltung.jit` on JAX functions and Flax models."""

import multiprocessing
import pickle

import faltung
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import linen, nnx

X = np.random.default_rng(0).standard_normal((2, 4, 5, 6, 3), np.float32)


def scale(weights, x):
    return jnp.exp2(weights) * x


class Network(linen.Module):
    @linen.compact
    def __call__(self, x, pooled=False):
        features = linen.silu(linen.GroupNorm(2)(linen.Conv(4, (3, 3, 3))(x)))
        return {"features": features.mean((1, 2, 3)) if pooled else features, "nothing": None}


def test_flax_model(assert_close, command):
    network = Network()
    first, second = (jax.jit(network.init)(jax.random.key(seed), X) for seed in (0, 1))
    fast = faltung.jit(network.apply, parameters=0, static_argnames="pooled")
    for weights, pooled in ((first, True), (first, False), (second, False)):
        result = fast(weights, X, pooled=pooled)
        assert isinstance(result["features"], jax.Array) and result["nothing"] is None
        assert_close(
            np.asarray(result["features"]),
            jax.jit(network.apply, static_argnums=2)(weights, X, pooled)["features"],
        )

    fast.save(command.folder / "model.faltung")
    loaded = faltung.load(command.folder / "model.faltung")
    assert np.array_equal(loaded(X), result["features"])
    assert [weight.name for weight in loaded.weights] == list(
        faltung.export(network.apply, first, X, parameters=0).weights
    )
    assert command("inspect", "model.faltung").stdout == fast.report()
    assert np.array_equal(
        pickle.loads(pickle.dumps(fast))(second, X, pooled=False)["features"], result["features"]
    )


def test_nnx_module_as_the_parameters(assert_close):
    layer = nnx.Conv(3, 2, (1, 3, 3), rngs=nnx.Rngs(0))
    fast = faltung.jit(lambda layer, x: layer(x), parameters=0)
    for _ in range(2):
        assert_close(np.asarray(fast(layer, X)), layer(X))
        layer.bias[...] += 1


def test_numpy_weights_that_change_in_place():
    weights = np.ones(3, np.float32)
    fast = faltung.jit(scale, parameters=0)
    np.testing.assert_allclose(fast(weights, 1.0), [2, 2, 2], rtol=1e-6)
    weights[1] = 2
    np.testing.assert_allclose(fast(weights, 3.0), [6, 12, 6], rtol=1e-6)


def test_types_are_those_of_jax():
    def function(half, wide, count, key, *, flag):
        return half * 2, (wide + count, ~flag), jax.random.fold_in(key, 1)

    arguments = jnp.arange(4, dtype=jnp.bfloat16), np.arange(6.0)[::2], 3, jax.random.key(0)
    got, want = (jit(function)(*arguments, flag=np.array([True, False])) for jit in (faltung.jit, jax.jit))
    assert jax.tree.structure(got) == jax.tree.structure(want)
    for result, expected in zip(jax.tree.leaves(got), jax.tree.leaves(want), strict=True):
        assert result.dtype == expected.dtype and (result == expected).all()


def test_an_int_that_does_not_fit_raises_in_every_call():
    fast = faltung.jit(lambda weight, n: weight + n, parameters=0)
    assert fast(1, 2**31 - 2) == 2**31 - 1
    for arguments in ((1, 2**40 + 5), (-(2**31) - 1, 1)):
        with pytest.raises(OverflowError):
            fast(*arguments)
    with jax.enable_x64():
        assert int(fast(1, 2**40 + 5)) == 2**40 + 6
        with pytest.raises(OverflowError):
            fast(1, 2**63)


def test_weak_results_stay_weak():
    def function(rate, x):
        return rate / 2, 3, x * rate

    got, want = (jit(function)(0.5, X) for jit in (faltung.jit, jax.jit))
    assert [jax.typeof(result) for result in got] == [jax.typeof(result) for result in want]
    assert got[0] == 0.25 and (got[0] * jnp.ones(2, jnp.bfloat16)).dtype == jnp.bfloat16


MODE = jax.make_user_context(default_value=1)


@pytest.mark.parametrize(
    ("function", "setting"),
    [
        (lambda n: jax.random.bits(jax.random.key(n), 5), lambda: jax.threefry_partitionable(False)),
        (lambda n: jax.random.key_data(jax.random.key(n)), lambda: jax.default_prng_impl("rbg")),
        (lambda n: n * 2**-30 + 1, jax.enable_x64),
        (lambda n: n * MODE.value, lambda: MODE(2)),
    ],
    ids=["random bits", "generator", "wide types", "a user's context"],
)
def test_settings_that_change_a_trace_are_followed(function, setting):
    fast = faltung.jit(function)
    before = np.asarray(fast(3))
    with setting():
        got, want = np.asarray(fast(3)), np.asarray(function(jnp.asarray(3)))
    assert np.array_equal(got, want) and not np.array_equal(got, before)
    assert np.array_equal(fast(3), before)


def test_settings_that_forbid_a_trace_are_followed():
    fast = faltung.jit(jnp.add)
    fast(X, X[0])
    with jax.numpy_rank_promotion("raise"), pytest.raises(ValueError, match="rank_promotion"):
        fast(X, X[0])


def test_pickling_after_a_call_on_a_chosen_device():
    fast = faltung.jit(scale)
    with jax.default_device(jax.devices("cpu")[0]):
        want = fast(X, 2.0)
    assert np.array_equal(pickle.loads(pickle.dumps(fast))(X, 2.0), want)


def call_in_child(fast, *arguments):
    return np.asarray(fast(*arguments))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_use_after_fork():
    fast, weights = faltung.jit(scale, parameters=0), jnp.asarray(X)
    want = np.asarray(fast(weights, X))
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert np.array_equal(pool.apply_async(call_in_child, (fast, weights, X)).get(60), want)


def test_mistakes():
    with pytest.raises(faltung.Error, match=r"test_jit\.py:\d+.*fft"):
        faltung.jit(lambda x: jnp.fft.fft(x).real)(X)
    with pytest.raises(faltung.Error, match=r"cannot be called inside jax\.jit"):
        jax.grad(faltung.jit(jnp.sin))(1.0)
    with pytest.raises(faltung.Error, match="parameters names argument 1, but 1 were passed"):
        faltung.jit(jnp.sin, parameters=1)(X)


def test_legalize(run_xla, assert_close):
    def function(w, x):
        return jax.lax.conv(x, w, (1, 2, 1), "SAME")

    w = X[:, :, :2, :3]
    text = faltung.legalize(function, w, X, profile="matmul", parameters=0)
    assert "stablehlo.convolution" not in text
    assert_close(run_xla(text, [w, X])[0], function(w, X))
