"""The polynomials for f32, and the rounding of half floats, against wider arithmetic."""

import ml_dtypes
import numpy as np
import pytest
from scipy import special

# Each op's reference, and its largest error in units of the last place.
APPROXIMATED = {
    "stablehlo.exponential": (np.exp, 1.5),
    "stablehlo.exponential_minus_one": (np.expm1, 2),
    "stablehlo.log": (np.log, 1),
    "stablehlo.log_plus_one": (np.log1p, 2),
    "stablehlo.tanh": (np.tanh, 3),
    "chlo.erf": (special.erf, 3),
    "chlo.erfc": (special.erfc, 6),
}
HALVES = {"f16": np.float16, "bf16": ml_dtypes.bfloat16}


def apply_each(count, source, ops):
    """A module that applies each of `ops`, pairs of a name and a result type, to its argument."""
    argument, results = f"tensor<{count}x{source}>", [f"tensor<{count}x{result}>" for _, result in ops]
    body = "".join(f'%y{i} = "{op}"(%x) : ({argument}) -> {results[i]}\n' for i, (op, _) in enumerate(ops))
    names, types = ", ".join(f"%y{i}" for i in range(len(ops))), ", ".join(results)
    return f"func.func @main(%x: {argument}) -> ({types}) {{\n{body}return {names} : {types}\n}}"


def assert_identical(got, want):
    """Equal but for the payloads of NaNs."""
    got, want = got.astype(np.float64), want.astype(np.float64)
    np.testing.assert_array_equal(got, want)
    np.testing.assert_array_equal(np.signbit(got[want == 0]), np.signbit(want[want == 0]))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_polynomials(run_module, runnable_cpu):
    every_size = np.arange(0, 2**32, 16_411, dtype=np.uint64).astype(np.uint32).view(np.float32)
    edges = np.array([0, -0.0, np.inf, -np.inf, np.nan, 1, -1, 88.72283, 88.72284, 1e-45], np.float32)
    x = np.concatenate([every_size, np.linspace(-12, 12, 100_001, dtype=np.float32), edges])
    module = apply_each(len(x), "f32", [(op, "f32") for op in APPROXIMATED])
    results = run_module(module, [x], "--cpu", runnable_cpu)
    for got, (op, (reference, bound)) in zip(results, APPROXIMATED.items(), strict=True):
        want = reference(x.astype(np.float64))
        rounded = want.astype(np.float32)
        exact = ~np.isfinite(rounded) | ~np.isfinite(x) | (x == 0)
        assert_identical(got[exact], rounded[exact])
        assert (np.abs(got - want) / np.spacing(np.abs(rounded)))[~exact].max() <= bound, op


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", HALVES)
def test_every_half_float_widens_exactly(run_module, runnable_cpu, name):
    x = np.arange(2**16, dtype=np.uint16).view(HALVES[name])
    module = apply_each(len(x), name, [("stablehlo.convert", "f32"), ("stablehlo.convert", "f64")])
    for got in run_module(module, [x], "--cpu", runnable_cpu):
        assert_identical(got, x)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", HALVES)
@pytest.mark.parametrize(("source", "wide"), [("f32", np.float32), ("f64", np.float64)])
def test_narrowing_rounds_once_to_even(run_module, runnable_cpu, name, source, wide):
    """Tries the middle between every two neighbours, and the numbers on either side of it."""
    half = HALVES[name]
    bits = np.arange(np.array(np.inf, half).view(np.uint16), dtype=np.uint16)
    low, high, even = (b.view(half).astype(np.float64) for b in (bits, bits + 1, bits + bits % 2))
    steps = np.diff(low)
    middle = (low + np.append(steps, steps[-1]) / 2).astype(wide)
    special_values = [np.inf, np.nan]
    x = np.concatenate([np.nextafter(middle, wide(0)), middle, np.nextafter(middle, wide(np.inf))])
    x, want = np.append(x, wide(special_values)), np.concatenate([low, even, high, special_values])
    module = apply_each(2 * len(x), source, [("stablehlo.convert", name)])
    (got,) = run_module(module, [np.append(x, -x)], "--cpu", runnable_cpu)
    assert_identical(got, np.append(want, -want))


def test_library_functions(run_module, runnable_cpu):
    references = {
        "stablehlo.sine": np.sin,
        "stablehlo.cosine": np.cos,
        "stablehlo.cbrt": np.cbrt,
        "stablehlo.exponential_minus_one": np.expm1,
        "stablehlo.log_plus_one": np.log1p,
        "stablehlo.round_nearest_even": np.rint,
        "chlo.erfc": special.erfc,
    }
    x = np.geomspace(1e-20, 20, 37)
    module = apply_each(len(x), "f64", [(op, "f64") for op in references])
    results = run_module(module, [x], "--cpu", runnable_cpu)
    for got, (op, reference) in zip(results, references.items(), strict=True):
        np.testing.assert_allclose(got, reference(x), rtol=1e-13, err_msg=op)


