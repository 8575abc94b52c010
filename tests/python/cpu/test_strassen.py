"""Strassen's algorithm mixes two rows and two panels, so each result must still answer for itself."""

import random

import faltung
import numpy as np
import pytest
from convolution_cases import Axis, Convolution, method_of, module_of

ROWS, INPUTS, OUTPUTS = 77, 256, 192
LAYER = Convolution([Axis(ROWS, 1)], inputs=INPUTS, outputs=OUTPUTS)


def draw_cases(count):
    rng = random.Random(3)

    def draw_axis(most):
        return Axis(rng.randint(4, most), 1, stride=rng.choice([1, 1, 2]), low=rng.choice([0, 0, -1]))

    cases = []
    for _ in range(count):
        rank = rng.choice([1, 2, 3])
        axes = [draw_axis({1: 400, 2: 20, 3: 7}[rank]) for _ in range(rank)]
        channels = rng.choice([32, 96, 160, 512]), rng.choice([192, 384])
        cases.append(Convolution(axes, rng.randint(1, 2), *channels, feature_groups=rng.choice([1, 1, 2])))
    cases.append(Convolution([Axis(9, 1), Axis(21, 1)], 1, 64, 192, layouts=["b01f", "oi01", "bf01"]))
    return [*cases, Convolution([Axis(1, 1)], inputs=64, outputs=192)]


@pytest.mark.parametrize("cpu", ["native", "x86-64-v2"])
def test_results_match_the_definition(check_convolutions, cpu):
    check_convolutions(draw_cases(10), "--cpu", cpu, method="strassen")


@pytest.fixture(scope="module", params=["native", "x86-64-v2"])
def multiply(request):
    model = faltung.compile(module_of([LAYER], "strassen"), cpu=request.param)
    return lambda x, w: model(x[None].astype(np.float32), w[None].astype(np.float32))[0]


@pytest.fixture
def operands():
    values = np.random.default_rng(0)
    shapes = (ROWS, INPUTS), (INPUTS, OUTPUTS)
    return [values.standard_normal(shape, np.float32).astype(np.float64) for shape in shapes]


def worst_share(got, x, w):
    """The largest error, over what the magnitudes of that result's own products add up to."""
    x, w = (array.astype(np.float32).astype(np.float64) for array in (x, w))
    return np.max(np.abs(got - x @ w) / (np.abs(x) @ np.abs(w)))


def test_usual_rows_are_mixed_and_unlike_ones_are_not(multiply, operands):
    x, w = operands
    results = []
    for scale in (1, 3, 1e3, 1e6):
        other = x.copy()
        other[::2] *= scale
        results.append(multiply(other, w)[1::2])
    assert (results[0] != results[1]).any()
    np.testing.assert_array_equal(results[2], results[3])


@pytest.mark.parametrize("scale", [0, 1e-30, 1e-5, 0.2, 5, 1e5, 1e30])
@pytest.mark.parametrize("rows", [[0], [ROWS - 1], [6, 7, 40], slice(1, None, 2)])
def test_rows_of_another_size_disturb_no_other(multiply, operands, rows, scale):
    x, w = operands
    x[rows] *= scale
    got = multiply(x, w)
    is_zero = ~x.any(axis=1)
    assert not got[is_zero].any()
    assert worst_share(got[~is_zero], x[~is_zero], w) < 2e-5


@pytest.mark.parametrize("scale", [1e-6, 0.08, 13, 1e6])
def test_output_channels_of_another_size_disturb_no_other(multiply, operands, scale):
    x, w = operands
    w[:, [1, 100, 191]] *= scale
    assert worst_share(multiply(x, w), x, w) < 2e-5


@pytest.mark.parametrize("scale", [100, 1e7])
@pytest.mark.parametrize(
    ("channels", "columns"),
    [([5], slice(0, 4)), ([5, 200], slice(None)), ([*range(0, INPUTS, 9)], slice(None))],
)
def test_large_inputs_with_small_weights_drown_no_other(multiply, operands, channels, columns, scale):
    x, w = operands
    x[:, channels] *= scale
    w[channels, columns] /= scale
    assert worst_share(multiply(x, w), x, w) < 2e-5


