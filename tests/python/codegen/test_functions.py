"""Angles, powers, remainders and the functions of f64, against wider arithmetic."""

import functools

import mpmath
import numpy as np
import pytest

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

FLOATS = {"f32": np.float32, "f64": np.float64}


def precisely(function):
    """NumPy has no error function in long double. Beyond 30 both are constant in f64."""

    def one(x):
        with mpmath.workprec(80):
            return np.longdouble(str(function(float(np.clip(x, -30, 30))))) if x != 0 else function(0)

    return lambda x: np.array([one(each) for each in x], np.longdouble)


def signed(function):
    return lambda x: np.copysign(function(x), x)


# Each op's reference, and its largest error in units of the last place.
OF_BOTH = {
    "stablehlo.sine": (np.sin, 2.5),
    "stablehlo.cosine": (np.cos, 2.5),
    "stablehlo.tan": (np.tan, 4),
    "chlo.asin": (np.arcsin, 3),
    "chlo.acos": (np.arccos, 3),
    "chlo.atan": (np.arctan, 2.5),
    "chlo.sinh": (np.sinh, 3),
    "chlo.cosh": (np.cosh, 3),
    "chlo.asinh": (np.arcsinh, 3),
    "chlo.acosh": (np.arccosh, 3),
    "chlo.atanh": (np.arctanh, 3),
}
OF_DOUBLES = {
    "stablehlo.exponential": (np.exp, 1.5),
    "stablehlo.exponential_minus_one": (np.expm1, 2),
    "stablehlo.log": (np.log, 1.5),
    "stablehlo.log_plus_one": (np.log1p, 2),
    "stablehlo.tanh": (np.tanh, 3),
}
ERROR_FUNCTIONS = {"chlo.erf": (signed(precisely(mpmath.erf)), 3), "chlo.erfc": (precisely(mpmath.erfc), 8)}


def edges(dtype):
    info = np.finfo(dtype)
    overflow = np.log(info.max)
    sizes = [0, np.inf, np.nan, 0.5, 1, 2, 3, 1 - info.epsneg, 1 + info.eps, 64, 2**23, 2**24 + 2]
    sizes += [info.max, info.tiny, info.smallest_subnormal, overflow - 0.01, overflow + 0.5, overflow + 1]
    return np.array([sizes, np.negative(sizes)], dtype).ravel()


@functools.cache
def samples(dtype, count):
    rng = np.random.default_rng(0)
    every_size = np.frombuffer(rng.bytes(count * np.dtype(dtype).itemsize), dtype)
    moderate = rng.standard_normal(count) * 10 ** rng.uniform(-4, 8, count)
    quarter_turns = np.round(2 ** rng.uniform(0, 25, count)) * (np.pi / 2)
    even = [rng.uniform(-limit, limit, count) for limit in (1, 6, 28, 750)]
    return np.concatenate([every_size, moderate, quarter_turns, *even, edges(dtype)], dtype=dtype)


def run_each(run_module, cpu, name, ops, *operands):
    tensor = f"tensor<{len(operands[0])}x{name}>"
    arguments = [f"%x{i}" for i in range(len(operands))]
    call = f"({', '.join(arguments)}) : ({', '.join([tensor] * len(operands))}) -> {tensor}"
    body = "".join(f'%y{i} = "{op}"{call}\n' for i, op in enumerate(ops))
    results, types = ", ".join(f"%y{i}" for i in range(len(ops))), ", ".join([tensor] * len(ops))
    signature = ", ".join(f"{argument}: {tensor}" for argument in arguments)
    module = f"func.func @main({signature}) -> ({types}) {{\n{body}return {results} : {types}\n}}"
    return run_module(module, list(operands), "--cpu", cpu)


