"""The builder's array functions, norms, softmax and attention, against NumPy in double precision."""

import faltung
import numpy as np
import pytest

RNG = np.random.default_rng(0)
EPSILON = 1e-3


class Cases:
    """Collects values with what they should be, and checks them all in one model."""

    def __init__(self):
        self.b, self.inputs, self.pairs = faltung.Builder(), [], []

    def input(self, array):
        self.inputs.append(array)
        return self.b.input(array.dtype, array.shape), array.astype(np.float64)

    def random(self, *shape, dtype=np.float32):
        return self.input(RNG.uniform(0.5, 2, shape).astype(dtype))

    def expect(self, value, want):
        self.pairs.append((value, np.asarray(want)))


@pytest.fixture
def run(assert_close):
    def check(cases, bound=1e-5):
        results = faltung.compile(cases.b.finish(*(value for value, _ in cases.pairs)))(*cases.inputs)
        for i, (got, (value, want)) in enumerate(zip(results, cases.pairs, strict=True)):
            assert value.shape == want.shape
            assert_close(got, want, bound, label=i)

    return check


def standardize(x, axes):
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + EPSILON)


def softmax(x, axes):
    return np.exp(x) / np.maximum(np.exp(x).sum(axes, keepdims=True), 1e-300)


def test_array_functions(run):
    c = Cases()
    b, (x, xs), (y, ys), (v, vs) = c.b, c.random(3, 1, 2, 4), c.random(5, 4, 3), c.random(4)
    c.expect(b.expand(x, (2, 3, 5, 2, 4)), np.broadcast_to(xs, (2, 3, 5, 2, 4)))
    c.expect(b.mean(x, (0, 3)), xs.mean((0, 3)))
    c.expect(b.take(y, b.constant([[3, -1], [9, 1]]), 1), ys.take([[3, 0], [3, 1]], 1))
    c.expect(b.matmul(x, y), xs @ ys)
    c.expect(b.matmul(x, v), xs @ vs)
    c.expect(b.matmul(v, y), vs @ ys)
    c.expect(b.reduce(-y, "maximum", [1], b.identity("maximum", "f32")), -ys.min(1))
    c.expect(b.identity("minimum", "ui8", [2]), [255, 255])
    run(c)


def test_norms(run):
    c = Cases()
    b, (x, xs) = c.b, c.random(2, 6, 3, 4)
    (w, ws), (bias, biases), (mean, means), (variance, variances) = (c.random(6) for _ in range(4))
    ws, biases, means, variances = (vector[:, None, None] for vector in (ws, biases, means, variances))
    (column, columns), (plane, planes) = c.random(3, 1), c.random(3, 4)
    given = (xs - means) / np.sqrt(variances + EPSILON)
    c.expect(b.batch_norm(x, mean, variance, w, bias, EPSILON), given * ws + biases)
    c.expect(b.batch_norm(x, mean, variance, epsilon=EPSILON), given)
    c.expect(
        b.rms_norm(x, 2, plane, EPSILON), xs / np.sqrt((xs**2).mean((2, 3), keepdims=True) + EPSILON) * planes
    )
    for norm, source, axes, scale, offset in [
        (b.batch_norm_training(x, w, bias, EPSILON), xs, (0, 2, 3), ws, biases),
        (b.instance_norm(x, None, bias, EPSILON), xs, (2, 3), 1, biases),
        (b.group_norm(x, 3, w, None, EPSILON), xs.reshape(2, 3, -1), 2, ws, 0),
        (b.layer_norm(x, 2, column, plane, EPSILON), xs, (2, 3), columns, planes),
    ]:
        c.expect(norm.result, standardize(source, axes).reshape(xs.shape) * scale + offset)
        c.expect(norm.mean, source.mean(axes))
        c.expect(norm.variance, source.var(axes))
        c.expect(norm.inverse_deviation, (source.var(axes) + EPSILON) ** -0.5)
    run(c)