def test_a_filter_bank_keeps_its_quiet_bands(multiply, operands):
    spectrum = np.abs(operands[0]) * np.logspace(6, -6, INPUTS)
    distances = np.arange(INPUTS)[:, None] - np.linspace(0, INPUTS - 1, OUTPUTS)
    bank = np.exp(-0.05 * distances**2) + 1e-20
    assert worst_share(multiply(spectrum, bank), spectrum, bank) < 2e-5


@pytest.mark.parametrize("spread", [0, 0.9])
def test_the_greatest_contrasts_keep_the_bound_in_the_longest_sums(run_module, spread):
    values = np.random.default_rng(1)

    def draw(count, contrast):
        """Each half of a sum's products has one sign, so that nothing cancels."""
        sizes = values.choice([1, contrast], count) * values.uniform(1, 1.05, count)
        return np.repeat(values.choice([-1, 1], (2, count)), 2048, 0) * sizes

    x = draw(64, 7.4).T.astype(np.float32)
    w = (draw(OUTPUTS, 14.5) * (0.3 + 0.3 * spread * values.uniform(-1, 1, (4096, OUTPUTS)))).astype(
        np.float32
    )
    module = module_of([Convolution([Axis(64, 1)], inputs=4096, outputs=OUTPUTS)], "strassen")
    (got,) = run_module(module, [np.ascontiguousarray(x[None]), w[None]])
    assert worst_share(got[0], x, w) < 1e-3


def test_whole_numbers_are_exact_beside_fractions(multiply, operands):
    x, w = operands
    x[::2], w[:, 7] = np.round(9 * x[::2]), np.sign(w[:, 7])
    x[1::2] *= 9
    np.testing.assert_array_equal(multiply(x, w)[::2, 7], x[::2] @ w[:, 7])


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("side", [0, 1])
def test_what_is_not_finite_goes_where_a_direct_sum_takes_it(multiply, operands, assert_close, side, value):
    operands[side][20, 130] = value
    got, want = multiply(*operands), np.einsum("ri,io->ro", *operands)
    is_finite = np.isfinite(want)
    np.testing.assert_array_equal(got[~is_finite], want[~is_finite])
    assert_close(got[is_finite], want[is_finite])


def test_sums_of_huge_inputs_do_not_overflow(multiply, operands):
    x, w = 3e38 * np.tanh(operands[0]), 1e-5 * operands[1]
    assert worst_share(multiply(x, w), x, w) < 2e-5


@pytest.mark.parametrize(
    ("types", "math", "reason"),
    [
        ("parameter", "fast", None),
        ("parameter", "strict", "strict math forbids it"),
        ("input", "fast", "its weights change from call to call"),
    ],
)
def test_the_planner_takes_it_for_large_products_with_weights(command, types, math, reason):
    model = module_of([Convolution([Axis(4096, 1)], inputs=768, outputs=1536)])
    flags = "--cpu", "x86-64-v3", "--argument-types", f"main=input,{types}", "--math", math
    (method,) = [method_of(layer) for layer in command.inspect(model, *flags)["layers"] if layer["flops"]]
    assert (method == "strassen") == (reason is None)
    explained = command("inspect", command.write("model.mlir", model), "--explain", *flags).stdout
    assert (f"no strassen: {reason}" in explained) == (reason is not None)


def test_fused_layers_match_pytorch_at_several_sizes(assert_close):
    import torch
    from torch import nn

    torch.manual_seed(0)
    model = nn.Sequential(
        nn.LayerNorm(384), nn.Linear(384, 1536), nn.GELU(), nn.Linear(1536, 384), nn.LayerNorm(384)
    ).requires_grad_(False)
    compiled = faltung.compile(model, torch.randn(1, 700, 384), cpu="x86-64-v3", cores=2)
    assert "strassen" in compiled.report()
    for shape in [(1, 700), (3, 333), (1, 1501)]:
        x = torch.randn(*shape, 384)
        x[:, 11::50] = 0
        assert_close(compiled(x).numpy(), model(x).numpy())