def assert_within(got, want, bound, op):
    """NaNs, infinities and zeros must be exact, with their signs."""
    rounded = want.astype(got.dtype)
    exact = ~np.isfinite(rounded) | (want == 0)
    np.testing.assert_array_equal(got[exact], rounded[exact], op)
    np.testing.assert_array_equal(np.signbit(got[want == 0]), np.signbit(rounded[want == 0]), op)
    size = np.minimum(np.abs(rounded), np.finfo(got.dtype).max * got.dtype.type(0.75))
    assert (np.abs(got - want) / np.spacing(size))[~exact].max() <= bound, op


@pytest.mark.parametrize(
    ("name", "table", "count"),
    [("f32", OF_BOTH, 20_000), ("f64", OF_BOTH | OF_DOUBLES, 20_000), ("f64", ERROR_FUNCTIONS, 500)],
    ids=["f32", "f64", "f64 erf"],
)
def test_functions_of_one_number(run_module, runnable_cpu, name, table, count):
    x = samples(FLOATS[name], count)
    results = run_each(run_module, runnable_cpu, name, table, x)
    for got, (op, (reference, bound)) in zip(results, table.items(), strict=True):
        assert_within(got, reference(x.astype(np.longdouble)), bound, op)


@pytest.mark.parametrize("name", FLOATS)
def test_functions_of_two_numbers(run_module, runnable_cpu, name):
    dtype, rng = FLOATS[name], np.random.default_rng(1)
    every_pair = [grid.ravel() for grid in np.meshgrid(edges(dtype), edges(dtype))]
    one = samples(dtype, 5000)
    whole = rng.integers(-12, 12, (2, 5000))
    # Quotients at and beside whole numbers are the hardest for a remainder.
    multiples = (one * np.round(2 ** rng.uniform(0, 28, len(one)))).astype(dtype)
    x = np.concatenate([every_pair[0], one, one, whole[0], multiples], dtype=dtype)
    y = np.concatenate([every_pair[1], rng.permutation(one), np.roll(one, 1), whole[1], one], dtype=dtype)
    table = {
        "stablehlo.atan2": (np.arctan2, 3),
        "stablehlo.power": (np.power, 0.501 if name == "f32" else 1),
        "stablehlo.remainder": (np.fmod, 0),
    }
    # The C library tells signalling NaNs apart.
    x, y = (np.where(np.isnan(side), dtype(np.nan), side) for side in (x, y))
    results = run_each(run_module, runnable_cpu, name, table, x, y)
    for got, (op, (reference, bound)) in zip(results, table.items(), strict=True):
        assert_within(got, reference(x.astype(np.longdouble), y.astype(np.longdouble)), bound, op)


@pytest.mark.parametrize("name", FLOATS)
def test_powers_of_two(run_module, runnable_cpu, name):
    whole = np.arange(-1100, 1100, dtype=FLOATS[name])
    x = np.concatenate([whole, samples(FLOATS[name], 5000)])
    tensor = f"tensor<{len(x)}x{name}>"
    module = f"""func.func @main(%x: {tensor}) -> {tensor} {{
      %two = stablehlo.constant dense<2.0> : {tensor}
      %y = stablehlo.power %two, %x : {tensor}
      return %y : {tensor}
    }}"""
    (got,) = run_module(module, [x], "--cpu", runnable_cpu)
    want = np.exp2(x.astype(np.longdouble))
    assert_within(got, want, 1.5, "exp2")
    np.testing.assert_array_equal(got[: len(whole)], want[: len(whole)].astype(got.dtype))


def test_a_huge_angle_leaves_its_neighbours_alone(run_module, runnable_cpu):
    x = np.random.default_rng(0).uniform(-9, 9, 4096).astype(np.float32)
    mixed = np.where(np.arange(len(x)) % 4 == 0, np.float32(1e30), x)
    alone, beside = (run_each(run_module, runnable_cpu, "f32", ["stablehlo.sine"], v)[0] for v in (x, mixed))
    np.testing.assert_array_equal(alone[x == mixed], beside[x == mixed])
