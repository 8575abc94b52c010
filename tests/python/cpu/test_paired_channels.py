"""Products of bf16 that take two channels at a time: one instruction on Zen 4 and 5, widened elsewhere."""

import random
from dataclasses import replace

import numpy as np
import pytest
from convolution_cases import Axis, Convolution, draw_convolution, method_of, module_of
from ml_dtypes import bfloat16

PAIRED = "direct, pairs channels"
IN_PLACE = "direct, reads in place, pairs channels"
POINTWISE = Convolution([Axis(70, 1)], inputs=192, outputs=130, element="bf16")
SUBNORMAL = 2.0**-130


def draw_values(case):
    values = np.random.default_rng(0)
    return [values.standard_normal(shape).astype(bfloat16) for shape in case.shapes[:2]]


def draw_cases(count):
    rng = random.Random(3)
    cases = []
    while len(cases) < count:
        case = draw_convolution(rng, rank=rng.choice([1, 2, 2, 3]))
        if all(axis.outputs > 1 for axis in case.axes):
            inputs, outputs = rng.choice([2, 6, 18, 64, 150]), rng.choice([17, 32, 70])
            cases.append(replace(case, inputs=inputs, outputs=outputs))
    return cases


CASES = {
    PAIRED: [
        *draw_cases(12),
        Convolution([Axis(21, 2, 2, 1, 1)] * 2, inputs=1102, outputs=130),
        Convolution([Axis(37, 3, 1, 1, 1)] * 2, inputs=38, outputs=21, layouts=["bf01", "oi01", "bf01"]),
    ],
    IN_PLACE: [Convolution([Axis(9, 2), Axis(11, 1, 2)], inputs=2310, outputs=70, feature_groups=2)],
    "direct, writes from registers, pairs channels": [Convolution([Axis(50, 3, 1, 1, 1)], 2, 22, 24)],
    "direct, reads in place, writes from registers, pairs channels": [POINTWISE],
}


@pytest.mark.parametrize("cpu", ["native", "x86-64-v2"])
@pytest.mark.parametrize("method", CASES)
def test_results_match_the_definition(command, assert_close, method, cpu):
    cases = [replace(case, element="bf16") for case in CASES[method]]
    pairs = [draw_values(case) for case in cases]
    results = command.run(module_of(cases, method), [x for pair in pairs for x in pair], "--cpu", cpu)
    for case, pair, got in zip(cases, pairs, results, strict=True):
        assert_close(got, case.reference(*pair), label=case)


def test_a_slice_may_start_at_an_odd_channel(command, assert_close):
    model = f"""module attributes {{cpu.method = "{IN_PLACE}"}} {{
      func.func @main(%x: tensor<1x70x195xbf16>, %w: {POINTWISE.types[1]}) -> {POINTWISE.types[2]} {{
        %s = stablehlo.slice %x [0:1, 0:70, 3:195] : (tensor<1x70x195xbf16>) -> {POINTWISE.types[0]}
        %y = {POINTWISE.op("%s", "%w")}
        return %y : {POINTWISE.types[2]}
      }}
    }}"""
    x, w = draw_values(POINTWISE)
    wider = np.concatenate([np.full((1, 70, 3), np.nan, bfloat16), x], axis=2)
    assert_close(command.run(model, [wider, w])[0], POINTWISE.reference(x, w))


@pytest.mark.parametrize(("value", "weight"), [(np.inf, SUBNORMAL), (SUBNORMAL, -np.inf), (0, np.inf)])
def test_an_infinity_meets_a_subnormal_number_as_in_a_direct_sum(command, assert_close, value, weight):
    x, w = draw_values(POINTWISE)
    x[0, 3, 101], w[0, 101, 129] = value, weight
    with np.errstate(invalid="ignore"):
        want = x.astype(np.float64) @ w[0].astype(np.float64)
    assert np.isnan(want[0, 3, 129]) == (value == 0)
    assert_close(command.run(module_of([POINTWISE], IN_PLACE), [x, w])[0], want)


@pytest.mark.parametrize(
    ("change", "flags", "is_paired"),
    [
        ({}, ["--cpu", "znver4"], True),
        ({}, ["--cpu", "x86-64-v4"], False),
        ({}, ["--cpu", "znver4", "--math", "strict"], False),
        ({"inputs": 191}, ["--cpu", "znver4"], False),
        ({"element": "f16"}, ["--cpu", "znver4"], False),
    ],
)
def test_the_planner_takes_pairs_where_they_are_quick(command, change, flags, is_paired):
    layers = command.inspect(module_of([replace(POINTWISE, **change)]), *flags)["layers"]
    (method,) = (method_of(layer) for layer in layers if layer["flops"])
    assert method.endswith("pairs channels") == is_paired


@pytest.mark.parametrize("element", ["bf16", "f32"])
def test_only_a_model_with_pairs_needs_their_instruction(command, element):
    model = command.write("model.mlir", module_of([replace(POINTWISE, element=element)]))
    command("compile", model, "--cpu", "znver4", "-o", "model.faltung")
    assert (b"avx512bf16" in (command.folder / "model.faltung").read_bytes()) == (element == "bf16")
