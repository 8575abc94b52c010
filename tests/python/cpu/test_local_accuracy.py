"""Each sum of a Winograd layer answers only for its own window, whatever the rest of its tile holds."""

import itertools
import random
from dataclasses import dataclass, replace
from pathlib import Path

import faltung
import numpy as np
import pytest
from convolution_cases import Axis, Convolution, module_of


def draw_layer(rng, rank):
    def draw_axis(is_last):
        taps = rng.choice({1: [3, 3, 3, 5, 4, 5], 2: [3, 3, 3, 2, 4, 5], 3: [3, 3, 3, 2]}[rank])
        size = rng.randint(*{1: (150, 400), 2: (17, 34), 3: (8, 14)}[rank])
        # Such an axis is summed directly, beside the transformed ones.
        step = {} if is_last or rng.random() < 0.75 else {rng.choice(["stride", "filter_dilation"]): 2}
        return Axis(size, taps, low=rng.choice([0, 1, taps - 1, taps, -1]), high=rng.choice([0, 1]), **step)

    axes = [draw_axis(axis == rank - 1) for axis in range(rank)]
    channels = rng.choice([29, 32, 48, 70]), rng.choice([24, 32, 45, 64])
    return Convolution(axes, rng.randint(1, 2), *channels, feature_groups=rng.choice([1, 1, 2]))


def draw_layers():
    rng = random.Random(12)
    layers = [draw_layer(rng, rank) for rank in (1, 1, 2, 2, 2, 2, 3, 3, 3)]
    layers[2].layouts = ["bf01", "oi01", "bf01"]
    # Wide enough for several blocks of channels, and for a filter that is transformed late.
    layers.append(Convolution([Axis(size, 3, low=1, high=1) for size in (3, 7, 8)], 1, 400, 330))
    # A short axis gets a tile of its own length.
    return layers + [
        Convolution([Axis(n, 3, low=1, high=1) for n in (frames, 24, 24)], 1, 64, 64) for frames in (2, 5)
    ]


LAYERS = draw_layers()
# Winograd takes these in phases, pieces or runs. Ends are ragged, and paddings of either sign.
CUT_LAYERS = [
    Convolution([Axis(37, 3, 2, 1, 1), Axis(42, 3, 2, 0, 1)], 2, 32, 40),
    Convolution([Axis(n, 3, 2, 1, 1) for n in (15, 18, 21)], 1, 48, 64),
    Convolution([Axis(410, 7, 3, -1, 2)], 1, 29, 32, feature_groups=2),
    Convolution(
        [Axis(31, 3, 1, 3, 3, filter_dilation=3), Axis(35, 3, 1, 1, 4, filter_dilation=2)], 1, 32, 45
    ),
    Convolution([Axis(533, 11, 1, 25, 25, filter_dilation=5)], 1, 64, 48, layouts=["bf0", "oi0", "bf0"]),
    Convolution([Axis(301, 7, 1, 3, 3)], 2, 70, 64),
    Convolution([Axis(1501, 11, 1, 5, 5)], 1, 64, 64),
    Convolution([Axis(n, 3, 1, 1, 1) for n in (2, 15, 19)], 2, 48, 32),
    Convolution([Axis(45, 7, 2, 3, 3), Axis(38, 7, 2, 3, 3)], 1, 3, 64, layouts=["bf01", "oi01", "b01f"]),
    Convolution([Axis(420, 37, 1, 18, 0)], 1, 32, 32),
    Convolution([Axis(30, 9, 1, 4, 4), Axis(27, 7, 1, 0, 3)], 1, 32, 24),
    Convolution([Axis(101, 8, 1, 5, 6, input_dilation=4)], 1, 48, 32, feature_groups=2),
    Convolution([Axis(14, 4, 1, 2, 2, input_dilation=2), Axis(13, 6, 1, -1, 3, input_dilation=2)], 1, 40, 24),
]
# For many cores, such small layers would get only small tiles.
CORES = 2
TARGETS = [("x86-64-v4", False), ("x86-64-v3", True), ("x86-64-v2", False)]


