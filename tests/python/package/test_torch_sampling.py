"""grid_sample, affine_grid and torchvision's ops that read between pixels, against their CPU kernels."""

import math
import subprocess
import sys
from functools import partial
from itertools import product

import pytest
import torch
import torch.nn.functional as F
from against_eager import assert_calls_match, assert_same, compile_function
from torchvision.ops import deform_conv2d, roi_align

MODES = ["bilinear", "nearest", "bicubic"]


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def samplers(mode):
    for padding, aligned in product(["zeros", "border", "reflection"], [False, True]):
        yield partial(F.grid_sample, mode=mode, padding_mode=padding, align_corners=aligned)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("rank", [2, 3])
def test_grid_sample(rank, mode, dtype):
    """With NaNs in the corners that a clamped read would meet, and coordinates that are anything at all."""
    x = torch.randn(2, 2, *[5, 7, 6][:rank])
    x.flatten(2)[0, 0, [0, -1]] = math.nan
    grid = torch.randn(2, *[1] * (rank - 2), 8, 16, rank) * 1.5
    places = grid.view(2, -1, rank)
    places[:, :32] = (places[:, :32] * 2).round() / 2
    # In 16 bits, PyTorch converts such coordinates to integers that overflow.
    strange = [math.nan, math.inf, -math.inf, 2.0**40, -(2.0**100)] if dtype == torch.float32 else []
    for i, value in enumerate([*strange, 100.25]):
        places[:, -1 - i, i % rank] = value
    assert_calls_match((sampler, x.to(dtype), grid.to(dtype)) for sampler in samplers(mode))


def test_grid_sample_of_single_pixels_and_of_nothing():
    grid = torch.randn(1, 3, 4, 2, dtype=torch.float64)
    calls = [
        (sampler, torch.randn(1, 2, 1, 5, dtype=torch.float64), grid) for sampler in samplers("bilinear")
    ]
    assert_calls_match([*calls, (calls[0][0], torch.randn(0, 2, 3, 3), torch.randn(0, 2, 2, 2))])


