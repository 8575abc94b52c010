"""What the builder's padding, resizing and pooling offer beyond PyTorch's ops, against NumPy and SciPy."""

import inspect
import math
import random

import faltung
import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from scipy import ndimage

# Channels last, so the axes that are worked on are not the last ones.
X = np.random.default_rng(0).standard_normal((2, 5, 7, 3), np.float32)


@pytest.fixture
def assert_cases(assert_close):
    """Takes a function from a builder and its input to pairs of a value and what it should be."""

    def run(make_cases):
        b = faltung.Builder()
        values, wanted = zip(*make_cases(b, b.input("f32", X.shape)), strict=True)
        for i, (got, want) in enumerate(zip(faltung.compile(b.finish(*values))(X), wanted, strict=True)):
            assert got.shape == want.shape
            assert_close(got, want, 1e-6, label=i)

    return run


def test_functions_of_whole_axes(assert_cases):
    def cases(b, x):
        yield b.slice_axis(x, 2, 1, 3, 2), X[:, :, 1::2]
        yield b.move_axes(x, 0, 1, 2), np.moveaxis(X, (0, 1), (1, 2))
        yield x - b.spread_over(b.mean(x, (1, 3)), x, (1, 3)), X - X.mean((1, 3), keepdims=True)

    assert_cases(cases)


def test_a_number_stays_exact():
    numbers = [np.int64(-(2**63) + 1), np.uint64(2**64 - 1), np.True_, np.float64(0.1), np.float16(-0.0)]
    b = faltung.Builder()
    results = faltung.compile(b.finish(*(b.full(number, number.dtype) for number in numbers)))()
    assert [result.tobytes() for result in results] == [number.tobytes() for number in numbers]


def test_padding_by_any_amounts(assert_cases):
    def cases(b, x):
        for mode, numpy_mode in [("edge", "edge"), ("reflect", "reflect"), ("circular", "wrap")]:
            for low, high in [((0, 4, 0, 0), (1, 2, 0, 2)), ((2, 5, 0, 0), (0, 0, 20, 0))]:
                yield b.pad_by_mode(x, low, high, mode), np.pad(X, np.transpose([low, high]), numpy_mode)
            want = np.pad(X, [(0, 0), (0, 4), (9, 0), (0, 0)], numpy_mode)[:, 3:, :-2]
            yield b.pad_by_mode(x, (0, -3, 9, 0), (0, 4, -2, 0), mode), want

    assert_cases(cases)


def test_resizing_inner_axes(assert_cases):
    positions = {
        "half_pixel": lambda i, length, size: (i + 0.5) * length / size - 0.5,
        "asymmetric": lambda i, length, size: i * length / size,
        "half_pixel_for_nearest": lambda i, length, size: (i + 0.5) * length / size,
        "align_corners": lambda i, length, size: i * (length - 1) / (size - 1),
        "half_pixel_corner_step": lambda i, length, size: (i + 0.5) * (length - 1) / (size - 1) - 0.5,
    }

    def cases(b, x):
        for coordinates, position in positions.items():
            n, h, w, c = np.indices((2, 8, 4, 3))
            grid = np.array([n, position(h, 5, 8), position(w, 7, 4), c])
            for filter, rounding, places in [
                ("linear", "half_up", grid),
                ("nearest", "half_up", np.floor(grid + 0.5)),
                ("nearest", "floor", np.floor(grid)),
            ]:
                got = b.resize(x, (8, 4), filter, axes=(1, 2), coordinates=coordinates, rounding=rounding)
                yield got, ndimage.map_coordinates(X, places, order=1, mode="nearest")

    assert_cases(cases)


def test_pooling_inner_axes_with_uneven_padding(assert_cases):
    window = {"axes": (1, 2), "strides": (2, 1), "padding": [(0, 2), (1, 0)], "dilations": (1, 2)}

    def taps(array, fill):
        padded = np.pad(array, [(0, 0), *window["padding"], (0, 0)], constant_values=fill)
        return sliding_window_view(padded, (3, 3), (1, 2))[:, ::2, ..., ::2].reshape(2, 3, 6, 3, 6)

    def cases(b, x):
        maxima, indices = b.max_pool_with_indices(x, (3, 2), **window)
        places = taps(np.broadcast_to(np.arange(35).reshape(5, 7, 1), X.shape), -1)
        yield maxima, taps(X, -np.inf).max(-1)
        yield indices, np.take_along_axis(places, taps(X, -np.inf).argmax(-1)[..., None], -1)[..., 0]
        yield b.max_pool(x, (3, 2), **window), taps(X, -np.inf).max(-1)
        yield b.average_pool(x, (3, 2), **window), np.nanmean(taps(X, np.nan), -1)
        yield b.average_pool(x, (3, 2), count_padding=True, **window), taps(X, 0).mean(-1)
        halves = np.stack([X[:, :3], X[:, 2:]], 1)
        yield b.adaptive_average_pool(x, [2], axes=[1]), halves.mean(2)
        yield b.adaptive_max_pool(x, [2], axes=[1])[1], halves.argmax(2) + np.array([0, 2])[:, None, None]

    assert_cases(cases)


