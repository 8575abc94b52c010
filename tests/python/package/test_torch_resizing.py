"""F.interpolate against PyTorch's kernels, at seeded random sizes."""

import math
import random
from functools import partial

import pytest
import torch
import torch.nn.functional as F
from against_eager import assert_calls_match, assert_same, compile_function
from torchvision.transforms import v2

LINEAR = {1: "linear", 2: "bilinear", 3: "trilinear"}
FILTERS = [("bilinear", False), ("bicubic", False), ("bilinear", True), ("bicubic", True), ("lanczos", True)]


def random_calls(seed, rank, mode, dtype=torch.float32, count=8, **options):
    """Sizes lie on both sides of those at which PyTorch changes kernels, and some axes keep their length."""
    choose = random.Random(seed)
    torch.manual_seed(seed)
    for _ in range(count):
        longest = choose.choice([4, 12] if rank == 3 else [4, 20, 150])
        lengths = [choose.randint(2, longest) for _ in range(rank)]
        if choose.random() < 0.5:
            target = {"size": [choose.choice([length, choose.randint(2, 2 * longest)]) for length in lengths]}
        else:
            factors = [choose.choice([0.5, 0.7, 1, 1.004, 1.1, 1.3, 2, 2.2, 3]) for _ in lengths]
            target = {"scale_factor": factors}
        if mode in (*LINEAR.values(), "bicubic"):
            target["align_corners"] = choose.random() < 0.3
        x = (torch.rand(choose.randint(1, 2), choose.choice([1, 3, 5]), *lengths) * 256).to(dtype)
        if choose.random() < 0.5:
            x = x.movedim(1, -1).contiguous().movedim(-1, 1)
        yield partial(F.interpolate, mode=mode, **target, **options), x


@pytest.mark.parametrize("mode", ["nearest", "nearest-exact"])
@pytest.mark.parametrize("rank", [1, 2, 3])
def test_nearest(rank, mode):
    types = [torch.float32, torch.float64, torch.bfloat16, torch.uint8]
    assert_calls_match(
        call for seed, dtype in enumerate(types) for call in random_calls(seed, rank, mode, dtype, 4)
    )


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
def test_nearest_where_the_last_bit_of_a_position_decides(dtype):
    """PyTorch's two kernels differ from each other at these lengths, or from exact arithmetic."""
    calls = []
    for mode, length, size in [("nearest-exact", 2, 41), ("nearest-exact", 18, 369), ("nearest", 2, 82)]:
        image = torch.arange(4 * 2 * length, dtype=dtype).view(1, 4, 2, length)
        resize = partial(F.interpolate, size=(130, size), mode=mode)
        calls += [(resize, image), (resize, image.contiguous(memory_format=torch.channels_last))]
    assert_calls_match(calls)


@pytest.mark.parametrize("rank", [1, 3])
def test_linear(rank):
    assert_calls_match(random_calls(rank, rank, LINEAR[rank]))


def test_linear_where_the_last_bit_of_a_position_shows():
    """PyTorch's two kernels differ by more than the bound here, and the size and the layout choose."""
    calls = []
    for channels, sizes in [(1, (125,)), (1, (2, 125)), (4, (4, 125)), (4, (2, 2, 125))]:
        stripes = (torch.arange(4096.0) % 2).expand(1, channels, *sizes[:-1], -1)
        resize = partial(F.interpolate, size=sizes, mode=LINEAR[len(sizes)])
        calls += [
            (resize, stripes.contiguous()),
            (resize, stripes.movedim(1, -1).contiguous().movedim(-1, 1)),
        ]
    assert_calls_match(calls)


@pytest.mark.parametrize("dtype", [torch.float32, torch.uint8])
@pytest.mark.parametrize(("mode", "antialias"), [*FILTERS, ("inter-area", False)])
def test_images(mode, antialias, dtype):
    assert_calls_match(random_calls(len(mode) + antialias, 2, mode, dtype, 6, antialias=antialias))


def test_an_empty_batch():
    modes = ["nearest", "nearest-exact", "bicubic"]
    assert_calls_match((partial(F.interpolate, size=5, mode=mode), torch.ones(0, 2, 4, 4)) for mode in modes)


def test_other_floats():
    types = [torch.float64, torch.float16, torch.bfloat16]
    modes = ["bilinear", "bicubic"]
    assert_calls_match(
        call for dtype in types for mode in modes for call in random_calls(5, 2, mode, dtype, 2)
    )


@pytest.mark.parametrize("dtype", [torch.float32, torch.uint8])
@pytest.mark.parametrize("factors", [(1.3, 1.5), (1.3, 1.2)])
def test_an_axis_that_keeps_its_length_under_a_scale_factor(factors, dtype):
    x = (torch.rand(1, 2, 3, 4) * 256).to(dtype)
    modes = [("nearest", False), ("inter-area", False), *FILTERS]
    resize = partial(F.interpolate, scale_factor=factors)
    assert_calls_match((partial(resize, mode=mode, antialias=antialias), x) for mode, antialias in modes)


@pytest.mark.parametrize("value", [math.nan, math.inf])
def test_what_is_not_finite_reaches_as_far_as_in_pytorch(value):
    x = torch.rand(1, 1, 40, 9)
    x[0, 0, 0, 0] = x[0, 0, 20, 4] = value

    def reach(x):
        return [F.interpolate(x, (11, 20), mode=mode, antialias=aa).isfinite() for mode, aa in FILTERS]

    assert_calls_match([(reach, x)])


def test_an_infinity_at_an_edge_stays_one():
    x = torch.rand(1, 1, 40, 31)
    x[0, 0, 0, 0] = -math.inf
    assert_calls_match([(partial(F.interpolate, size=(7, 9), mode="bilinear", antialias=True), x)])


def test_torchvision_resizes_a_photograph_exactly():
    image = torch.randint(0, 256, (375, 500, 3), dtype=torch.uint8).permute(2, 0, 1)
    resize = v2.Compose([v2.Resize(128), v2.CenterCrop(112)])
    assert_same(compile_function(resize)(image), resize(image))