def test_softmax_and_attention(run):
    c = Cases()
    b, (q, qs), (k, ks), (v, vs) = c.b, c.random(2, 4, 3, 8), c.random(2, 2, 5, 8), c.random(1, 5, 6)
    (flags, is_seen), (offset, offsets) = c.input(np.tri(3, 5, -1, bool)), c.random(4, 1, 5)
    c.expect(b.softmax(q + 200, (1, 3)), softmax(qs, (1, 3)))
    c.expect(b.log_softmax(q, [2]), np.log(softmax(qs, 2)))
    scores, usual = qs @ ks.repeat(2, 1).swapaxes(2, 3), 8**-0.5
    c.expect(b.attention(q, k, v), softmax(scores * usual, 3) @ vs)
    c.expect(b.attention(q, k, v, mask=offset, scale=0), softmax(scores * 0 + offsets, 3) @ vs)
    # The first query sees no key.
    c.expect(b.attention(q, k, v, mask=flags), softmax(np.where(is_seen, scores * usual, -np.inf), 3) @ vs)
    c.expect(
        b.attention(q, k, v, is_causal=True, scale=2),
        softmax(np.where(np.tri(3, 5), scores * 2, -np.inf), 3) @ vs,
    )
    run(c, 1e-4)


def test_f16_is_summed_in_f32(run):
    c = Cases()
    # The sum of these is beyond f16.
    x, xs = c.input(RNG.uniform(100, 200, (2, 1000)).astype(np.float16))
    norm, attended = c.b.layer_norm(x, 1, epsilon=EPSILON), c.b.attention(x, x, x, scale=1e-7)
    assert (norm.result.dtype, norm.mean.dtype, attended.dtype) == ("f16", "f32", "f16")
    c.expect(norm.result, standardize(xs, 1))
    c.expect(attended, softmax(xs @ xs.T * 1e-7, 1) @ xs)
    run(c, 1e-3)


MISTAKES = {
    "group_norm: 6 channels do not divide into 4 groups": lambda b, x, v: b.group_norm(x, 4),
    "do not divide into 0 groups": lambda b, x, v: b.group_norm(x, 0),
    "has 6 channels, but a vector for them is f32[5]": lambda b, x, v: b.instance_norm(x, v),
    "batch_norm: f32[5] lacks an axis": lambda b, x, v: b.batch_norm(v, v, v),
    "layer_norm: the axis is -1, but the rank is 3": lambda b, x, v: b.layer_norm(x, -1),
    "rms_norm: f32[5] does not broadcast to [2, 6, 4]": lambda b, x, v: b.rms_norm(x, 2, v),
    "softmax: axes names dimension 3, but the rank is 3": lambda b, x, v: b.softmax(x, [3]),
    "log_softmax: takes floats, but got i32[2]": lambda b, x, v: b.log_softmax(
        b.constant([1, 2], "i32"), [0]
    ),
    "a query has 4 features, but a key has 6": lambda b, x, v: b.attention(x, b.transpose(x, (0, 2, 1)), x),
    "there are 6 keys, but 2 values": lambda b, x, v: b.attention(x, x, b.transpose(x, (1, 0, 2))),
    "2 heads do not divide among the 4": lambda b, x, v: b.attention(x, b.concatenate([x, x], 0), x),
    "attention: f32[5] does not broadcast to [2, 6, 6]": lambda b, x, v: b.attention(x, x, x, mask=v),
    "f32[2,6,4] does not broadcast to [4]": lambda b, x, v: b.expand(x, [4]),
    "must be add, multiply, maximum or minimum": lambda b, x, v: b.identity("xor", "i32"),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_leaves_no_op_behind(message):
    b = faltung.Builder()
    x, v = b.input("f32", (2, 6, 4)), b.input("f32", [5])
    before = b.finish(x)
    with pytest.raises(faltung.Error) as error:
        MISTAKES[message](b, x, v)
    assert str(error.value).startswith(__file__) and message in str(error.value)
    assert b.finish(x) == before