@pytest.mark.parametrize("rank", [2, 3])
def test_nearest_sampling_breaks_ties_as_pytorch_does(rank):
    def halve(x, theta, aligned):
        grid = F.affine_grid(theta, [1, 1, *(length // 2 for length in x.shape[2:])], align_corners=aligned)
        return F.grid_sample(x, grid, mode="nearest", align_corners=aligned)

    x, theta = torch.randn(1, 1, *[22, 38, 14][:rank]), torch.eye(rank, rank + 1)[None]
    assert_calls_match((partial(halve, aligned=aligned), x, theta) for aligned in (False, True))


@pytest.mark.parametrize("rank", [2, 3])
def test_nearest_sampling_rounds_as_pytorch_does_around_each_tie(rank):
    calls = []
    for length, aligned in product([7, 97, 257], [False, True]):
        halves = torch.arange(length - 1) + 0.5
        ties = halves * 2 / (length - 1) - 1 if aligned else (halves * 2 + 1) / length - 1
        grid = torch.zeros(1, *[1] * (rank - 2), length - 1, 9, rank)
        grid[..., 0] = ties[:, None] + torch.arange(-4, 5) * 2.0**-25
        x = torch.arange(float(length)).view(*[1] * (rank + 1), length)
        calls.append((partial(F.grid_sample, mode="nearest", align_corners=aligned), x, grid))
    assert_calls_match(calls)


def test_the_border_of_an_image_whose_width_is_no_bfloat16():
    x, grid = torch.randn(1, 1, 2, 300).bfloat16(), torch.tensor([[[[2.0, -1]]]]).bfloat16()
    for mode in MODES:
        sample = compile_function(
            partial(F.grid_sample, mode=mode, padding_mode="border", align_corners=True)
        )
        assert_same(sample(x, grid), x[..., :1, -1:])


def test_affine_grid():
    sizes, types = [(2, 3, 5, 300), (2, 1, 4, 2, 6)], [torch.float32, torch.float64, torch.bfloat16]
    assert_calls_match(
        (
            partial(F.affine_grid, size=size, align_corners=aligned),
            torch.randn(2, len(size) - 2, len(size) - 1).to(dtype),
        )
        for size, dtype, aligned in product(sizes, types, [False, True])
    )


def random_boxes(count, images, extent):
    corners = torch.rand(count, 2) * extent * 1.4 - extent * 0.3
    sizes = torch.rand(count, 2) ** 3 * extent * 2
    boxes = torch.cat([torch.randint(images, (count, 1)), corners, corners + sizes], 1)
    boxes[: count // 3] = boxes[: count // 3].round()
    # One is a point, and one is inside out.
    return torch.cat([boxes, torch.tensor([[0, 5, 5, 5, 5], [0, 20, 20, 6, 6]])])


@pytest.mark.parametrize("aligned", [False, True])
@pytest.mark.parametrize("ratio", [-1, 1, 2, 3])
def test_roi_align(ratio, aligned):
    align = partial(roi_align, output_size=(3, 5), spatial_scale=0.5, sampling_ratio=ratio, aligned=aligned)
    x = torch.randn(2, 5, 19, 24)
    x[0, 0, 7, 9] = x[1, 1, -1, -1] = math.nan
    assert_calls_match([(align, x, random_boxes(60, 2, 40)), (align, x, torch.zeros(0, 5))])


@pytest.mark.parametrize("ratio", [-1, 2])
def test_roi_align_keeps_infinities_in_their_bins(ratio):
    x = torch.randn(1, 2, 16, 16, dtype=torch.float64)
    x[0, 0, 4, 4], x[0, 0, 5, 5], x[0, 1, 9, 9] = math.inf, -math.inf, math.inf
    boxes = torch.tensor([[0, 1.3, 1.1, 13.2, 12.7], [0, 3.1, 2.2, 7.7, 9.4]], dtype=torch.float64)
    assert_calls_match([(partial(roi_align, output_size=4, sampling_ratio=ratio), x, boxes)])


def test_roi_align_refuses_a_box_in_no_image():
    align = compile_function(partial(roi_align, output_size=2, sampling_ratio=2))
    with pytest.raises(RuntimeError, match="batch"):
        align(torch.randn(2, 1, 8, 8), torch.tensor([[2.0, 1, 1, 5, 5]]))


@pytest.mark.parametrize(
    ("groups", "offset_groups", "masked", "options"),
    [
        (1, 1, False, {}),
        (2, 3, True, {"stride": (2, 1), "padding": (1, 2), "dilation": (1, 2)}),
        (6, 2, True, {"padding": 1}),
    ],
)
def test_deformable_convolution(groups, offset_groups, masked, options):
    x, weight = torch.randn(2, 6, 9, 11), torch.randn(12, 6 // groups, 3, 2)
    x[0, 0, 0, 0] = math.nan
    size = F.conv2d(x, weight, groups=groups, **options).shape[2:]
    offsets = torch.randn(2, offset_groups * 12, *size) * 3
    offsets[:, :, 0] = offsets[:, :, 0].round()
    offsets[1, 0, 1, :3] = torch.tensor([math.inf, -math.inf, 1e20])
    extras = [torch.randn(12), torch.rand(2, offset_groups * 6, *size)] if masked else []

    def convolve(x, offsets, weight, bias=None, mask=None):
        return deform_conv2d(x, offsets, weight, bias, mask=mask, **options)

    tensors = x, offsets, weight, *extras
    assert_same(compile_function(convolve)(*tensors), convolve(*tensors))


def test_the_rules_do_not_import_torchvision():
    code = "import sys, faltung.torch.ops; sys.exit('torchvision' in sys.modules)"
    paths = f"import sys; sys.path[:0] = {sys.path!r}; "
    subprocess.run([sys.executable, "-c", paths + code], check=True)
