"""Programs for everything but windows give NumPy's numbers."""

import math
import operator
import random

import numpy as np
import pytest
from module_writer import ModuleWriter, listed

UNARY = {
    "abs": np.abs, "cbrt": np.cbrt, "ceil": np.ceil, "cosine": np.cos, "exponential": np.exp,
    "exponential_minus_one": np.expm1, "floor": np.floor, "is_finite": np.isfinite, "negate": np.negative,
    "logistic": lambda x: 1 / (1 + np.exp(-x)), "round_nearest_even": np.rint, "sign": np.sign,
    "sine": np.sin, "tan": np.tan, "tanh": np.tanh, "chlo.erf": np.vectorize(math.erf, "f"),
    "chlo.erfc": np.vectorize(math.erfc, "f"),
}  # fmt: skip
ON_POSITIVES = {"log": np.log, "log_plus_one": np.log1p, "sqrt": np.sqrt, "rsqrt": lambda x: x**-0.5}
BINARY = {
    "add": np.add,
    "subtract": np.subtract,
    "multiply": np.multiply,
    "maximum": np.maximum,
    "minimum": np.minimum,
}
BITWISE = {"and": operator.and_, "or": operator.or_, "xor": operator.xor}


@pytest.fixture
def w():
    return ModuleWriter()


def test_elementwise(w, run_ttnn, assert_close):
    x, positive = w.normal(2, 3, 4), w.argument(w.rng.uniform(0.5, 3, (2, 3, 4)).astype(np.float32))
    whole = w.argument(w.rng.integers(-99, 99, (2, 3, 4), np.int32))
    divisors = w.argument(w.rng.choice(np.int32([-7, 3, 5]), (2, 3, 4)))
    flags = [w.argument(w.rng.random((2, 3, 4)) < 0.5) for _ in range(2)]
    w.expect(*(w.op(name, [x], f(x.array)) for name, f in UNARY.items()))
    w.expect(*(w.op(name, [positive], f(positive.array)) for name, f in ON_POSITIVES.items()))
    w.expect(*(w.op("not", [each], ~each.array) for each in (whole, flags[0])))

    column = w.broadcast(w.slice(w.reshape(x, [24]), slice(3)), [2, 3, 4], [1])
    floats = BINARY | {"divide": np.divide, "power": np.power, "atan2": np.arctan2, "remainder": np.fmod}
    integers = BINARY | BITWISE | {"divide": lambda a, b: np.trunc(a / b).astype(np.int32)}
    for functions, pairs in [
        (floats, [(positive, x), (positive, column), (positive, w.fill(1.5, x)), (w.fill(1.5, x), column)]),
        (integers, [(whole, divisors), (whole, w.fill(6, whole)), (w.fill(60, whole), divisors)]),
        (BITWISE | {"add": np.add, "multiply": np.multiply}, [flags]),
    ]:
        for a, b in pairs:
            w.expect(*(w.op(name, [a, b], f(a.array, b.array)) for name, f in functions.items()))

    for direction in ["eq", "ne", "lt", "le", "gt", "ge"]:
        for a, b in [(divisors, w.fill(3, whole)), (w.fill(3, whole), divisors), (x, column)]:
            attribute = f"comparison_direction = #stablehlo<comparison_direction {direction.upper()}>"
            holds = w.op("compare", [a, b], getattr(operator, direction)(a.array, b.array), attribute)
            w.expect(holds, w.op("select", [holds, a, b], np.where(holds.array, a.array, b.array)))
    w.expect(
        w.op("clamp", [w.constant(np.float32(-0.5)), x, positive], np.clip(x.array, -0.5, positive.array))
    )
    for source in (x, whole, flags[0]):
        w.expect(*(w.op("convert", [source], source.array.astype(to)) for to in (np.float32, np.int32, bool)))
    w.check(run_ttnn, assert_close)


