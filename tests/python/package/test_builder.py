"""The builder in Python, and the C API under it through ctypes alone."""

import ctypes
import inspect
import random

import faltung
import numpy as np
import pytest

RNG = np.random.default_rng(0)


def test_ops_match_numpy(assert_close):
    x, table = RNG.standard_normal((3, 4), np.float32), np.array([[2], [0]], np.int32)
    b = faltung.Builder()
    value, indices = b.input("f32", x.shape), b.constant(table)
    cases = [
        (1 - value * value / 2 + -value, 1 - x * x / 2 - x),
        (b.elementwise("select", b.compare("GT", value, 0), 7, value), np.where(x > 0, 7, x)),
        (b.convert(value * 9, np.int8), (x * 9).astype(np.int8)),
        (b.iota("ui16", (2, 3), 1), np.tile(np.arange(3), (2, 1))),
        (b.constant([True, False, True]), np.array([True, False, True])),
        (b.convert(b.constant([1.00390625, 1.01171875, np.nan], "bf16"), "f32"), [1, 1.015625, np.nan]),
        (b.broadcast(value, (3, 2, 4), (0, 2)), np.stack([x, x], 1)),
        (b.reshape(b.transpose(b.reverse(value, [1]), (1, 0)), [12]), x[:, ::-1].T.ravel()),
        (b.concatenate([value, b.slice(value, (0, 1), (3, 4), (1, 2))], 1), np.hstack([x, x[:, 1::2]])),
        (b.pad(value, (1, 0), (0, -1), fill=5), np.pad(x[:, :-1], ((1, 0), (0, 0)), constant_values=5)),
        (b.gather(value, indices, [1]), x[:, [2, 0]].T),
        (b.scatter(value, indices, b.constant(1, "f32", (2, 4)), [0], "add"), x + np.array([[1], [0], [1]])),
        (b.bitcast(value, "i32"), x.view(np.int32)),
        (b.bitcast(value, "ui8", (3, 4, 4)), x.view(np.uint8).reshape(3, 4, 4)),
        (b.argsort(value, 0), np.argsort(x, 0)),
        (b.argsort(b.compare("GT", value, 0), 1, descending=True), np.argsort(x <= 0, 1, kind="stable")),
        (b.top_k(value, 2), np.argsort(-x)[:, :2]),
        (b.reduce(value, "maximum", [0], -np.inf), x.max(0)),
        (b.reduce_window(value, "add", (1, 2), strides=(2, 2)), x[::2, ::2] + x[::2, 1::2]),
        (b.dot_general(value, value, ([1], [1]), dtype="f64"), x.astype(np.float64) @ x.T),
    ]
    results = faltung.compile(b.finish(*(value for value, _ in cases)))(x)
    for i, (got, (value, want)) in enumerate(zip(results, cases, strict=True)):
        assert got.shape == value.shape
        assert_close(got, np.asarray(want), 1e-6, label=i)


def test_convolution_with_layouts_and_weights(assert_close):
    x, w = RNG.standard_normal((1, 9, 2), np.float32), RNG.standard_normal((3, 2, 4), np.float32)
    attributes = {"input_layout": (0, 2, 1), "filter_layout": (2, 1, 0), "strides": [2], "padding": [(2, 0)]}
    b = faltung.Builder()
    y = b.convolution(b.input("f32", x.shape, "x"), b.parameter("f32", w.shape, "w"), **attributes)
    assert y.shape == faltung.Convolution(**attributes).infer_shape(x.shape, w.shape) == (1, 5, 4)
    padded = np.pad(x, ((0, 0), (2, 0), (0, 0)))
    want = sum(padded[:, tap : tap + 9 : 2] @ w[tap] for tap in range(3))
    assert_close(faltung.compile(b.finish(y), weights={"w": w})(x=x), want)
    assert "stablehlo.convolution" not in faltung.legalize(b.finish(y), profile={"convolutions": []})


