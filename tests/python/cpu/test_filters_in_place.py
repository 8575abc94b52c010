"""A large filter that is transformed late is read where the model has it, with the results of a copy."""

from dataclasses import replace

import numpy as np
import pytest
from convolution_cases import Axis, Convolution, module_of
from ml_dtypes import bfloat16

LATE = "winograd, transforms filter late"
FLAGS = "--argument-types", "main=input,parameter"
CASES = {
    "volume": Convolution([Axis(n, 3, low=1, high=1) for n in (2, 4, 5)], 1, 592, 576),
    "groups": Convolution([Axis(9, 3, 2, 1, 1), Axis(6, 3, low=1)], 1, 720, 704, feature_groups=2),
    "long": Convolution([Axis(50, 11, low=5, high=5, filter_dilation=2)], 1, 880, 896),
    "bf16": Convolution([Axis(5, 3, low=1, high=1)] * 2, 1, 1024, 960, element="bf16"),
}


def with_taps_last(case):
    x, w, y = case.layouts
    return replace(case, layouts=[x, "oi" + w.removesuffix("io"), y])


def algorithm_of(report):
    return next(layer["algorithm"] for layer in report["layers"] if layer["flops"])


@pytest.mark.parametrize(("name", "cpu"), [*((name, "native") for name in CASES), ("volume", "x86-64-v2")])
def test_results_are_those_of_a_packed_filter(command, assert_close, name, cpu):
    packed, in_place = CASES[name], with_taps_last(CASES[name])
    values, kind = np.random.default_rng(0), bfloat16 if name == "bf16" else np.float32
    x, w = (values.standard_normal(shape, np.float32).astype(kind) for shape in packed.shapes[:2])
    # The guard takes direct sums for the last channel's task, and beside the outlier.
    w[..., -1] = np.round(w[..., -1])
    x.flat[0] = 1e4

    modules = [module_of([case], LATE) for case in (packed, in_place)]
    algorithms = [algorithm_of(command.inspect(module, *FLAGS, "--cpu", cpu)) for module in modules]
    assert algorithms[1] == algorithms[0] + " and in place"
    (want,) = command.run(modules[0], [x, w], *FLAGS, "--cpu", cpu)
    (got,) = command.run(modules[1], [x, np.moveaxis(w, (-1, -2), (0, 1)).copy()], *FLAGS, "--cpu", cpu)
    np.testing.assert_array_equal(got, want)
    assert_close(got, packed.reference(x, w))


@pytest.mark.parametrize("cpu", ["x86-64-v4", "aarch64"])
def test_only_a_summary_is_prepared(command, cpu):
    report = command.inspect(module_of([with_taps_last(CASES["volume"])], LATE), *FLAGS, "--cpu", cpu)
    assert report["memory"]["prepared"] < report["memory"]["kept_weights"] / 50


@pytest.mark.parametrize("change", [{"inputs": 593}, {"outputs": 577}, {"inputs": 128}])
def test_ragged_and_small_filters_are_packed(command, change):
    case = with_taps_last(replace(CASES["volume"], **change))
    assert algorithm_of(command.inspect(module_of([case], LATE), *FLAGS)).endswith("filter late")