def shapes_of(layer):
    """(batch, position..., group, input) and (tap..., group, input, output)."""
    groups = layer.feature_groups
    return (
        (layer.batch, *(axis.size for axis in layer.axes), groups, layer.inputs),
        (*(axis.taps for axis in layer.axes), groups, layer.inputs, layer.outputs),
    )


def taps_of(layer, x):
    """For each tap, what it meets at every result, with zeros for padding, and where that is no hole."""
    x = np.pad(x, [(0, 0), *[(0, 1)] * len(layer.axes), (0, 0), (0, 0)])
    for tap in itertools.product(*(range(axis.taps) for axis in layer.axes)):
        met, counts = x, np.ones((), bool)
        for number, (t, a) in enumerate(zip(tap, layer.axes, strict=True)):
            index, hole = np.divmod(
                np.arange(a.outputs) * a.stride + t * a.filter_dilation - a.low, a.input_dilation
            )
            met = met.take(np.where((hole == 0) & (index >= 0) & (index < a.size), index, a.size), number + 1)
            counts = counts[..., None] & (hole == 0)
        yield tap, met, counts[..., None, None]


def sum_directly(layer, x, w):
    """The sums in double precision, and the most that each one's window could give."""
    x, w = x.astype(np.float64), w.astype(np.float64)
    sums, peaks, weights = 0, 0, 0
    for tap, met, counts in taps_of(layer, x):
        products = np.stack([met[..., g, :] @ w[tap][g] for g in range(layer.feature_groups)], -2)
        sums = sums + np.where(counts, products, 0)
        peaks = np.maximum(peaks, np.abs(met).max(-1, keepdims=True))
        weights = weights + np.where(counts, np.abs(w[tap]).sum(-2), 0)
    return sums, peaks * weights


@dataclass
class Layers:
    """Many layers in one compiled model."""

    cases: list
    method: str | None
    cpu: str
    weights_are_inputs: bool
    threads: int = 2

    @property
    def module(self):
        return module_of(self.cases, self.method)

    @property
    def argument_types(self):
        pair = ["input", "input" if self.weights_are_inputs else "parameter"]
        return "main=" + ",".join(pair * len(self.cases))

    def compile(self, weights=None):
        """All but the first time, this comes from the cache."""
        options = {"cpu": self.cpu, "threads": self.threads, "argument_types": self.argument_types}
        return faltung.compile(self.module, weights=weights, cores=CORES, **options)

    def draw_operands(self, scene):
        rng = np.random.default_rng(0)
        operands = [[rng.standard_normal(s, np.float32) for s in shapes_of(layer)] for layer in self.cases]
        for x, w in operands:
            scene(rng, x, w)
        return operands

    def __call__(self, operands):
        arrays = []
        for layer, (x, w) in zip(self.cases, operands, strict=True):
            plain = (
                x.reshape(*x.shape[:-2], -1),
                np.moveaxis(w, -3, -2).reshape(*w.shape[:-3], layer.inputs, -1),
            )
            for array, order, layout in zip(plain, layer.plain_layouts, layer.layouts, strict=False):
                arrays.append(np.ascontiguousarray(array.transpose([order.index(c) for c in layout])))
        if self.weights_are_inputs:
            results = self.compile()(*arrays)
        else:
            results = self.compile({f"arg{i}": arrays[i] for i in range(1, len(arrays), 2)})(*arrays[::2])
        for layer, y in zip(self.cases, results if len(self.cases) > 1 else [results], strict=True):
            y = y.transpose([layer.layouts[2].index(c) for c in layer.plain_layouts[2]])
            yield y.reshape(*y.shape[:-1], layer.feature_groups, layer.outputs)


@pytest.fixture(params=TARGETS, ids=lambda target: target[0])
def target(request):
    if request.param[0] == "x86-64-v4" and "avx512vl" not in Path("/proc/cpuinfo").read_text():
        pytest.skip("this CPU lacks AVX-512")
    return request.param


@pytest.fixture(params=[(LAYERS, None), (CUT_LAYERS, "winograd")], ids=["whole", "cut"])
def layers(request, target):
    return Layers(*request.param, *target)