@pytest.mark.parametrize("as_weights", [False, True])
def test_data_movement(w, run_ttnn, assert_close, as_weights):
    rng = random.Random(0)

    def pad(x):
        low, high, gaps = (
            [rng.choice(amounts) for _ in x.array.shape] for amounts in ([0, 1], [0, 0, 2], [0, 0, 1])
        )
        spread = np.full(
            [(n - 1) * (gap + 1) + 1 for n, gap in zip(x.array.shape, gaps, strict=True)], 7, np.float32
        )
        spread[tuple(slice(None, None, gap + 1) for gap in gaps)] = x.array
        padded = np.pad(spread, list(zip(low, high, strict=True)), constant_values=7)
        names = ["edge_padding_low", "edge_padding_high", "interior_padding"]
        return w.op(
            "pad", [x, w.constant(np.float32(7))], padded, ", ".join(map(listed, names, [low, high, gaps]))
        )

    for _ in range(25):
        x = w.normal(*(rng.choice([1, 2, 3]) for _ in range(rng.randint(1, 7))))
        shape, rank = x.array.shape, x.array.ndim
        axes = rng.sample(range(rank), rng.randint(1, rank))
        places = rng.sample(range(rank + 1), rank)
        wide = [shape[places.index(i)] if i in places else 2 for i in range(rank + 1)]
        wide = w.broadcast(x, [3 if size == 1 else size for size in wide], places)
        w.expect(
            w.transpose(x, rng.sample(range(rank), rank)),
            w.slice(x, *(slice(rng.randrange(n), n, rng.choice([1, 2])) for n in shape)),
            w.concatenate([x, w.fill(2, x), x], axes[0]),
            w.op("reverse", [x], np.flip(x.array, axes), listed("dimensions", axes)),
            pad(x),
            w.reshape(wide, [1, *wide.array.shape, 1]),
            w.binary("subtract", wide, w.normal(*wide.array.shape)),
            w.reduce("add", x, axes, 0),
        )
    w.check(run_ttnn, assert_close, weights=range(len(w.arguments)) if as_weights else ())


def test_constants_and_other_types(w, run_ttnn, assert_close):
    for dtype in (np.float16, np.float32, np.float64, np.int32, np.int64, bool):
        for length in (0, 3, 100):
            array = w.rng.integers(-1, 2, length).astype(dtype)
            w.expect(w.binary("multiply", w.argument(array[::-1]), w.constant(array)))
    w.expect(w.constant(np.float32([np.inf, -np.inf, np.nan, np.finfo(np.float32).min, 1e-30])))
    w.expect(w.op("iota", [], np.indices((2, 3), np.float32)[1], "iota_dimension = 1"))
    x, start = w.normal(5), w.constant(np.int32(4))
    w.expect(w.op("dynamic_slice", [x, start], x.array[3:], listed("slice_sizes", [2])))
    messages = w.check(run_ttnn, assert_close).messages
    assert "TTNN has no f64" in messages
    assert "TTNN has no i64" in messages


def test_reductions(w, run_ttnn, assert_close):
    x, whole = w.normal(3, 700, 5), w.argument(w.rng.integers(-99, 99, (4, 5), np.int32))
    flags = w.argument(w.rng.random((6, 2)) < 0.5)
    for axes in ([0], [1], [0, 2], [1, 2], [0, 1, 2], []):
        w.expect(
            w.reduce("maximum", x, axes, -np.inf),
            w.reduce("minimum", x, axes, -1),
            w.reduce("add", x, axes, 2),
        )
    w.expect(w.reduce("add", whole, [1], 0), w.reduce("maximum", whole, [0], 50))
    w.expect(w.reduce("and", flags, [1], True), w.reduce("or", flags, [1], False))
    w.expect(w.reduce("add", w.normal(0, 3), [0], 5))
    w.check(run_ttnn, assert_close, 1e-4)


def test_softmax_and_silu(w, run_ttnn, assert_close):
    x = w.normal(4, 4, 4)

    def normalized(axis, back):
        def spread(name, y, start):
            return w.broadcast(w.reduce(name, y, [axis], start), [4, 4, 4], back)

        shifted = w.binary("subtract", x, spread("maximum", x, -np.inf))
        e = w.op("exponential", [shifted], np.exp(shifted.array))
        return w.binary("divide", e, spread("add", e, 0))

    # The last one only looks like a softmax.
    w.expect(normalized(2, [0, 1]), normalized(1, [0, 2]), normalized(2, [1, 0]))
    w.expect(w.binary("multiply", w.op("logistic", [x], UNARY["logistic"](x.array)), x))
    calls = w.check(run_ttnn, assert_close).library.calls
    assert (calls["softmax"], calls["silu"], calls["exp"]) == (2, 1, 1)


