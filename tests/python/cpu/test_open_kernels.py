"""One kernel serves a layer at many sizes, and is right at each of them."""

import random
from dataclasses import replace

import numpy as np
import pytest
from convolution_cases import Axis, Convolution, module_of


def same(rank, taps=3, **more):
    return [Axis(0, taps, low=taps // 2, high=taps // 2, **more)] * rank


# Each with the extents that its axes of size 0 may have, which are all of one class.
LAYERS = {
    "winograd": (Convolution(same(2), inputs=24, outputs=40), (24, 44)),
    "winograd in 3D": (Convolution(same(3), inputs=16, outputs=16), (9, 12)),
    "strided": (Convolution(same(2, stride=2), inputs=5, outputs=20), (47, 88)),
    "dilated": (Convolution(same(1, 5, filter_dilation=9), inputs=20, outputs=20), (200, 500)),
    "transposed": (Convolution(same(2, 4, input_dilation=2), inputs=6, outputs=17), (13, 22)),
    "pointwise": (Convolution(same(2, 1), inputs=33, outputs=35), (24, 44)),
    "unpadded": (Convolution([Axis(0, 2, 2)] * 2, inputs=32, outputs=32), (47, 88)),
    # A sliding run may follow the width.
    "depthwise": (Convolution([*same(1), Axis(30, 3)], inputs=1, outputs=1, feature_groups=21), (24, 44)),
    "narrow": (Convolution(same(2), inputs=20, outputs=2), (24, 44)),
    "channels first": (Convolution(same(2), 1, 18, 19, layouts=["bf01", "oi01", "bf01"]), (24, 44)),
    "stem": (Convolution(same(2, 5), 1, 3, 16, layouts=["bf01", "oi01", "b01f"]), (24, 44)),
}


def resized(layer, rng, extents):
    return replace(
        layer, axes=[replace(axis, size=axis.size or rng.randint(*extents)) for axis in layer.axes]
    )


def count_objects(cache):
    return sum(b"\x7fELF" in path.read_bytes() for path in cache.glob("*.faltung-part"))


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FALTUNG_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.mark.parametrize("cpu", ["native", "x86-64-v2"])
def test_new_sizes_need_no_new_kernel(check_convolutions, cache, cpu):
    rng, counts = random.Random(5), []
    for _ in range(4):
        check_convolutions([resized(layer, rng, extents) for layer, extents in LAYERS.values()], "--cpu", cpu)
        counts.append(count_objects(cache))
    assert counts[0] > 2 * len(LAYERS)
    assert set(counts) == {counts[0]}


def test_blocks_of_any_shape_fit_the_room(check_convolutions):
    """A class has sizes that are nothing like its usual one."""
    rng = random.Random(6)
    cases = [
        replace(layer, axes=[replace(axis, size=size) for axis, size in zip(layer.axes, sizes, strict=False)])
        for layer, _ in LAYERS.values()
        for sizes in rng.sample([(3, 150, 3), (150, 3, 2), (19, 41, 4), (41, 19, 1), (61, 18, 3)], 2)
    ]
    check_convolutions([case for case in cases if all(axis.outputs for axis in case.axes)])


def test_the_numbers_do_not_depend_on_what_came_before(command, cache):
    rng, values = random.Random(7), np.random.default_rng(7)
    layer, extents = LAYERS["winograd"]
    first, second = (resized(layer, rng, extents) for _ in range(2))
    operands = [values.standard_normal(shape, np.float32) for shape in second.shapes[:2]]
    (alone,) = command.run(module_of([second]), operands, "--no-cache")
    command.inspect(module_of([first]))
    known = count_objects(cache)
    (after,) = command.run(module_of([second]), operands)
    assert count_objects(cache) == known > 0
    assert np.array_equal(alone, after)
