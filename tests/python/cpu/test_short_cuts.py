"""Seeded convolutions with enough channels for the paths that skip or transpose scratch memory."""

import random
import subprocess

import numpy as np
import pytest
from convolution_cases import Axis, Convolution, module_of


def draw_axes(rng, is_padded):
    rank = rng.choice([1, 1, 2, 2, 3])
    sizes = [*(rng.randint(7, 9) for _ in range(rank - 1)), rng.randint(9, 90 // rank)]
    low, high = ([0, 1, 1, 2, 5, -1], [0, 1, 1, 3]) if is_padded else ([0, 0, -1], [0, -1])
    choices = [[1, 2, 3, 3], [1, 1, 2], low, high, [1, 1, 1, 2] if is_padded else [1], [1, 1, 2]]
    return [Axis(size, *map(rng.choice, choices), reversed=rng.random() < 0.2) for size in sizes]


def draw_depthwise(rng):
    return Convolution(draw_axes(rng, True), rng.randint(1, 2), 1, 1, rng.choice([3, 8, 21, 48]))


def draw_narrow(rng, padding_odds=0.3):
    channels = rng.choice([3, 5, 16, 40, 130]), rng.choice([7, 13, 16, 27, 40])
    axes = draw_axes(rng, rng.random() < padding_odds)
    return Convolution(axes, rng.randint(1, 2), *channels, rng.randint(1, 2))


def draw_sliding(rng):
    case = draw_depthwise(rng)
    for axis in case.axes:
        axis.input_dilation = 1
    return case


def draw_unpadded(rng):
    return draw_narrow(rng, padding_odds=0)


def draw_channels_first(rng):
    case = rng.choice([draw_depthwise, draw_narrow])(rng)
    digits = case.layouts[1][:-2]
    case.layouts = [f"bf{digits}", f"oi{digits}", rng.choice([f"bf{digits}", f"b{digits}f"])]
    return case


def draw_stem(rng):
    case = draw_channels_first(rng)
    case.inputs, case.outputs, case.feature_groups = rng.randint(1, 3), rng.choice([16, 21]), 1
    for axis in case.axes:
        axis.taps, axis.filter_dilation = rng.choice([2, 3, 5]), 1
    return case


def with_whole_vectors(draw):
    """Results that fill the widest vector, channels last."""

    def draw_wider(rng):
        case = draw(rng)
        case.outputs = rng.choice([16, 21, 27, 40])
        case.layouts[2] = case.plain_layouts[2]
        return case

    return draw_wider


# Each method fits what is drawn for it on every CPU.
METHODS = {
    "sliding": draw_sliding,
    "depthwise": draw_depthwise,
    "direct": draw_narrow,
    "direct, reads in place": draw_unpadded,
    "direct, writes from registers": with_whole_vectors(draw_narrow),
    "direct, reads in place, writes from registers": with_whole_vectors(draw_unpadded),
    "direct, planar patch": draw_stem,
    "direct, planar patch, writes from registers": with_whole_vectors(draw_stem),
}


def draw_cases(draw, count):
    rng = random.Random(3)
    return [draw(rng) for _ in range(count)]


@pytest.mark.parametrize("cpu", ["native", "x86-64-v2"])
@pytest.mark.parametrize("method", METHODS)
def test_results_match_the_definition(check_convolutions, method, cpu):
    check_convolutions(draw_cases(METHODS[method], 10), "--cpu", cpu, method=method)


@pytest.mark.parametrize("cpu", ["native", "x86-64-v2"])
def test_channels_first_tensors_are_transposed_in_registers(command, check_convolutions, build_folder, cpu):
    # That depends on the blocks, which only a named level has alike on every machine.
    level = command.inspect(module_of([Convolution([])]), "--cpu", cpu)["cpu"]
    cases = draw_cases(draw_channels_first, 16)
    check_convolutions(cases, "--cpu", level)

    line = [build_folder / "bin" / "faltung-opt", f"--cpu-pipeline=cpu={level}", "-o", "/dev/null"]
    line += ["--mlir-disable-threading", "--mlir-print-ir-after=cpu-generate-kernels"]
    printed = subprocess.run(line, input=module_of(cases), stderr=subprocess.PIPE, text=True, check=True)
    assert printed.stderr.count("vector.shuffle") >= 3


def test_padding_is_multiplied_by_an_infinite_weight(run_module):
    case = Convolution([Axis(12, 3, low=1, high=1)] * 2, inputs=1, outputs=1, feature_groups=16)
    x, w = (np.ones(shape, np.float32) for shape in case.shapes[:2])
    w[0, 0, 0, 5] = np.inf
    (y,) = run_module(module_of([case]), [x, w])
    assert np.isnan(y[0, 0, :, 5]).all()
    assert np.isnan(y[0, :, 0, 5]).all()
    assert np.isnan(y).sum() == 23
