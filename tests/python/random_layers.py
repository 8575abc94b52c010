"""The layers of random graphs. Each adds lines to a `Graph`, which drops those that PyTorch refuses."""

import math
import random

import torch
from random_graph import Graph, Unfit

MODES = ["constant", "replicate", "reflect", "circular"]


def pad_by(g, pairs, mode="constant", value=None):
    """`pairs` are in the order of the dimensions."""
    amounts = [amount for pair in reversed(pairs) for amount in pair]
    if mode == "circular" and any(pairs[g.axis - 2]):
        g.traits.add("barrier")
    if any(amounts):
        g.apply(f"F.pad(x, {amounts}, {mode!r}, {value})")


def convolve(g, window, channels=None, stride=1, padding=0, dilation=1):
    channels = channels or g.pick(2, 3, 4, 8, 16, g.channels)
    groups = g.pick(1, 1, 1, math.gcd(channels, g.channels))
    weight, bias = g.weight(channels, g.channels // groups, *window), g.pick(None, g.weight(channels))
    g.apply(f"F.conv{g.rank}d(x, {weight}, {bias}, {stride}, {padding}, {dilation}, {groups})")


def convolution(g):
    convolve(g, g.each(1, 2, 3, 3, 4), None, g.each(1, 1, 1, 2, 3), g.each(0, 1, 1, 2), g.each(1, 1, 2, 3))


def same_convolution(g, channels=None):
    """It keeps the size, with any delay."""
    window, dilation = g.each(1, 2, 3, 3, 3), g.along(g.pick(1, 1, 2, 5, 9), 1)
    reaches = [(size - 1) * gap for size, gap in zip(window, dilation, strict=True)]
    befores = [g.pick(0, reach // 2, reach // 2, reach) for reach in reaches]
    pairs = [(before, reach - before) for before, reach in zip(befores, reaches, strict=True)]
    pad_by(g, pairs, g.pick("constant", "constant", *MODES))
    convolve(g, window, channels, dilation=dilation)


def convolve_transposed(g, window, stride, padding=0, output_padding=0, dilation=1):
    groups = g.pick(1, 1, g.channels)
    weight = g.weight(g.channels, g.pick(2, 4) if groups == 1 else 1, *window)
    options = f"{stride}, {padding}, {output_padding}, {groups}, {dilation}"
    g.apply(f"F.conv_transpose{g.rank}d(x, {weight}, None, {options})")


def transposed_convolution(g):
    stride = g.each(1, 2, 2, 3)
    extra = [g.random.randrange(step) for step in stride]
    convolve_transposed(g, g.each(1, 2, 3, 4, 5), stride, g.each(0, 0, 1, 2), extra, g.each(1, 1, 2))


def pooling(g):
    window, stride, ceil_mode = g.each(1, 2, 3, 4), g.each(1, 2, 2, 3), g.pick(False, False, True)
    padding = [g.random.randint(0, size // 2) for size in window]
    if g.pick("max", "average") == "max":
        g.apply(f"F.max_pool{g.rank}d(x, {window}, {stride}, {padding}, {g.each(1, 1, 2)}, {ceil_mode})")
    else:
        counts_padding = g.pick(False, True)
        g.apply(f"F.avg_pool{g.rank}d(x, {window}, {stride}, {padding}, {ceil_mode}, {counts_padding})")
        if ceil_mode or not counts_padding:
            g.traits.add("length")


def resizing(g):
    linear = ["linear", "bilinear", "trilinear"][g.rank - 1]
    mode = g.pick("nearest", "nearest-exact", linear, "bicubic" if g.rank == 2 else linear)
    scales = g.pick(g.each(1.0, 2.0, 2.0, 3.0), g.each(0.5, 0.75, 1.0, 1.5, 2.0, 1.37))
    corners = None if "nearest" in mode else g.pick(False, False, True)
    if "nearest" not in mode or scales[g.axis - 2] % 1:
        g.traits.add("length")
    g.apply(f"F.interpolate(x, None, {scales}, {mode!r}, {corners})")


def shuffle(g):
    factor, d = g.pick(2, 2, 3), g.axis
    if g.pick("to space", "to depth") == "to space":
        same_convolution(g, g.pick(1, 2) * factor ** (2 if g.rank == 2 else 1))
        general = f"x.unflatten(1, (-1, {factor})).movedim(2, {d + 1}).flatten({d}, {d + 1})"
        g.apply(f"F.pixel_shuffle(x, {factor})" if g.rank == 2 else general)
    else:
        pad_by(g, [(0, -size % factor) for size in g.x.shape[2:]], "replicate")
        general = f"x.unflatten({d}, (-1, {factor})).movedim({d + 1}, 2).flatten(1, 2)"
        g.apply(f"F.pixel_unshuffle(x, {factor})" if g.rank == 2 else general)


def padding(g):
    mode = g.pick(*MODES)
    pairs = list(zip(g.each(-1, 0, 0, 1, 2, 5), g.each(-2, 0, 0, 1, 3), strict=True))
    pad_by(g, pairs, mode, g.pick(0, 2) if mode == "constant" else None)


def rows(g, start="", end="", step="", of="x"):
    return f"{of}[{':, ' * g.axis}{start}:{end}:{step}]"


def crop(g):
    end, step = g.pick("", -1, -3), g.pick(1, 1, 2, 3)
    if end and step > 1:
        g.traits.add("length")
    g.apply(rows(g, g.pick(0, 1, 4), end, step))


def concatenation(g):
    shape = list(g.x.shape)
    shape[g.axis] = g.pick(1, 3)
    first, last, learned = rows(g, end=1), rows(g, start=-1), g.weight(*shape)
    usual = [[first, first, "x"], ["x", last], [learned, "x"]]
    parts = g.pick(*usual, *usual, ["x", learned], ["x", "-x"], [first, rows(g, start=1) + " * 2"])
    if parts not in usual:
        g.traits.add("length")
    g.apply(f"torch.cat([{', '.join(parts)}], {g.axis})")


def activation(g):
    g.apply(g.pick("F.relu(x)", "F.silu(x)", "x.tanh()", "x.abs() - 1", "x.clamp(-1, 2)", "F.leaky_relu(x)"))


def join(g, skipped):
    if g.x.shape[2:] != g.values[skipped].shape[2:]:
        raise Unfit
    sums = [f"x + {skipped}", f"x * {skipped}.clamp(-1, 1)"] * (g.x.shape == g.values[skipped].shape)
    g.apply(g.pick(f"torch.cat([{skipped}, x], 1)", *sums, *sums))


def residual(g):
    skipped, channels = g.keep(), g.channels
    for _ in range(g.pick(0, 1, 2)):
        g.pick(same_convolution, activation, frame_norm, volume_norm)(g)
    same_convolution(g, channels)
    join(g, skipped)


def cropped_residual(g):
    lost = g.pick(2, 4, 7)
    before = g.random.randint(0, lost)
    skipped = g.apply(rows(g, before, before - lost or ""), g.keep())
    convolve(g, g.along(lost + 1, 1), g.channels)
    join(g, skipped)


def u_net(g, depth=2):
    skipped, size, stride = g.keep(), list(g.x.shape[2:]), g.along(g.pick(2, 2, 3), g.pick(1, 1, 2))
    if g.pick("pool", "convolve") == "pool":
        g.apply(f"F.max_pool{g.rank}d(x, {stride})")
    else:
        convolve(g, [3] * g.rank, stride=stride, padding=1)
    same_convolution(g)
    if depth > 1 and g.pick(False, True):
        u_net(g, depth - 1)
    if g.pick("repeat", "convolve") == "repeat":
        g.apply(f"F.interpolate(x, None, {list(map(float, stride))})")
    else:
        convolve_transposed(g, stride, stride)
    missing = [want - got for want, got in zip(size, g.x.shape[2:], strict=True)]
    if any(missing) and g.pick("pad", "resize") == "resize":
        g.traits.add("length")
        g.apply(f"F.interpolate(x, {size})")
    else:
        pad_by(g, [(count // 2, count - count // 2) for count in missing], g.pick("constant", "replicate"))
    join(g, skipped)


def in_frames(g, *expressions):
    """Applies them with the axis folded into the batch."""
    batch = len(g.x)
    g.apply(f"x.movedim({g.axis}, 1).flatten(0, 1)")
    for expression in expressions:
        g.apply(expression)
    g.apply(f"x.unflatten(0, ({batch}, -1)).movedim(1, {g.axis})")


def frame_norm(g):
    # The variance of a few values can be next to nothing.
    if g.x[0].numel() < 8 * g.x.shape[g.axis]:
        raise Unfit
    if g.pick("groups", "channels") == "groups":
        in_frames(g, f"F.group_norm(x, 1, {g.weight(g.channels)}, {g.weight(g.channels)}, 0.01)")
    else:
        g.apply("F.normalize(x, dim=1, eps=0.1)")


def frame_attention(g):
    tokens = "x.flatten(2).mT[:, None]"
    attended = (
        f"F.scaled_dot_product_attention({tokens} @ {g.weight(g.channels, g.channels)}, *[{tokens}] * 2)"
    )
    if g.rank == 1 or g.x[0, 0].numel() > 64 * g.x.shape[g.axis]:
        raise Unfit
    in_frames(g, f"x + {attended}[:, 0].mT.reshape(x.shape)")


def volume_norm(g):
    g.traits.add("barrier")
    groups = g.pick(1, g.channels, math.gcd(g.channels, 2))
    g.apply(g.pick(f"F.group_norm(x, {groups}, eps=0.01)", "F.instance_norm(x, eps=0.01)"))


def squeeze_and_excite(g):
    g.traits.add("barrier")
    pooled = f"x.abs().{g.pick('mean', 'amax')}({list(range(2, g.x.ndim))})"
    g.apply(f"x * ({pooled} @ {g.weight(g.channels, g.channels)}).clamp(-1, 1)[..., {'None, ' * g.rank}]")


def other_barrier(g):
    g.traits.add("barrier")
    d = g.axis
    centred = f"x - x.mean({d}, keepdim=True)"
    g.apply(g.pick(f"x.flip({d})", f"x.roll(3, {d})", f"x.softmax({d})", f"x.sort({d})[0]", centred))


def by_position(g):
    g.traits.add("length")
    d, length = g.axis, g.x.shape[g.axis]
    positions = f"torch.arange(x.shape[{d}])[:, {'None, ' * (g.x.ndim - 1 - d)}]"
    sizes = [g.random.randint(size // 2 + 1, size) for size in g.x.shape[2:]]
    g.apply(
        g.pick(
            f"x + {positions} % 3",
            f"x.unfold({d}, 3, 2).sum(-1)",
            f"x.where({positions} < {length // 2}, 1)",
            f"F.adaptive_avg_pool{g.rank}d(x, {sizes})",
            f"x.index_select({d}, torch.arange(x.shape[{d}]) // 2)",
        )
    )


def rearrangement(g):
    d = g.axis
    g.apply(
        g.pick(
            f"x.repeat_interleave(2, {d})",
            f"torch.stack([x, -x], {d + 1}).flatten({d}, {d + 1})",
            f"x.diff(dim={d})",
            "torch.cat([x, x.amax(1, keepdim=True)], 1)",
            "F.glu(x, 1)",
        )
    )


def another_input(g):
    shape = list(g.x.shape)
    if g.pick("constant", "varying") == "constant":
        shape[g.axis] = 1
    else:
        g.traits.add("length")
    g.apply(f"x + {g.another_input(shape)}")


def another_result(g):
    if g.pick("rows", "rows", "total") == "rows":
        g.traits.add("wide result")
        g.results.append(g.keep())
    else:
        g.traits.add("barrier")
        g.results.append(g.apply(f"x.abs().{g.pick('sum', 'amax')}({g.axis})", g.keep()))


LAYERS = [
    *[convolution, same_convolution, transposed_convolution, pooling, resizing, residual, u_net] * 2,
    *[shuffle, padding, crop, concatenation, activation, cropped_residual, frame_norm, frame_attention],
    *[
        volume_norm,
        squeeze_and_excite,
        other_barrier,
        by_position,
        rearrangement,
        another_input,
        another_result,
    ],
]


def draw_graph(seed, length, width=6, without=frozenset()):
    """Its input has about `length` positions along the axis, and up to `width` along the others."""
    choose = random.Random(f"input {seed}")
    rank = choose.randint(1, 3)
    shape = [choose.choice([1, 1, 2, 3]), choose.randint(1, 3)]
    shape += [choose.randint(width // 2, width) for _ in range(rank)]
    axis = choose.choice([2, choose.randrange(2, rank + 2)])
    shape[axis] = choose.randint(length, length * 3 // 2) * (width if rank == 1 else 1)
    dtype = choose.choice([torch.float32] * 5 + [torch.bfloat16, torch.int64])
    g = Graph(seed, shape, axis, dtype)
    # Wide tensors between narrow ends, so that there is memory to save.
    window = g.each(1, 3)
    convolve(g, window, g.pick(8, 16), padding=[size // 2 for size in window])
    missing = g.random.randint(1, 6)
    while missing:
        missing -= g.attempt(g.pick(*LAYERS), without)
    convolve(g, [1] * rank, g.pick(1, 2))
    return g
