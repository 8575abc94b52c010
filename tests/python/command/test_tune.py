"""--tune. Which plan wins is the machine's matter, so nothing here depends on that."""

import re

import numpy as np
import pytest
from convolution_cases import Axis, Convolution, module_of

WINOGRAD = Convolution([Axis(20, 3, low=1, high=1)] * 2, inputs=32, outputs=32)
POINTWISE = Convolution([Axis(50, 1)], inputs=24, outputs=40)
DEPTHWISE = Convolution([Axis(14, 3, low=1, high=1)] * 2, 1, 1, 1, feature_groups=32)
TIMED = re.compile(r"timed: ([\d.]+) ms for (.*), in blocks of .* channels( \(.*\))?")


def flags_for(cases):
    return "--tune", "--argument-types", "main=" + ",".join(["input,parameter"] * len(cases))


def explain(command, cases, *flags):
    report = command.inspect(module_of(cases), *flags_for(cases), "--explain", *flags)
    return [layer for layer in report["layers"] if layer["flops"]]


def times_of(layer):
    return [found.groups() for found in map(TIMED.fullmatch, layer["reasons"]) if found]


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FALTUNG_CACHE_DIR", str(tmp_path / "cache"))


def test_the_fastest_plan_is_taken_and_gives_the_definition(command, assert_close):
    cases = [WINOGRAD, POINTWISE, DEPTHWISE]
    for layer in explain(command, cases):
        times = times_of(layer)
        ((taken, plan, _),) = (row for row in times if row[2] == " (taken)")
        assert len(times) > 1
        assert layer["algorithm"].replace("matrix product", "direct") == plan
        assert float(taken) <= 1.03 * min(float(row[0]) for row in times) + 0.001
    values = np.random.default_rng(0)
    pairs = [[values.standard_normal(shape, np.float32) for shape in case.shapes[:2]] for case in cases]
    results = command.run(module_of(cases), [array for pair in pairs for array in pair], *flags_for(cases))
    for case, pair, got in zip(cases, pairs, results, strict=True):
        assert_close(got, case.reference(*pair), label=case)


def test_a_layer_is_timed_once_for_all_models_and_threads(command):
    first, twin = explain(command, [WINOGRAD, WINOGRAD])
    _, again = explain(command, [POINTWISE, WINOGRAD], "--threads", 5)
    assert times_of(first) and first["reasons"] == twin["reasons"] == again["reasons"]
    assert first["algorithm"] == again["algorithm"]


def test_a_compilation_without_the_option_is_not_affected(command):
    words = "compile", command.write("model.mlir", module_of([POINTWISE])), "-o", "-"
    before = command(*words, "--no-cache", text=False).stdout
    assert command(*words, "--tune", text=False).stdout != before
    assert command(*words, text=False).stdout == before


def test_strict_math_times_no_winograd(command):
    (layer,) = explain(command, [WINOGRAD], "--math", "strict")
    assert {plan.split(",")[0] for _, plan, _ in times_of(layer)} == {"direct"}


def test_a_streamed_model_is_tuned_within_its_limit(command, assert_close):
    module = """func.func @main(%x: tensor<1x30000x8xf32>, %w: tensor<3x8x64xf32>, %v: tensor<64x2xf32>)
        -> tensor<1x29998x2xf32> {
      %0 = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {}
          {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
          : (tensor<1x30000x8xf32>, tensor<3x8x64xf32>) -> tensor<1x29998x64xf32>
      // In another order, so that the two layers are no chain, which would fit.
      %t = stablehlo.tanh %0 : tensor<1x29998x64xf32>
      %1 = stablehlo.reverse %t, dims = [2] : tensor<1x29998x64xf32>
      %2 = stablehlo.dot_general %1, %v, contracting_dims = [2] x [0]
          : (tensor<1x29998x64xf32>, tensor<64x2xf32>) -> tensor<1x29998x2xf32>
      return %2 : tensor<1x29998x2xf32>
    }"""
    flags = "--tune", "--memory-limit", "5M", "--threads", 2, "--argument-types", "main=input,parameter*2"
    report = command.inspect(module, "--explain", *flags)
    assert report["streaming"] and report["memory"]["peak"] <= 5 << 20
    assert all(times_of(layer) for layer in report["layers"] if layer["flops"])
    values = np.random.default_rng(0)
    x, w, v = (values.standard_normal(shape, np.float32) for shape in [(1, 30000, 8), (3, 8, 64), (64, 2)])
    hidden = sum(x[:, tap : 29998 + tap].astype(float) @ w[tap] for tap in range(3))
    assert_close(command.run(module, [x, w, v], *flags)[0], np.tanh(hidden[..., ::-1]) @ v)


def test_what_cannot_be_timed_is_refused(command):
    model = command.write("model.mlir", module_of([POINTWISE]))
    for cpu in ("aarch64", "native,x86-64-v2"):
        error = command("inspect", model, "--tune", "--cpu", cpu, status=2).stderr
        assert f"on this machine, so --cpu must be 'native', not '{cpu.split(',')[-1]}'" in error
    error = command("compile", model, "--tune", "--target", "ttnn", "-o", "out.py", status=2).stderr
    assert "--tune is for the target 'cpu', not 'ttnn'" in error
    command("compile", model, "-o", "model.faltung")
    error = command("bench", "model.faltung", "--tune", status=1).stderr
    assert "is already compiled, so --tune cannot apply" in error
    warnings = command("inspect", model, "--tune", "--memory-limit", "1K").stderr
    assert "nothing is tuned, since the model does not fit the memory limit" in warnings