def box(rng, x):
    """A random part of the positions, of any size."""
    return x[:, *(slice(*sorted(rng.choice(size + 1, 2, replace=False))) for size in x.shape[1:-2])]


def sprinkle(rng, array, values):
    array.flat[rng.choice(array.size, len(values), replace=False)] = values


def ordinary(rng, x, w):
    pass


def stray_nans_and_infinities(rng, x, w):
    sprinkle(rng, x, [np.nan, np.inf, -np.inf, np.inf])


def weights_that_are_not_finite(rng, x, w):
    sprinkle(rng, w, [np.nan, np.inf, -np.inf])
    box(rng, x)[...] = 0


def huge_weights(rng, x, w):
    x *= 1e-3
    sprinkle(rng, w, [3e38, -3e38])


def inputs_near_overflow(rng, x, w):
    x *= 5e37
    w *= 1e-3


def large_inputs_and_weights(rng, x, w):
    x *= 2.0**53
    w *= 2.0**21


def sums_that_overflow(rng, x, w):
    sprinkle(rng, x, [3e38])
    w += np.copysign(2, w)


def subnormal_products(rng, x, w):
    x *= 1e-41


def fill_values(rng, x, w):
    for value in (1e20, -9999, 300):
        box(rng, x)[...] = value


def ever_brighter_frames(rng, x, w):
    frames = x.swapaxes(1, -1)
    frames *= 10 ** np.sort(rng.uniform(-6, 6, frames.shape[-1]))


def contrasts_under_a_filter_of_one_tap(rng, x, w):
    """The worst case for the bound: a window gives least, and errors do not average out."""
    x[...] = np.sign(x)
    for _ in range(3):
        box(rng, x)[...] *= 2 ** rng.uniform(2, 7)
    w *= 1e-6
    rows = np.moveaxis(w, -1, 0)
    for row in rows:
        row[*(rng.integers(size) for size in row.shape[:-2]), :, 0] = rng.uniform(1, 2)


def zero_background(rng, x, w):
    kept = x.copy()
    x[...] = 0
    box(rng, x)[...] = 1
    x *= kept


def sparse_activations(rng, x, w):
    x *= rng.random((*x.shape[:-1], 1)) < 0.05
    np.maximum(x, 0, out=x)


SCENES = [
    ordinary,
    stray_nans_and_infinities,
    weights_that_are_not_finite,
    huge_weights,
    inputs_near_overflow,
    large_inputs_and_weights,
    sums_that_overflow,
    subnormal_products,
    fill_values,
    ever_brighter_frames,
    contrasts_under_a_filter_of_one_tap,
    zero_background,
    sparse_activations,
]


def find_tiles(command, layers):
    report = command.inspect(
        layers.module, "--cpu", layers.cpu, "--cores", CORES, "--argument-types", layers.argument_types
    )
    chosen = [layer["algorithm"].replace(",", "").split() for layer in report["layers"] if layer["flops"]]
    assert [words[0] for words in chosen] == ["winograd"] * len(layers.cases)
    return [[int(size) for size in words[1].split("x")] for words in chosen]


@pytest.mark.parametrize(("cpu", "weights_are_inputs"), TARGETS)
def test_the_layers_reach_winograd_in_many_forms(command, cpu, weights_are_inputs):
    # Only nesting gives so long a tile.
    assert max(map(max, find_tiles(command, Layers(CUT_LAYERS, "winograd", cpu, weights_are_inputs)))) > 8
    tiles = find_tiles(command, Layers(LAYERS, None, cpu, weights_are_inputs))
    assert {len(tile) for tile in tiles} == {1, 2, 3}
    assert len({size for tile in tiles for size in tile}) >= 5


@pytest.mark.parametrize("scene", SCENES)
@np.errstate(invalid="ignore", over="ignore")
def test_a_sum_answers_only_for_its_window(layers, scene):
    operands = layers.draw_operands(scene)
    for layer, pair, got in zip(layers.cases, operands, layers(operands), strict=True):
        want, reach = sum_directly(layer, *pair)
        finite = np.isfinite(want.astype(np.float32))
        np.testing.assert_array_equal(got[~finite], want.astype(np.float32)[~finite], err_msg=str(layer))
        # Where the window is all zeros, this allows no error at all.
        assert (np.abs(got - want) <= 1e-3 * reach)[finite].all(), layer
        assert not np.signbit(got[reach == 0]).any(), layer


