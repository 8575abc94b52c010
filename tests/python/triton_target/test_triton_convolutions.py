"""Each method of a convolution against the definition."""

import os
import random

import ml_dtypes
import numpy as np
import pytest
from convolution_cases import Axis, Convolution, draw_convolution, module_of

TYPES = {"f32": np.float32, "f16": np.float16, "bf16": ml_dtypes.bfloat16, "f64": np.float64, "i8": np.int8}
SEEDS = range(*map(int, os.environ.get("FALTUNG_TRITON_SEEDS", "0:1").split(":")))


@pytest.fixture
def check(run_triton, assert_close):
    """Gives the method that each layer has taken."""

    def check(cases, method=None):
        values = np.random.default_rng(0)
        pairs = [
            [(3 * values.standard_normal(shape)).astype(TYPES[case.element]) for shape in case.shapes[:2]]
            for case in cases
        ]
        results = run_triton(module_of(cases), [x for pair in pairs for x in pair], method=method)
        for case, pair, got in zip(cases, pairs, results, strict=True):
            assert_close(got, case.reference(*pair), label=case)
        return run_triton.program.methods

    return check


def draw_cases(seed, count, element, channels):
    rng, cases = random.Random(f"{seed} {element} {channels}"), []
    for _ in range(count):
        case = draw_convolution(rng)
        case.element, case.result_element = element, "i32" if element == "i8" else element
        case.inputs, case.outputs = rng.choice(channels), rng.choice(channels)
        cases.append(case)
    return cases


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("method", ["direct", "library"])
@pytest.mark.parametrize("element", ["f32", "f16", "bf16"])
def test_random_convolutions(check, element, method, seed):
    methods = check(draw_cases(seed, 25, element, [1, 2, 3, 8, 16, 20, 48]), method)
    assert method in methods


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("element", ["f64", "i8"])
def test_types_that_tensor_cores_do_not_take(check, element, seed):
    check(draw_cases(seed, 12, element, [1, 2, 3]), "direct")


def transposed(size, taps, stride, low, high, dilation=1):
    return Axis(
        size, taps, low=low, high=high, input_dilation=stride, filter_dilation=dilation, reversed=True
    )


@pytest.mark.parametrize("method", ["direct", "library"])
def test_usual_layers(check, method):
    same = Axis(13, 3, low=1, high=1)
    cases = [
        Convolution([same, same], 2, 64, 300),
        Convolution([Axis(4, 3, low=2), same, Axis(9, 3, 2, 0, 1)], 1, 32, 40),
        Convolution([same, same], 1, 1, 1, feature_groups=70),
        Convolution([Axis(200, 7, low=9, high=9, filter_dilation=3)], 1, 16, 16, feature_groups=3),
        Convolution([transposed(5, 2, 2, 1, 1)] * 3, 1, 32, 16),
        Convolution([transposed(9, 3, 2, 1, 2), transposed(7, 4, 3, 2, 2, 2)], 2, 8, 12, feature_groups=2),
        Convolution([transposed(40, 16, 8, 11, 11)], 1, 16, 8),
    ]
    assert check(cases, method) == [method] * len(cases)


def test_a_library_does_not_round_sums_that_the_model_keeps(check):
    assert check([Convolution([Axis(9, 3)], 1, 16, 16, element="bf16")], "library") == ["direct"]


def test_padding_meets_an_infinite_weight_but_holes_do_not(run_triton):
    cases = [Convolution([Axis(4, 2, low=1)], 1, 1, 1), Convolution([transposed(2, 2, 2, 1, 1)], 1, 1, 1)]
    x, w = np.ones((1, 4, 1), np.float32), np.float32([np.inf, 1]).reshape(2, 1, 1)
    padded, dilated = run_triton(module_of(cases), [x, w, x[:, :2], w], method="direct")
    np.testing.assert_array_equal(padded.ravel(), [np.nan, np.inf, np.inf, np.inf])
    np.testing.assert_array_equal(dilated.ravel(), [np.inf, 1, np.inf, 1])
