"""Layers behind a ReLU, whose products with zero are left out."""

import random
from dataclasses import replace

import numpy as np
import pytest
from convolution_cases import Axis, Convolution, draw_convolution, method_of, module_of
from ml_dtypes import bfloat16

CPUS = ["native", "x86-64-v2"]
POINTWISE = Convolution([Axis(70, 1)], inputs=192, outputs=130)


def rectified_module(cases):
    return module_of(cases, "direct, skips zeros", rectified=True)


def draw_values(case, shift=0.0):
    values = np.random.default_rng(0)
    x, w = (values.standard_normal(shape, np.float32) for shape in case.shapes[:2])
    return x + np.float32(shift), w


def draw_cases(count):
    rng = random.Random(5)
    cases = []
    while len(cases) < count:
        case = draw_convolution(rng, rank=rng.choice([1, 2, 2, 3]))
        case.inputs, case.outputs = rng.choice([32, 64, 96, 160]), rng.choice([128, 131, 200])
        if all(axis.outputs > 1 for axis in case.axes):
            cases.append(case)
    return cases


@pytest.mark.parametrize("cpu", CPUS)
def test_results_match_the_definition_however_many_are_zero(command, assert_close, cpu):
    cases = draw_cases(10)
    model = command.write("cases.mlir", rectified_module(cases))
    command("compile", model, "-o", "cases.faltung", "--cpu", cpu)
    compiled = (command.folder / "cases.faltung").read_bytes()
    # Almost all, half, about as many as make both ways equally quick, and none.
    for shift in (-2, 0, 0.8, 10):
        pairs = [draw_values(case, shift) for case in cases]
        results = command.run(compiled, [array for pair in pairs for array in pair])
        for case, (x, w), got in zip(cases, pairs, results, strict=True):
            assert_close(got, case.reference(np.maximum(x, 0), w), label=(case, shift))


@pytest.mark.parametrize("cpu", CPUS)
def test_a_row_does_not_depend_on_how_many_zeros_its_neighbours_have(run_module, cpu):
    x, w = draw_values(POINTWISE)
    among_dense = np.abs(x)
    among_dense[0, ::10] = x[0, ::10]
    (sparse,), (dense,) = (
        run_module(rectified_module([POINTWISE]), [inputs, w], "--cpu", cpu) for inputs in (x, among_dense)
    )
    np.testing.assert_array_equal(sparse[0, ::10], dense[0, ::10])


@pytest.mark.parametrize(("element", "dtype"), [("f32", np.float32), ("bf16", bfloat16), ("f16", np.float16)])
def test_zero_times_a_weight_that_is_not_finite_is_nan(command, assert_close, element, dtype):
    case = replace(POINTWISE, element=element)
    x, w = (array.astype(dtype) for array in draw_values(case))
    x[0, 3, 5] = np.nan
    for weight in (1, np.inf, -np.inf, np.nan):
        w[0, 100, 129] = weight
        with np.errstate(invalid="ignore"):
            want = np.maximum(x.astype(np.float64), 0) @ w[0].astype(np.float64)
        (got,) = command.run(rectified_module([case]), [x, w])
        is_finite = np.isfinite(want)
        np.testing.assert_array_equal(got[~is_finite], want[~is_finite])
        assert_close(got[is_finite], want[is_finite])


def test_the_planner_sees_a_relu_in_the_layer_before(command, assert_close):
    first = Convolution([Axis(14, 1)] * 2, inputs=16, outputs=256)
    second = Convolution([Axis(14, 1, stride=2), Axis(14, 1)], inputs=256, outputs=256)
    middle = first.types[2]
    model = f"""func.func @main(%x: {first.types[0]}, %v: {first.types[1]}, %w: {second.types[1]})
        -> ({second.types[2]}, {middle}) {{
      %h = {first.op("%x", "%v")}
      %z = stablehlo.constant dense<0.0> : {middle}
      %r = stablehlo.maximum %h, %z : {middle}
      %y = {second.op("%r", "%w")}
      return %y, %r : {second.types[2]}, {middle}
    }}"""
    flags = "--cpu", "x86-64-v3", "--argument-types", "main=input,parameter,parameter"
    methods = [method_of(layer) for layer in command.inspect(model, *flags)["layers"] if layer["flops"]]
    assert "skips zeros" not in methods[0]
    assert methods[1] == "direct, reads in place, skips zeros"
    (x, v), (_, w) = draw_values(first), draw_values(second)
    got, _ = command.run(model, [x, v, w], *flags)
    assert_close(got, second.reference(np.maximum(first.reference(x, v), 0), w))


def test_tuning_leaves_such_a_layer_alone(command):
    model = command.write("model.mlir", rectified_module([POINTWISE]))
    assert (
        "not tuned: its time depends on the zeros" in command("inspect", model, "--tune", "--explain").stdout
    )