@pytest.mark.parametrize("dtype", [np.uint8, np.int8, np.int32])
def test_an_average_of_integers_does_not_overflow(dtype):
    xs = (np.iinfo(dtype).max - np.arange(300) % 7).astype(dtype)
    b = faltung.Builder()
    x = b.input(dtype, xs.shape)
    averages = b.mean(x, [0]), b.average_pool(x, [200]), b.adaptive_average_pool(x, [7])
    windows = [
        [xs],
        sliding_window_view(xs, 200),
        [xs[i * 300 // 7 : math.ceil((i + 1) * 300 / 7)] for i in range(7)],
    ]
    for got, parts in zip(faltung.compile(b.finish(*averages))(xs), windows, strict=True):
        assert got.dtype == dtype and got.ravel().tolist() == [int(part.mean()) for part in parts]


MISTAKES = {
    "-9223372036854775809 is not a value of i64": lambda b, x: b.full(-(2**63) - 1, "i64"),
    "1j is not a value of f32": lambda b, x: x * 1j,
    "spread_over: axes names dimension 2": lambda b, x: b.spread_over(x, x, [2]),
    "error: slice: ": lambda b, x: b.slice_axis(x, 0, 0, 2**62 + 1, 4),
    "the mode is 'mirror', but must be edge, reflect or circular": lambda b, x: b.pad_by_mode(
        x, [0, 0], [0, 0], "mirror"
    ),
    "pad_by_mode: low has 1 entries, but must have 2": lambda b, x: b.pad_by_mode(x, [1], [1, 1], "edge"),
    "dimension 1 would get the size -1": lambda b, x: b.pad_by_mode(x, [1, -3], [1, -3], "edge"),
    "resize: there are 3 sizes, but the rank is 2": lambda b, x: b.resize(x, [1, 2, 3]),
    "axes is [1, 0], but must ascend": lambda b, x: b.resize(x, [2, 3], axes=[1, 0]),
    "scales has 2 entries, but must have 1": lambda b, x: b.resize(x, [2], scales=[1, 2]),
    "the scale nan is out of range": lambda b, x: b.resize(x, [2], scales=[math.nan]),
    "only the nearest filter takes i32": lambda b, x: b.resize(b.convert(x, "i32"), [2], "linear"),
    "only the linear, cubic and lanczos filters antialias": lambda b, x: b.resize(x, [2], antialias=True),
    "antialiasing needs half-pixel": lambda b, x: b.resize(x, [2], "lanczos", coordinates="asymmetric"),
    "a table of 1099511627776 positions": lambda b, x: b.resize(x, [2**40], "cubic"),
    "strides has the entry 0, which must be at least 1": lambda b, x: b.max_pool(x, [2], strides=[0]),
    "spans 7 elements, but the operand has only 5": lambda b, x: b.max_pool(x, [3], dilations=[3]),
    "could lie wholly in a padding of 2": lambda b, x: b.average_pool(x, [2], padding=[(2, 0)]),
    "cannot have the element type complex<f32>": lambda b, x: b.max_pool(b.convert(x, "complex<f32>"), [2]),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_names_its_line(message):
    b = faltung.Builder()
    with pytest.raises(faltung.Error) as error:
        MISTAKES[message](b, b.input("f32", (4, 5)))
    assert message in str(error.value)
    assert str(error.value).startswith(f"{__file__}:{inspect.getsourcelines(MISTAKES[message])[1]}: error: ")


def test_random_calls_give_an_error_or_a_valid_graph():
    rng, b = random.Random(0), faltung.Builder()
    types, shapes = ("f32", "bf16", "ui8", "i1", "complex<f32>"), ((), (0, 3), (1, 1), (4, 5), (2, 2**40))
    values = [b.input(dtype, shape) for dtype in types for shape in shapes]

    def numbers(count):
        return [rng.choice([0, *[1, 2, 3] * 5, 9, -1, 2**47, 2**63 - 1, -(2**63)]) for _ in range(count)]

    def window(n):
        lists = {name: numbers(n) for name in ("strides", "dilations") if rng.random() < 0.5}
        return lists | {"padding": [numbers(2) for _ in range(rng.choice([0, n]))], "ceil_mode": n == 1}

    def resize(x, n):
        scales = [rng.choice([0, 0.3, 2, 1e-14, 1e14, 1e-300, math.inf]) for _ in range(n)]
        filter = rng.choice(["nearest", "linear", "cubic", "lanczos", "area"])
        return b.resize(x, numbers(n), filter, scales=scales, antialias=rng.random() < 0.2)

    calls = [
        resize,
        lambda x, n: b.pad_by_mode(x, numbers(n), numbers(n), rng.choice(["edge", "reflect", "circular"])),
        lambda x, n: b.max_pool(x, numbers(n), **window(n)),
        lambda x, n: b.max_pool_with_indices(x, numbers(n), **window(n))[1],
        lambda x, n: b.average_pool(x, numbers(n), divisor=rng.choice([0, 0, 0, -300]), **window(n)),
        lambda x, n: b.adaptive_max_pool(x, numbers(n), axes=numbers(rng.randrange(2)))[1],
        lambda x, n: b.adaptive_average_pool(x, numbers(n)),
    ]
    results, refusals = [], []
    for _ in range(3000):
        try:
            results.append(rng.choice(calls)(rng.choice(values), rng.choice([0, 1, 1, 2, 2, 2])))
        except faltung.Error as error:
            refusals.append(type(error))
    assert (
        len(results) > 500
        and len(refusals) > 500
        and set(refusals) == {faltung.Error, faltung.UnsupportedError}
    )
    assert "func.func" in faltung.legalize(b.finish(*results), profile="conv2d")