MISTAKES = {
    "padding has 3 pairs, but the window has 2 dimensions": lambda b, x: b.convolution(
        x, x, padding=[(1, 1)] * 3
    ),
    "there are f32[1,1,4,5] and f32[1,1,5,4]": lambda b, x: x + b.transpose(x, (0, 1, 3, 2)),
    "does not come from this builder": lambda b, x: x + faltung.Builder().input("f32", x.shape),
    "no elementwise op 'relu'": lambda b, x: b.elementwise("relu", x),
    "add: takes 2 operands, but got 1": lambda b, x: b.elementwise("add", x),
    "0.5 is not a value of i32": lambda b, x: b.convert(x, "i32") * 0.5,
    "expected a builder's value, but got ndarray": lambda b, x: x * np.ones(x.shape),
    "names dimension 4, but the rank is 4": lambda b, x: b.reduce(x, "add", [4]),
    "negative size -1": lambda b, x: b.reshape(x, [-1]),
    "is too large": lambda b, x: b.broadcast(b.constant(1.0), [2**40, 2**40], []),
    "takes 16 bytes, or 4 for one value, but got 8": lambda b, x: b.constant([1, 2], "f32", [4]),
    "the axis is 4, but the rank is 4": lambda b, x: b.argsort(x, 4),
    "the method is 'heap'": lambda b, x: b.top_k(x, 1, "heap"),
    "cannot take 6 elements": lambda b, x: b.top_k(x, 6),
    "must be a scalar i1, but is f32[1,1,4,5]": lambda b, x: b.check(x, "wrong"),
    "must be index or value": lambda b, x: b.check(b.constant(True), "wrong", "key"),
    "1 results have 2 names": lambda b, x: b.finish(x, names=["a", "b"]),
    "must be EQ, NE": lambda b, x: b.compare(">", x, x),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_names_its_line_and_changes_nothing(message):
    b = faltung.Builder()
    x = b.input("f32", (1, 1, 4, 5))
    with pytest.raises(faltung.Error) as error:
        MISTAKES[message](b, x)
    assert message in str(error.value)
    assert str(error.value).startswith(f"{__file__}:{inspect.getsourcelines(MISTAKES[message])[1]}: error: ")
    assert faltung.compile(b.finish(-x))(np.ones(x.shape, np.float32)).sum() == -20


def test_the_text_has_only_the_movement_that_is_needed():
    b = faltung.Builder()
    x = b.input("f32", (2, 3))
    turned = b.transpose(x, (1, 0))
    assert b.reshape(x, (2, 3)) is x
    assert "stablehlo." not in b.finish(b.transpose(turned, (1, 0)))
    # What one text leaves out is still there for the next.
    assert "stablehlo.transpose" in b.finish(turned)


def test_results_have_names_and_checks_follow_them():
    b = faltung.Builder()
    x = b.input("f32", ())
    with b.at("/home/someone/net.py", 7, "head"):
        b.check(b.compare("GT", x, 0), 'a "bad" value')
    assert (
        '-> (tensor<f32>, tensor<f32> {faltung.name = "minus"}, tensor<i1> {faltung.check = '
        r'"net.py:7: in head: a \22bad\22 value", faltung.check_kind = "value"})'
    ) in b.finish(x, -x, names=[None, "minus"])


def test_a_front_end_gives_its_own_places():
    b = faltung.Builder()
    with (
        b.at("vae.py", 33, "decoder.conv_in"),
        pytest.raises(faltung.Error, match=r"^vae.py:33: .*decoder.conv_in"),
    ):
        b.iota("f32", [3], 1)


def test_random_calls_give_an_error_or_a_valid_graph():
    rng, b = random.Random(0), faltung.Builder()
    values = [
        b.input(dtype, shape) for dtype in ("f32", "i32", "i1") for shape in ((), (0,), (2, 1), (1, 2, 3))
    ]

    def axes():
        return [rng.choice([-1, 0, 0, 1, 1, 1, 2, 3, 2**62, -(2**63)]) for _ in range(rng.randrange(4))]

    def x():
        return rng.choice(values)

    calls = [
        lambda: b.elementwise(
            rng.choice(["add", "and", "complex", "erf", "select", "abs"]), *[x()] * rng.randrange(1, 4)
        ),
        lambda: b.broadcast(x(), axes(), axes()),
        lambda: b.transpose(x(), axes()),
        lambda: b.slice(x(), axes(), axes(), axes()),
        lambda: b.concatenate([x() for _ in axes()], rng.randrange(-1, 3)),
        lambda: b.pad(x(), axes(), axes(), axes(), x()),
        lambda: b.argsort(x(), rng.randrange(-1, 3), rng.random() < 0.5),
        lambda: b.top_k(x(), rng.randrange(-1, 3)),
        lambda: b.bitcast(x(), rng.choice(["i1", "i8", "f32", "f64"]), rng.choice([None, axes()])),
        lambda: b.gather(x(), x(), axes()),
        lambda: b.scatter(x(), x(), x(), axes(), rng.choice([None, "add", "complex"])),
        lambda: b.reduce(x(), rng.choice(["add", "or", "complex"]), axes()),
        lambda: b.reduce_window(x(), "add", axes(), strides=axes(), dilations=axes()),
        lambda: b.dot_general(x(), x(), (axes(), axes()), (axes(), axes())),
        lambda: b.convolution(x(), x(), strides=axes(), input_layout=axes(), feature_groups=rng.randrange(3)),
        lambda: b.expand(x(), axes()),
        lambda: b.mean(x(), axes()),
        lambda: b.take(x(), x(), rng.randrange(-1, 3)),
        lambda: b.matmul(x(), x()),
        lambda: b.softmax(x(), axes()),
        lambda: b.batch_norm(x(), x(), x()),
        lambda: b.group_norm(x(), rng.choice([-1, 0, 1, 2, 2**62]), rng.choice([None, x()])).result,
        lambda: b.layer_norm(x(), rng.randrange(-1, 4), rng.choice([None, x()])).variance,
        lambda: b.attention(x(), *[x()] * 2, mask=rng.choice([None, x()]), is_causal=rng.random() < 0.5),
    ]
    refused = 0
    for _ in range(9000):
        try:
            if max((value := rng.choice(calls)()).shape, default=0) < 9:
                values.append(value)
        except faltung.Error:
            refused += 1
    assert refused > 1000 and len(values) > 200
    assert "func.func" in faltung.legalize(b.finish(*values), profile="conv2d")


class Ints(ctypes.Structure):
    _fields_ = (("data", ctypes.POINTER(ctypes.c_int64)), ("size", ctypes.c_size_t))


def ints(*values):
    return Ints((ctypes.c_int64 * len(values))(*values), len(values))


def test_c_api_through_ctypes(build_folder):
    class Convolution(ctypes.Structure):
        lists = "input filter output strides padding input_dilations filter_dilations reversal"
        _fields_ = (
            ("struct_size", ctypes.c_size_t),
            *((name, Ints) for name in lists.split()),
            *((name, ctypes.c_int64) for name in ("feature_groups", "batch_groups")),
            ("element_type", ctypes.c_int32),
        )

    library = ctypes.CDLL(build_folder / "lib/libfaltung_compiler.so")
    library.faltung_convolution_infer_shape.restype = ctypes.c_void_p
    library.faltung_error_message.restype = ctypes.c_char_p
    convolution, shape = Convolution(), (ctypes.c_int64 * 4)()

    def infer():
        arguments = ctypes.byref(convolution), ints(1, 3, 224, 224), ints(64, 3, 7, 7), shape
        error = ctypes.c_void_p(library.faltung_convolution_infer_shape(*arguments))
        message = library.faltung_error_message(error)
        library.faltung_error_free(error)
        return message.decode()

    assert "struct_size of a faltung_convolution cannot be 0" in infer()
    library.faltung_convolution_init(ctypes.byref(convolution), ctypes.c_size_t(ctypes.sizeof(convolution)))
    convolution.strides, convolution.padding = ints(2, 2), ints(3, 3, 3, 3)
    assert infer() == "" and list(shape) == [1, 64, 112, 112]
    convolution.padding = ints(*[3] * 6)
    assert "padding has 3 pairs, but the window has 2 dimensions" in infer()