def test_matrix_products(w, run_ttnn, assert_close):
    a, b, square = w.normal(3, 2, 4, 5), w.normal(5, 6, 2, 3), w.normal(4, 4)

    def dot(x, y, formula, numbers):
        return w.op(
            "dot_general",
            [x, y],
            np.einsum(formula, x.array, y.array),
            f"dot_dimension_numbers = #stablehlo.dot<{numbers}>",
        )

    contracting = "lhs_contracting_dimensions = {}, rhs_contracting_dimensions = {}"
    batching = "lhs_batching_dimensions = [1], rhs_batching_dimensions = [2], "
    w.expect(dot(a, b, "kbmj,jnbk->bmn", batching + contracting.format([3, 0], [0, 3])))
    w.expect(dot(w.normal(2, 0), w.normal(0, 3), "mk,kn->mn", contracting.format([1], [0])))
    for axis in (0, 1):  # Only what is added along the columns is a bias.
        y = dot(square, w.normal(4, 4), "mk,nk->mn", contracting.format([1], [1]))
        w.expect(w.binary("add", w.broadcast(w.normal(4), [4, 4], [axis]), y))
    calls = w.check(run_ttnn, assert_close).library.calls
    assert (calls["matmul"], calls["linear"]) == (2, 1)


def take(w, table, indices, axis):
    taken = np.take(table.array, indices.array, axis, mode="clip")
    offsets = [i for i in range(taken.ndim) if not axis <= i < axis + indices.array.ndim]
    numbers = f"offset_dims = {offsets}, collapsed_slice_dims = [{axis}], start_index_map = [{axis}], "
    numbers += f"index_vector_dim = {indices.array.ndim}"
    sizes = listed("slice_sizes", [1 if i == axis else n for i, n in enumerate(table.array.shape)])
    return w.op(
        "gather", [table, indices], taken, f"dimension_numbers = #stablehlo.gather<{numbers}>, {sizes}"
    )


def test_lookups_clamp_their_indices_and_are_exact(w, run_ttnn, assert_close):
    indices = w.argument(np.int32([[3, -2, 0], [9, 1, 1]]))
    table, whole = w.normal(4, 5, 3), w.argument(w.rng.integers(-(2**31), 2**31, (4, 3)).astype(np.int32))
    w.expect(take(w, table, indices, 0), take(w, table, indices, 1), take(w, whole, indices, 0))
    points = w.argument(np.int32([[2, 1], [7, 0], [-1, 3]]))
    numbers = (
        "offset_dims = [1], collapsed_slice_dims = [0, 2], start_index_map = [2, 0], index_vector_dim = 1"
    )
    attributes = f"dimension_numbers = #stablehlo.gather<{numbers}>, {listed('slice_sizes', [1, 5, 1])}"
    w.expect(w.op("gather", [table, points], table.array[[1, 0, 3], :, [2, 2, 0]], attributes))
    w.check(run_ttnn, assert_close, 0, rounds=True)


def test_evenly_spaced_lookups_are_slices(w, run_ttnn, assert_close):
    table = w.normal(3, 9)
    counted = w.op("iota", [], np.arange(4, dtype=np.int32), "iota_dimension = 0")
    for indices in (
        w.constant(np.int32([[1, 3], [5, 7]])),
        w.constant(np.int32([11, 5, 2])),
        w.binary("add", counted, counted),
    ):
        w.expect(take(w, table, indices, 1))
    w.expect(take(w, table, w.constant(np.int32([6, 8, 10])), 1))  # Clamping makes these uneven.
    assert w.check(run_ttnn, assert_close).library.calls["embedding"] == 4  # One for each byte.