@pytest.mark.parametrize(
    "layer",
    [
        Convolution([Axis(61, 3, 2)] * 2, 1, 256, 64),
        Convolution([Axis(33, 3, 2)] * 3, 1, 32, 64),
        Convolution([Axis(113, 4, 2)] * 2, 1, 24, 64),
        Convolution([Axis(3000, 7)], 1, 512, 64),
    ],
    ids=["strided", "strided-3d", "strided-even", "long"],
)
def test_rounding_errors_that_line_up_keep_the_bound(layer):
    """All channels are alike. Half the filters are tiny but for one tap, and the others repeat."""
    layers = Layers([layer], "winograd", "x86-64-v3", False)
    ((x, w),) = layers.draw_operands(ordinary)
    rng = np.random.default_rng(2)
    w[..., 32:], w[..., :32] = w[..., :1, 32:], 1e-5
    for output in range(32):
        w[*rng.integers(w.shape[:-3]), ..., output] = rng.uniform(0.7, 0.71, w.shape[-3:-1])
    signs = np.broadcast_to(0.77 * np.sign(x[..., :1]), x.shape)
    cells = [np.arange(size) // 9 for size in x.shape[1:-2]]
    is_bright = (rng.random([cell[-1] + 1 for cell in cells]) < 0.6)[np.ix_(*cells)][..., None, None]
    for contrast in [*np.geomspace(3, 36, 12), *range(52, 60)]:
        x = (signs * np.where(is_bright, contrast, 1)).astype(np.float32)
        (got,), (want, reach) = layers([(x, w)]), sum_directly(layer, x, w)
        assert (np.abs(got - want) <= 1e-3 * reach).all(), contrast


@pytest.mark.parametrize("whole_channels", [slice(None), slice(-1, None)], ids=["all", "one"])
def test_sums_of_small_whole_numbers_are_exact(layers, whole_channels):
    def round_off(rng, x, w):
        x[...] = np.round(3 * x)
        w[..., whole_channels] = np.round(2 * w[..., whole_channels])

    operands = layers.draw_operands(round_off)
    for layer, pair, got in zip(layers.cases, operands, layers(operands), strict=True):
        want, _ = sum_directly(layer, *pair)
        np.testing.assert_array_equal(got[..., whole_channels], want[..., whole_channels], err_msg=str(layer))


def test_results_do_not_depend_on_threads(layers):
    alone = replace(layers, threads=1)
    operands = layers.draw_operands(fill_values)
    for got, want in zip(layers(operands), alone(operands), strict=True):
        np.testing.assert_array_equal(got, want)


def test_ordinary_values_and_pruned_channels_keep_winograd(layers):
    """A sum that is taken directly gives the same bits whatever lies outside its window."""

    def prune(rng, x, w):
        w[..., ::3] = 0

    operands = layers.draw_operands(prune)
    before = list(layers(operands))
    flips = [np.random.default_rng(1).random((*x.shape[:-2], 1, 1)) < 0.04 for x, _ in operands]
    after = layers([(np.where(flip, -x, x), w) for flip, (x, w) in zip(flips, operands, strict=True)])
    for layer, flip, one, other in zip(layers.cases, flips, before, after, strict=True):
        untouched = sum(met for _, met, _ in taps_of(layer, flip))[..., 0, 0] == 0
        assert (one != other)[untouched].any(), layer


def test_the_guard_follows_weights_that_change():
    import torch

    torch.manual_seed(0)
    layer = torch.nn.Conv2d(32, 32, 3, padding=1, bias=False).requires_grad_(False)
    mask = (torch.rand(1, 32, 40, 40) < 0.5).float()
    compiled = faltung.compile(layer, mask)
    torch.testing.assert_close(compiled(mask), layer(mask), atol=1e-4, rtol=0)
    assert "winograd" in compiled.report()
    layer.weight.fill_(1)
    assert torch.equal(compiled(mask), layer(mask))
