"""Convolutions, pools, resizing, padding and sampling, as random nodes."""

import dataclasses

import numpy as np
import pytest
from onnx_nodes import FLOATS, Families, Known, Node, check_random_nodes, run_judge, run_reference

family = Families()


def draw_window(d, rank, dilates=True):
    """The attributes, the sizes and the spans."""
    sizes, dilations = d.ints(1, 4, rank), d.maybe(d.ints(1, 3, rank)) if dilates else None
    spans = [(size - 1) * gap + 1 for size, gap in zip(sizes, dilations or [1] * rank, strict=True)]
    return {"strides": d.maybe(d.ints(1, 3, rank)), "dilations": dilations}, sizes, spans


@family(7, 22, count=10)
def conv(d):
    rank, groups, dtype = d.int(1, 3), d.pick(1, 1, 2, 3), d.type_for("Conv")
    attributes, sizes, spans = draw_window(d, rank)
    mode = d.pick(None, None, "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER")
    if mode in (None, "NOTSET"):
        attributes["pads"] = d.maybe(d.ints(0, 4, 2 * rank))
    inputs, outputs = d.int(1, 4), groups * d.int(1, 3)
    x = d.array([d.pick(0, 1, 1, 1, 2, 2), groups * inputs, *(s + d.int(0, 5) for s in spans)], dtype)
    operands = [x, d.array([outputs, inputs, *sizes], dtype), d.maybe(d.array([outputs], dtype))]
    # ONNX Runtime refuses these.
    judge = run_reference if mode and "SAME" in mode and attributes["dilations"] else None
    attributes |= {"auto_pad": mode, "group": groups, "kernel_shape": d.maybe(sizes)}
    return Node("Conv", operands, attributes, judge=judge)


