"""Each convolution algorithm at sizes that need several blocks with ragged ends, against the definition."""

from dataclasses import replace

import numpy as np
import pytest
from convolution_cases import Axis, Convolution, method_of, module_of
from ml_dtypes import bfloat16


def padded(size, taps=3, **window):
    return Axis(size, taps, low=taps // 2, high=taps // 2, **window)


CHANNELS_FIRST = ["bf01", "oi01", "bf01"]

# Each method fits its cases on every CPU.
CASES = {
    "winograd": [
        Convolution([padded(7), padded(9), padded(11)], inputs=40, outputs=70),
        Convolution([padded(29), padded(31)], batch=2, inputs=150, outputs=33),
        Convolution([padded(23, 5), Axis(26, 2)], inputs=64, outputs=64),
        Convolution([padded(301)], inputs=72, outputs=48, feature_groups=2),
        Convolution([padded(9, stride=2), padded(12), padded(12)], inputs=32, outputs=32),
        Convolution([padded(19), padded(22)], 1, 48, 40, layouts=CHANNELS_FIRST),
        Convolution([padded(47, stride=2)] * 2, inputs=300, outputs=130),
        Convolution([padded(n, stride=2) for n in (23, 24, 33)], inputs=32, outputs=64),
        Convolution([padded(1003, 11, filter_dilation=3, reversed=True)], inputs=150, outputs=70),
        Convolution([padded(301, 16, input_dilation=8)], inputs=150, outputs=128),
    ],
    "winograd, transforms filter late": [
        Convolution([padded(2), padded(7), padded(8)], inputs=520, outputs=500),
        Convolution([padded(250, 11, filter_dilation=2)], inputs=300, outputs=270),
    ],
    "direct": [
        Convolution([padded(21, 2, stride=2)] * 2, inputs=300, outputs=130),
        Convolution([padded(31, 5, input_dilation=6, stride=4, filter_dilation=2)], 1, 17, 9),
    ],
    "direct, planar patch": [
        Convolution([padded(37, 7, stride=2)] * 2, 1, 3, 64, layouts=CHANNELS_FIRST),
    ],
    "direct, writes from registers": [
        Convolution([padded(700, filter_dilation=256)], inputs=20, outputs=24),
        Convolution([padded(9, 4, input_dilation=2), padded(8, input_dilation=3)], 1, 40, 24),
    ],
    "direct, reads in place, writes from registers": [
        Convolution([Axis(29, 1, stride=2)] * 2, inputs=1100, outputs=200),
    ],
    "sliding": [Convolution([padded(23, 5), padded(19, stride=2)], 2, 1, 1, feature_groups=150)],
    "depthwise": [Convolution([padded(23, 5), padded(19, input_dilation=2)], 2, 1, 1, feature_groups=150)],
    "inner-product": [Convolution([padded(25, stride=2)] * 2, inputs=250, outputs=1)],
}
ALL_CASES = [case for cases in CASES.values() for case in cases]


def mark_filters(cases):
    return "--argument-types", "main=" + ",".join(["input,parameter"] * len(cases))


@pytest.mark.parametrize("cpu", ["native", "x86-64-v2"])
@pytest.mark.parametrize("method", CASES)
def test_results_match_the_definition(check_convolutions, method, cpu):
    check_convolutions(CASES[method], *mark_filters(CASES[method]), "--cpu", cpu, method=method)


@pytest.mark.parametrize("method", [method for method in CASES if "in place" not in method])
@pytest.mark.parametrize("half", [bfloat16, np.float16])
def test_half_floats(command, assert_close, method, half):
    """Their sums are f32, and only Winograd widens the filter as it packs it."""
    element = "bf16" if half is bfloat16 else "f16"
    wide = CASES[method][0]
    narrow = replace(wide, element=element)
    flags = *mark_filters([wide]), "--cpu", "x86-64-v2"
    x, w = (np.random.default_rng(0).standard_normal(shape).astype(half) for shape in wide.shapes[:2])
    assert_close(command.run(module_of([narrow], method), [x, w])[0], wide.reference(x, w))
    narrow_bytes, wide_bytes = (
        command.inspect(module_of([case], method), *flags)["memory"]["prepared"] for case in (narrow, wide)
    )
    assert (narrow_bytes < 0.6 * wide_bytes) != method.startswith("winograd")


def test_plans_for_many_cores(command, check_convolutions):
    cases = [Convolution([padded(28)] * 2, inputs=128, outputs=128), CASES["winograd"][0]]
    check_convolutions(cases, *mark_filters(cases), "--cores", 64)
    for cores in (1, 64):
        report = command.inspect(module_of(cases[:1]), *mark_filters(cases[:1]), "--cores", cores)
        (tasks,) = (layer["tasks"] for layer in report["layers"] if layer["flops"])
        assert (tasks >= 48) == (cores == 64)
    assert "takes no --cores" in command("inspect", "model.mlir", "--cores", 4, "--tune", status=2).stderr


def test_many_cores_get_spare_tasks(command):
    """With one task for each, all would wait for the slowest."""
    cases = [Convolution([Axis(1500, 1)], inputs=384, outputs=1536)]
    report = command.inspect(module_of(cases), *mark_filters(cases), "--cpu", "x86-64-v4", "--cores", 16)
    (tasks,) = (layer["tasks"] for layer in report["layers"] if layer["flops"])
    assert tasks >= 3 * 16


def test_large_results_that_are_prefetched(check_convolutions):
    transposed = [padded(61, 4, input_dilation=2), padded(67, 4, input_dilation=2)]
    cases = [Convolution(axes, inputs=32, outputs=40) for axes in (transposed, [padded(101), padded(127)])]
    check_convolutions(cases, *mark_filters(cases), "--cpu", "x86-64-v2", method="winograd")


def test_phases_of_a_channels_first_result(check_convolutions):
    transposed = [padded(9, 4, input_dilation=2), padded(21, 6, input_dilation=3)]
    dilated = [padded(9), padded(150, filter_dilation=3)]
    cases = [Convolution(axes, 2, 24, 19, layouts=CHANNELS_FIRST) for axes in (transposed, dilated)]
    for method in ("direct", "winograd"):
        check_convolutions(cases, *mark_filters(cases), method=method)


def test_strict_math_takes_direct_sums(check_convolutions):
    methods = check_convolutions(ALL_CASES, *mark_filters(ALL_CASES), "--math", "strict")
    assert not any(method.startswith("winograd") for method in methods)


def test_the_planner_finds_the_algorithms_by_itself(command):
    report = command.inspect(module_of(ALL_CASES), *mark_filters(ALL_CASES), "--cpu", "x86-64-v3")
    chosen = [method_of(layer).split(",")[0] for layer in report["layers"] if layer["flops"]]
    assert chosen == [method.split(",")[0] for method, cases in CASES.items() for _ in cases]


def test_a_method_that_does_not_fit_is_refused(command):
    model = command.write("model.mlir", module_of(CASES["inner-product"], method="sliding"))
    error = command("inspect", model, "--cpu", "x86-64-v2", status=1).stderr
    assert "cpu.method is 'sliding', but on x86-64-v2" in error
    assert error.endswith("this convolution can only take 'direct', 'inner-product', 'winograd'\n")


def test_strict_math_keeps_a_nan_in_its_window(run_module):
    case = Convolution([padded(32)] * 2, inputs=64, outputs=64)
    x, w = (np.ones(shape, np.float32) for shape in case.shapes[:2])
    x[0, 10, 10, 0] = np.nan
    (y,) = run_module(module_of([case]), [x, w], "--math", "strict")
    assert np.isnan(y[0, 9:12, 9:12]).all()
    assert np.isnan(y).sum() == 9 * 64


def test_a_narrow_result_with_one_channel_to_spare(run_module, assert_close):
    """The last vector of each position stores a single bf16, which must leave the next position alone."""
    axes = [padded(16), padded(20), padded(20)]
    case = Convolution(axes, inputs=33, outputs=33, element="bf16", result_element="bf16")
    x, w = (np.random.default_rng(0).standard_normal(shape).astype(bfloat16) for shape in case.shapes[:2])
    (y,) = run_module(module_of([case]), [x, w])
    assert_close(y.view(bfloat16), case.reference(x, w))