def test_relu_keeps_nan_and_gives_a_positive_zero(run_module, runnable_cpu):
    module = """func.func @main(%x: tensor<8xf32>) -> tensor<8xf32> {
      %zero = stablehlo.constant dense<0.0> : tensor<8xf32>
      %y = stablehlo.maximum %x, %zero : tensor<8xf32>
      return %y : tensor<8xf32>
    }"""
    x = np.array([np.nan, -0.0, 0.0, -1e-45, 1e-45, -np.inf, np.inf, 2], np.float32)
    (y,) = run_module(module, [x], "--cpu", runnable_cpu)
    np.testing.assert_array_equal(y, np.array([np.nan, 0, 0, 0, 1e-45, 0, np.inf, 2], np.float32))
    assert not np.signbit(y[1:]).any()


def test_relu_of_a_sum_is_exact(run_module, runnable_cpu):
    module = """!t = tensor<512xf32>
    func.func @main(%a: !t, %b: !t, %c: !t) -> (!t, !t) {
      %zero = stablehlo.constant dense<0.0> : !t
      %two = stablehlo.add %a, %b : !t
      %three = stablehlo.add %two, %c : !t
      %product = stablehlo.multiply %a, %b : !t
      %fused = stablehlo.add %product, %c : !t
      %0 = stablehlo.maximum %three, %zero : !t
      %1 = stablehlo.maximum %fused, %zero : !t
      return %0, %1 : !t, !t
    }"""
    values = np.array([np.nan, -0.0, 0.0, -1e-45, 1e-45, -np.inf, -2, 2], np.float32)
    a, b, c = (grid.ravel() for grid in np.meshgrid(values, values, values))
    with np.errstate(all="ignore"):
        sums = a + b + c, a * b + c
    for got, total in zip(run_module(module, [a, b, c], "--cpu", runnable_cpu), sums, strict=True):
        np.testing.assert_array_equal(got, np.maximum(total, 0))
        assert not np.signbit(got[got == 0]).any()


@pytest.mark.parametrize("columns", [9, 17, 33])
def test_a_narrowed_lane_leaves_its_neighbours_alone(run_module, runnable_cpu, columns):
    """Each row ends in a vector with one lane in use, and the next row may be written already."""
    targets = {"i8": np.int8, "i16": np.int16, "bf16": ml_dtypes.bfloat16}
    source, rows = f"tensor<{columns}x64xi32>", f"tensor<64x{columns}xi32>"
    types = [f"tensor<64x{columns}x{name}>" for name in targets]
    body = "".join(
        f"""%t{i} = stablehlo.transpose %x, dims = [1, 0] : ({source}) -> {rows}
        %y{i} = stablehlo.convert %t{i} : ({rows}) -> {result}\n"""
        for i, result in enumerate(types)
    )
    results = ", ".join(types)
    module = f"func.func @main(%x: {source}) -> ({results}) {{ {body} return %y0, %y1, %y2 : {results} }}"
    x = np.random.default_rng(0).integers(1, 100, (columns, 64), np.int32)
    for got, narrow in zip(run_module(module, [x], "--cpu", runnable_cpu), targets.values(), strict=True):
        assert_identical(got, x.T.astype(narrow))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_the_sums_in_activations(run_module, runnable_cpu):
    edges = np.array([0, -0.0, np.inf, -np.inf, np.nan, 1e30, -1e30, -88.5, -200], np.float32)
    x = np.concatenate([np.linspace(-100, 100, 200_001, dtype=np.float32), edges])
    kind = f"tensor<{len(x)}xf32>"
    module = f"""func.func @main(%x: {kind}) -> ({kind}, {kind}) {{
      %one = stablehlo.constant dense<1.0> : {kind}
      %logistic = stablehlo.logistic %x : {kind}
      %erf = "chlo.erf"(%x) : ({kind}) -> {kind}
      %sum = stablehlo.add %erf, %one : {kind}
      return %logistic, %sum : {kind}, {kind}
    }}"""
    logistic, total = run_module(module, [x], "--cpu", runnable_cpu)
    np.testing.assert_allclose(logistic, special.expit(x.astype(np.float64)), rtol=4e-7, atol=3e-39)
    np.testing.assert_allclose(total, special.erfc(-x.astype(np.float64)), rtol=0, atol=2.5e-7)
    # Otherwise a product with a large argument would be far from zero.
    assert not total[x < -8].any()
    assert not logistic[x < -90].any()
