"""Convolution and pooling programs give the naive references' numbers."""

import random

import numpy as np
import pytest
from convolution_cases import Axis, Convolution, draw_convolution, module_of
from module_writer import ModuleWriter
from pooling_cases import draw_pooling, pooling_module, pooling_reference


@pytest.fixture
def check_convolutions(run_ttnn, assert_close):
    def check(cases, *flags, **options):
        rng = np.random.default_rng(0)
        operands = [[rng.standard_normal(shape, np.float32) for shape in case.shapes[:2]] for case in cases]
        # Most filters are weights; the others are rearranged on the device.
        weights = [2 * i + 1 for i in range(len(cases)) if i % 4 != 3]
        run = run_ttnn(
            module_of(cases), [x for pair in operands for x in pair], *flags, weights=weights, **options
        )
        for case, pair, got in zip(cases, operands, run.results, strict=True):
            assert_close(got, case.reference(*pair), 2e-2 if options.get("rounds") else 1e-5, case)
        return run.library.calls

    return check


@pytest.mark.parametrize("mode", ["conv2d", "native"])
def test_any_convolution(check_convolutions, mode):
    rng = random.Random(mode)
    calls = check_convolutions([draw_convolution(rng, odds=0.3) for _ in range(80)], "--conv3d", mode)
    assert bool(calls["experimental.conv3d"]) == (mode == "native")


def test_transposed_convolutions_are_one_call_with_any_padding(check_convolutions):
    pairs = [(low, high) for low in range(-1, 7) for high in range(-1, 7)]
    cases = [
        Convolution(
            [Axis(4, 3, 1, low, high, 2 + i % 2, 1 + i % 3 // 2), Axis(3, 2, 1, 1, 1, 2, reversed=True)],
            feature_groups=1 + i % 2,
        )
        for i, (low, high) in enumerate(pairs)
    ]
    cases = [case for case in cases if case.axes[0].outputs]
    calls = check_convolutions(cases)
    assert (calls["conv_transpose2d"], calls["conv2d"]) == (len(cases), 0)


@pytest.mark.parametrize("mode", ["conv2d", "native"])
def test_bf16_layer_with_several_blocks_of_channels(check_convolutions, mode):
    axes = [Axis(4, 3, low=2), Axis(5, 3, low=1, high=1), Axis(5, 3, stride=2)]
    case = Convolution(axes, inputs=70, outputs=33, element="bf16", result_element="bf16")
    check_convolutions([case], "--conv3d", mode, rounds=True)


@pytest.mark.parametrize(
    ("element", "rounds", "tolerance"), [("f32", True, 1e-5), ("bf16", False, 1e-2), ("bf16", True, 2e-2)]
)
def test_any_pooling(run_ttnn, assert_close, element, rounds, tolerance):
    rng = random.Random(0)
    cases = [draw_pooling(rng) for _ in range(40)]
    inputs = [
        np.random.default_rng(0).standard_normal([a.size for a in axes], np.float32) * 4 for _, axes in cases
    ]
    run = run_ttnn(pooling_module(cases, element), inputs, rounds=rounds)
    for case, x, got in zip(cases, inputs, run.results, strict=True):
        assert_close(got, pooling_reference(*case, x), tolerance, case)
    # The library pools only bf16.
    assert (
        bool(run.library.calls["max_pool2d"]) == bool(run.library.calls["avg_pool2d"]) == (element == "bf16")
    )


def test_pooling_of_a_constant(run_ttnn, assert_close):
    w = ModuleWriter()

    def pool(x, body, start, low):
        padded = np.pad(x.array, [(low, 0), (0, 0)], constant_values=start)
        attributes = (
            f"window_dimensions = array<i64: 2, 1>, padding = dense<[[{low}, 0], [0, 0]]> : tensor<2x2xi64>"
        )
        combine = getattr(np, body)
        pooled = combine(combine(padded[1:], padded[:-1]), start)
        return w.op("reduce_window", [x, w.constant(np.float32(start))], pooled, attributes, body)

    x = w.normal(5, 3)
    threes = w.fill(3, x)
    w.expect(pool(threes, "add", 0, 0), pool(threes, "maximum", -np.inf, 1), pool(threes, "minimum", 2, 3))
    # In these two the padding shows.
    w.expect(pool(threes, "add", 0, 1), pool(threes, "maximum", 1, 2))
    calls = w.check(run_ttnn, assert_close).library.calls
    assert (calls["add"], calls["maximum"], calls["minimum"]) == (2, 2, 0)