@family(7, 11, 22, count=10)
def conv_transpose(d):
    rank, groups, dtype = d.int(1, 3), d.pick(1, 1, 2, 3), d.type_for("ConvTranspose")
    attributes, sizes, spans = draw_window(d, rank)
    strides, lengths = attributes["strides"] or [1] * rank, d.ints(2, 5, rank)
    extras = d.maybe([d.int(0, stride - 1) for stride in strides])
    wholes = (np.array(lengths) - 1) * strides + spans + (extras or 0)
    mode = d.pick(None, None, "VALID", "SAME_UPPER", "SAME_LOWER")
    if d.chance(0.3):
        attributes["output_shape"] = [max(int(whole) - d.int(0, 3), 1) for whole in wholes]
    elif mode is None:
        attributes["pads"] = d.maybe([d.int(0, (whole - 1) // 2) for whole in [*wholes, *wholes]])
    inputs, outputs = groups * d.int(1, 3), d.int(1, 3)
    operands = [d.array([d.int(1, 2), inputs, *lengths], dtype), d.array([inputs, outputs, *sizes], dtype)]
    attributes |= {"auto_pad": mode, "group": groups, "output_padding": extras}
    return Node("ConvTranspose", [*operands, d.maybe(d.array([groups * outputs], dtype))], attributes)


def with_explicit_pads(node, opset):
    """ONNX Runtime's auto_pad leaves dilations out, heeds ceil_mode, and can be negative."""
    given = node.attributes
    lengths, strides = np.array(node.operands[0].shape[2:]), given["strides"] or 1
    spans = (np.array(given["kernel_shape"]) - 1) * (given["dilations"] or 1) + 1
    totals = np.maximum((lengths - 1) // strides * strides + spans - lengths, 0) * (
        given["auto_pad"] != "VALID"
    )
    lows = (totals + (given["auto_pad"] == "SAME_LOWER")) // 2
    explicit = {"auto_pad": None, "ceil_mode": None, "pads": [*map(int, lows), *map(int, totals - lows)]}
    return run_judge(dataclasses.replace(node, attributes=given | explicit), opset)


@family(7, 10, 19, 22, count=10)
def pool(d):
    op, rank = d.pick("MaxPool", "AveragePool", "LpPool"), d.int(1, 3)
    attributes, sizes, spans = draw_window(d, rank, d.opset >= (10 if op == "MaxPool" else 19))
    mode = d.pick(None, None, None, "VALID", "SAME_UPPER", "SAME_LOWER")
    if mode is None:
        attributes["pads"] = d.maybe([d.int(0, size - 1) for size in sizes * 2])
    elif any(span // 2 >= size for span, size in zip(spans, sizes, strict=True)):
        # ONNX Runtime takes no padding as long as the undilated window.
        mode = "VALID"
    judge = mode and with_explicit_pads
    attributes |= {"auto_pad": mode, "kernel_shape": sizes, "ceil_mode": d.flag(18 if op == "LpPool" else 10)}
    x = d.array([d.int(1, 2), d.int(1, 3), *(s + d.int(0, 5) for s in spans)], d.type_for(op))
    # ONNX's own tests count the overhang of a dilated window, and ONNX Runtime does not.
    if op == "AveragePool" and not (attributes["dilations"] and attributes["ceil_mode"]):
        attributes["count_include_pad"] = d.flag()
    if op == "LpPool":
        attributes["p"] = d.maybe(d.int(1, 3))
    if op == "MaxPool" and d.opset >= 8 and d.chance():
        return Node(op, [x], attributes | {"storage_order": d.flag()}, 2, judge)
    return Node(op, [x], attributes, judge=judge)


@family(7, 22, count=4)
def global_pool(d):
    op = d.pick("GlobalAveragePool", "GlobalMaxPool", "GlobalLpPool")
    x = d.array(d.shape(3, 5, empty=0), d.type_for(op))
    return Node(op, [x], {"p": d.maybe(d.int(1, 3))} if op == "GlobalLpPool" else {})


@family(9, 22, count=3)
def unpool(d):
    rank = d.int(1, 3)
    sizes, strides, lengths = d.ints(2, 3, rank), d.ints(2, 3, rank), d.ints(1, 3, rank)
    x = d.array([d.int(1, 2), d.int(1, 2), *lengths], d.type_for("MaxUnpool"))
    shape = [*x.shape[:2], *((np.array(lengths) - 1) * strides + sizes)]
    given = d.maybe(Known([*shape[:2], *(size + d.int(0, 1) for size in shape[2:])]))
    places = d.rng.permutation(np.prod(shape))[: x.size].reshape(x.shape)
    return Node("MaxUnpool", [x, places, given], {"kernel_shape": sizes, "strides": strides})


@family(18, count=4)
def columns_to_image(d):
    rank = d.int(2, 3)
    attributes, sizes, spans = draw_window(d, rank)
    pads, lengths = d.ints(0, 2, 2 * rank), [span + d.int(0, 4) for span in spans]
    counts = (np.array(lengths) + pads[:rank] + pads[rank:] - spans) // (attributes["strides"] or 1) + 1
    x = d.array([d.int(1, 2), d.int(1, 2) * np.prod(sizes), np.prod(counts)], d.pick(*FLOATS))
    # ONNX Runtime misplaces the blocks of volumes.
    judge = run_reference if rank == 3 else None
    return Node("Col2Im", [x, Known(lengths), Known(sizes)], attributes | {"pads": pads}, judge=judge)


@family(27, 29, count=3)
def causal_conv(d):
    batch, channels, size, dtype = d.int(1, 2), d.int(1, 5), d.int(1, 4), d.type_for("CausalConvWithState")
    dilation = d.maybe(d.int(1, 3), since=29)
    shapes = [batch, channels, d.int(1, 7)], [channels, 1, size], [channels]
    x, weight, bias = (d.array(shape, dtype) for shape in shapes)
    past = d.maybe(d.array([batch, channels, (size - 1) * (dilation or 1)], dtype))
    attributes = {"activation": d.maybe("silu"), "dilation": dilation}
    return Node("CausalConvWithState", [x, weight, d.maybe(bias), past], attributes, 2)


SCALES = (0.25, 1 / 3, 0.5, 0.6, 0.75, 1, 1.25, 1.5, 1.7, 2, 2, 3, 4)


@family(7, 9, 10)
def old_resize(d):
    op = "Resize" if d.opset == 10 else "Upsample"
    x = d.array([d.int(1, 2), d.int(1, 2), *d.ints(4, 9, 2)], d.type_for(op, FLOATS))
    scales = [1.0, 1.0, *(float(d.pick(*(s for s in SCALES if s >= 1 or op == "Resize"))) for _ in "hw")]
    attributes = {"mode": d.pick(None, "nearest", "linear")}
    if d.opset == 7:
        return Node(op, [x], attributes | {"scales": scales})
    return Node(op, [x, Known(scales, np.float32)], attributes)


@family(11, 13, 19, count=16)
def resize(d):
    mode = d.pick("nearest", "nearest", "linear", "linear", "cubic")
    coordinates = d.pick(
        *("half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric", "tf_crop_and_resize"),
        {11: "tf_half_pixel_for_nn", 19: "half_pixel_symmetric"}.get(d.opset),
    )
    rank = 2 if mode == "cubic" else d.int(2, 3)
    x = d.array([d.int(1, 2), d.int(1, 2), *d.ints(4, 11, rank)], d.type_for("Resize", FLOATS))
    attributes = {"mode": mode, "coordinate_transformation_mode": coordinates}
    if mode == "nearest":
        attributes["nearest_mode"] = d.pick(None, "round_prefer_ceil", "floor", "ceil")
    else:
        attributes["antialias"] = d.flag(since=18)
    if mode == "cubic":
        attributes |= {"cubic_coeff_a": d.maybe(-0.5), "exclude_outside": d.flag()}
    axes = attributes["axes"] = d.maybe([int(axis) + 2 for axis in d.rng.permutation(rank)], since=18)
    kept = 0 if axes else 2
    nothing = Known([], np.float32) if d.opset < 13 else None
    region, judge = nothing, None
    if coordinates == "tf_crop_and_resize":
        starts, ends = d.rng.uniform(-0.2, 0.4, rank), d.rng.uniform(0.6, 1.2, rank)
        region = Known([*[0] * kept, *starts, *[1] * kept, *ends], np.float32)
        attributes["extrapolation_value"] = d.maybe(7.0)
        # ONNX Runtime crops neither volumes nor axes that keep their size as it should.
        judge = run_reference
    if d.chance():
        scales = [1] * kept + [d.pick(*SCALES) for _ in range(rank)]
        return Node("Resize", [x, region, Known(scales, np.float32)], attributes, judge=judge)
    if axes:
        attributes["keep_aspect_ratio_policy"] = d.pick(None, "not_larger", "not_smaller")
    sizes = [*x.shape[:kept], *d.ints(2 if axes else 1, 16, rank)]
    return Node("Resize", [x, region, nothing, Known(sizes)], attributes, judge=judge)


@family(7, 11, 19, count=8)
def pad(d):
    mode = d.pick(None, "constant", "edge", "reflect", "wrap" if d.opset >= 19 else None)
    x = d.array(d.shape(1, 4, empty=0.1 if mode is None else 0), d.type_for("Pad"))
    axes = d.maybe(d.axes(x.ndim), since=18)
    lengths = [x.shape[axis] for axis in axes or range(x.ndim)]
    cuts = [d.int(0, (length - 1) // 2) if length and d.chance(0.3) else 0 for length in lengths * 2]
    left = [length - cuts[i] - cuts[i + len(lengths)] for i, length in enumerate(lengths)] * 2
    pads = [
        -cut or d.int(0, min(n - 1, 3) if mode == "reflect" else 3) for cut, n in zip(cuts, left, strict=True)
    ]
    if d.opset < 11:
        return Node("Pad", [x], {"mode": mode, "pads": pads, "value": d.maybe(1.5)})
    return Node("Pad", [x, Known(pads), d.maybe(d.array([], x.dtype)), axes and Known(axes)], {"mode": mode})


@family(16, 22)
def grid_sample(d):
    mode = d.pick("linear", "nearest", "cubic")
    rank = 2 if mode == "cubic" or d.opset < 20 else d.int(2, 3)
    x = d.array([d.int(1, 2), d.int(1, 3), *d.ints(1, 6, rank)], d.type_for("GridSample", FLOATS))
    grid = d.array([len(x), *d.ints(1, 4, rank), rank]) * np.float32(d.pick(0.6, 3))
    attributes = {
        "mode": f"bi{mode}" if d.opset < 20 and mode != "nearest" else mode,
        "padding_mode": d.pick(None, "border", "reflection"),
        "align_corners": d.flag(),
    }
    return Node("GridSample", [x, grid.astype("float32" if x.itemsize == 2 else x.dtype)], attributes)


@family(20, count=4)
def affine_grid(d):
    rank, batch = d.int(2, 3), d.int(1, 2)
    theta = d.array([batch, rank, rank + 1], d.type_for("AffineGrid"))
    operands = [theta, Known([batch, 2, *d.ints(1, 5, rank)])]
    return Node("AffineGrid", operands, {"align_corners": d.flag()}, judge=run_reference)


@family(10, 16, count=5)
def align_regions(d):
    x, count = (
        d.array([d.int(1, 2), d.int(1, 3), *d.ints(1, 9, 2)], d.pick("float32", "float64")),
        d.int(0, 4),
    )
    corners = d.rng.uniform(-3, 8, (count, 2))
    boxes = np.hstack([corners, corners + d.rng.uniform(0, 8, (count, 2))]).astype(x.dtype)
    attributes = {
        "mode": d.maybe("max"),
        "output_height": d.maybe(d.int(1, 3)),
        "output_width": d.maybe(d.int(1, 3)),
        "sampling_ratio": d.maybe(d.int(0, 3)),
        "spatial_scale": d.maybe(0.5),
        "coordinate_transformation_mode": d.maybe("output_half_pixel", since=16),
    }
    return Node("RoiAlign", [x, boxes, d.rng.integers(0, len(x), count)], attributes)


@family(19, count=4)
def deformable_conv(d):
    attributes, sizes, spans = draw_window(d, 2)
    batch, groups, offset_groups, dtype = d.int(1, 2), d.int(1, 2), d.int(1, 2), d.type_for("DeformConv")
    pads, lengths, outputs = d.ints(0, 2, 4), [span + d.int(0, 4) for span in spans], groups * d.int(1, 2)
    counts = (np.array(lengths) + pads[:2] + pads[2:] - spans) // (attributes["strides"] or 1) + 1
    taps = offset_groups * np.prod(sizes)
    shapes = [batch, 4, *lengths], [outputs, 4 // groups, *sizes], [batch, 2 * taps, *counts]
    optional = [d.maybe(d.array(shape, dtype)) for shape in ([outputs], [batch, taps, *counts])]
    attributes |= {"pads": pads, "group": groups, "offset_group": offset_groups}
    return Node("DeformConv", [d.array(shape, dtype) for shape in shapes] + optional, attributes)


@pytest.mark.parametrize(("make", "opset", "count"), family.cases)
def test_random_nodes(make, opset, count):
    check_random_nodes(make, opset, count)
