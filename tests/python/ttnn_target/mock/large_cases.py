"""Seeded random ops whose sizes reach from a few elements to far more than a core holds."""

import math

import torch
from convolution_cases import Axis, draw_convolution
from torch.nn import functional

MOST_ELEMENTS = 2**25


def spread(rng, most):
    """As many small numbers as large ones."""
    return round(most ** rng.random())


def draw_large_convolution(rng):
    while True:
        case = draw_convolution(rng, rng.choice([1, 2, 2, 2, 3]), odds=0.25)
        rank = len(case.axes)
        for axis in case.axes:
            axis.size = 2 + spread(rng, [200_000, 1500, 150][rank - 1])
            axis.taps = rng.choice([axis.taps, 3, 3, spread(rng, [130, 16, 7][rank - 1])])
            axis.stride = rng.choice([axis.stride] * 5 + [spread(rng, 600)])
            axis.filter_dilation = rng.choice([axis.filter_dilation] * 5 + [spread(rng, 40)])
        case.batch, case.inputs, case.outputs = spread(rng, 32), spread(rng, 2500), spread(rng, 2500)
        if case.feature_groups > 1:
            case.feature_groups = spread(rng, 1000)
            case.inputs, case.outputs = (spread(rng, 2000 / case.feature_groups) for _ in range(2))
        case.element = rng.choice(["f32", "bf16"])
        case.result_element = rng.choice([case.element, "f32"])
        sizes = [math.prod(shape) for shape in case.shapes]
        if (
            min(sizes) > 0
            and max(sizes) > MOST_ELEMENTS / 256
            and max(sizes[1] * case.feature_groups, *sizes) < MOST_ELEMENTS
        ):
            return case


def draw_large_pooling(rng):
    while True:
        axes = []
        for _ in range(2):
            size = spread(rng, 2000)
            taps = rng.choice([2, 3, spread(rng, 16), size])
            low, high = (rng.choice([0, taps // 2]) * (taps < size) for _ in range(2))
            axes.append(Axis(size, taps, rng.choice([1, 2, taps]), low, high))
        axes = [Axis(spread(rng, 64), 1), *axes, Axis(spread(rng, 4000), 1)]
        if all(axis.outputs for axis in axes) and math.prod(axis.size for axis in axes) < MOST_ELEMENTS:
            return rng.choice(["maximum", "add"]), axes


def draw_shape(rng, rank):
    """Any one axis may hold nearly all of the elements."""
    shape, left = [], MOST_ELEMENTS / 8
    for _ in range(rank):
        shape.append(spread(rng, left))
        left /= shape[-1]
    return rng.sample(shape, rank)


def draw_large_function(rng):
    """A name, a PyTorch function and its inputs."""
    dtype = rng.choice([torch.float32, torch.bfloat16])
    shape = draw_shape(rng, rng.randint(1, 4))
    axis, order = rng.randrange(len(shape)), rng.sample(range(len(shape)), len(shape))
    groups = rng.choice([1, 2, 8, 32, 32])
    image = [spread(rng, 8), 32 * spread(rng, 24), 32, spread(rng, 200)]
    heads = [spread(rng, 4), spread(rng, 8), spread(rng, 4000), spread(rng, 2000)]
    volume, factor = draw_shape(rng, rng.randint(3, 5)), rng.randint(2, 3)
    cases = {
        "group-norm": (lambda x: functional.group_norm(x, groups), image),
        "layer-norm": (lambda x: functional.layer_norm(x, shape[-1:], x.flatten()[: shape[-1]]), shape),
        "rms-norm": (lambda x: functional.rms_norm(x, shape[-1:]), shape),
        "attention": (lambda x: functional.scaled_dot_product_attention(*[x.bfloat16()] * 3), heads),
        "masked-attention": (
            lambda x: functional.scaled_dot_product_attention(*[x.bfloat16()] * 3, x[0, :1, :, 0] > 0),
            heads,
        ),
        "upsample": (lambda x: functional.interpolate(x, scale_factor=factor), volume),
        "softmax": (lambda x: x.softmax(axis), shape),
        "argmax": (lambda x: x.argmax(axis), shape),
        "sort": (lambda x: x.sort(dim=axis, stable=True), shape),
        "gather": (lambda x: x.gather(axis, x.long()), shape),
        "scatter": (lambda x: x.scatter_add(axis, x.long(), x), shape),
        "permute": (lambda x: (x + 1).permute(order).reshape(shape) + x, shape),
        "pad": (lambda x: functional.pad(x + 1, [1, 2] * len(shape)), shape),
        "join": (lambda x: torch.cat([x + 1, x], axis)[..., ::2], shape),
    }
    name = rng.choice(list(cases))
    return name, cases[name][0], torch.empty(cases[name][1], dtype=dtype)
