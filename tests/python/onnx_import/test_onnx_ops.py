"""Elementwise ops, reductions, indexing and the ops of shapes, as random nodes."""

import numpy as np
import pytest
from onnx import numpy_helper
from onnx_nodes import (
    ALL_TYPES,
    FLOATS,
    WIDE_NUMBERS,
    Families,
    Known,
    Node,
    by_numpy,
    check_random_nodes,
    data_type_of,
)

family = Families()

UNARY = (
    *("Abs", "Acos", "Acosh", "Asin", "Asinh", "Atan", "Atanh", "BitwiseNot", "Ceil", "Cos", "Cosh", "Erf"),
    *("Exp", "Expm1", "Floor", "Identity", "IsInf", "IsNaN", "Log", "Log1p", "Neg", "Not", "Reciprocal"),
    *("Round", "Sign", "Sin", "Sinh", "Sqrt", "Tan", "Tanh"),
)
BINARY = (
    *("Add", "And", "BitwiseAnd", "BitwiseOr", "BitwiseXor", "Equal", "Greater", "GreaterOrEqual", "Less"),
    *("LessOrEqual", "Mul", "Or", "Sub", "Xor"),
)
ACTIVATIONS = {
    **dict.fromkeys(["HardSwish", "Mish", "Relu", "Sigmoid", "Softplus", "Softsign", "Gelu"], ()),
    **dict.fromkeys(["Celu", "Elu", "LeakyRelu", "Swish", "ThresholdedRelu"], ("alpha",)),
    "HardSigmoid": ("alpha", "beta"),
    "Selu": ("alpha", "gamma"),
    "Shrink": ("bias", "lambd"),
}


@family(9, 22, 29, count=12)
def unary(d):
    op = d.op(*UNARY)
    attributes = {"detect_negative": d.flag(), "detect_positive": d.flag()} if op == "IsInf" else {}
    dtype = d.type_for(op, FLOATS if op == "Erf" else ALL_TYPES)
    return Node(op, [d.array(d.shape(), dtype, special=True)], attributes)


@family(7, 28, count=12)
def activation(d):
    op = d.op(*ACTIVATIONS)
    attributes = {name: d.pick(None, 0.25, 1.5) for name in ACTIVATIONS[op]}
    if op == "Gelu":
        attributes["approximate"] = d.maybe("tanh")
    dtype = d.type_for(op, FLOATS if op == "Shrink" else ALL_TYPES)
    return Node(op, [d.array(d.shape(), dtype, special=True)], attributes)


@family(7, 18, count=12)
def binary(d):
    op, shape = d.op(*BINARY), d.shape()
    dtype = d.type_for(op)
    return Node(op, [d.array(d.narrower(shape), dtype, special=True) for _ in range(2)])


@family(13, 28, count=12)
def division_or_power(d):
    op, shape = d.pick("Div", "Mod", "Pow", "BitShift"), d.shape()
    dtype = d.type_for(op)
    x, y = (d.array(d.narrower(shape), dtype, special=True) for _ in range(2))
    if op == "BitShift":
        return Node(op, [x, np.asarray(abs(y))], {"direction": d.pick("LEFT", "RIGHT")})
    if op == "Pow":
        y = d.pick(y, d.array(y.shape, "int32"), np.float32(d.pick(0, 1, 2, 3, 4, 0.5, -0.5, -1, -2)))
        return Node(op, [np.asarray(abs(z) if dtype.kind == "i" else z) for z in (x, y)])
    if dtype.kind in "iu":
        y = np.where(y == 0, 3, y).astype(dtype)
    if op == "Div":
        return Node(op, [x, y])
    return Node(op, [x, y], {"fmod": d.flag() if dtype.kind in "iu" or d.opset >= 28 else 1})


@family(8, 16, 29, count=8)
def several_operands(d):
    op, shape = d.op("Max", "Min", "Sum", "Mean", "Where", "Clip", "PRelu", "SwiGLU", "GeGLU"), d.shape()
    dtype = d.type_for(op, operand=op == "Where")
    x, others = d.array(shape, dtype), [d.array(d.narrower(shape), dtype) for _ in range(2)]
    if op == "Clip" and d.opset < 11:
        return Node(op, [x], {"min": d.maybe(-0.5), "max": d.maybe(0.25)})
    operands = {
        "Where": [d.array(d.narrower(shape), "bool"), *others],
        "Clip": [x, d.maybe(d.array([], dtype)), d.maybe(d.array([], dtype))],
        "PRelu": [x, others[0]],
        "SwiGLU": [x, d.array(shape, dtype)],
        "GeGLU": [x, d.array(shape, dtype)],
    }
    return Node(op, operands.get(op, [x, *others][: d.int(1, 3)]))


@family(21, count=12)
def cast(d):
    source, target = (np.dtype(d.pick(*ALL_TYPES)) for _ in range(2))
    x = d.array(d.shape(), source, special=target.kind not in "iu")
    if target.kind == "u" and source.kind not in "iub":
        x = np.asarray(abs(x))
    judge = by_numpy(lambda x, *_: x.astype(target))
    if d.chance():
        return Node("CastLike", [x, d.array([2], target)], judge=judge)
    return Node("Cast", [x], {"to": data_type_of(target)}, judge=judge)


def with_axes(d, op, x, axes, since, attributes=None):
    if d.opset < since:
        return Node(op, [x], {"axes": axes or None, **(attributes or {})})
    return Node(op, [x, None if axes is None else Known(axes)], attributes or {})


@family(7, 13, 20, count=10)
def reduction(d):
    op = "Reduce" + d.pick(
        "L1", "L2", "LogSum", "LogSumExp", "Max", "Mean", "Min", "Prod", "Sum", "SumSquare"
    )
    is_extreme = op in ("ReduceMax", "ReduceMin")
    dtype = d.type_for(op, FLOATS if "Log" in op else ALL_TYPES if is_extreme else WIDE_NUMBERS)
    x = d.array(d.shape(0, 2 if op == "ReduceProd" else 5, empty=0 if op == "ReduceMean" else 0.1), dtype)
    since = 13 if op == "ReduceSum" else 18
    attributes = {"keepdims": d.flag(), "noop_with_empty_axes": d.flag(since)}
    x = np.asarray(abs(x)) if op == "ReduceLogSum" else x
    return with_axes(d, op, x, d.pick(None, *[d.axes(x.ndim, least=0)] * 3), since, attributes)


@family(7, 11, 13, 29, count=8)
def along_an_axis(d):
    op = d.op(
        "ArgMax", "ArgMin", "TopK", "Softmax", "LogSoftmax", "Hardmax", "CumSum", "CumProd", "LogCumSumExp"
    )
    x = d.array(d.shape(1, 4, empty=0), d.type_for(op))
    axis = d.axis(x.ndim)
    if op in ("CumSum", "CumProd"):
        return Node(op, [x, Known(axis)], {"exclusive": d.flag(), "reverse": d.flag()})
    if op == "TopK":
        k = d.int(1, x.shape[axis])
        if d.opset < 10:
            return Node(op, [x], {"axis": axis, "k": k}, 2)
        return Node(op, [x, Known([k])], {"axis": axis, "largest": d.flag(since=11)}, 2)
    attributes = {"keepdims": d.flag(), "select_last_index": d.flag(since=12)} if "Arg" in op else {}
    return Node(op, [x], attributes | {"axis": d.maybe(axis) if x.ndim > 1 else axis})


@family(7, 13, 28, count=12)
def rearrangement(d):
    op = d.op(
        "Reshape",
        "Flatten",
        "Squeeze",
        "Unsqueeze",
        "Transpose",
        "Expand",
        "Tile",
        "DepthToSpace",
        "SpaceToDepth",
    )
    x = d.array(d.shape(), d.type_for(op))
    if op == "Reshape":
        shape, allows_zero = [*map(int, d.rng.permutation(x.shape)), *[1] * d.int(0, 1)], None
        if x.size == 0:
            shape, allows_zero = (shape, 1) if d.opset >= 14 else ([0] * x.ndim, None)
        elif shape:
            shape = [0 if x.shape[i : i + 1] == (n,) and d.chance() else n for i, n in enumerate(shape)]
            shape[d.int(0, len(shape) - 1)] = -1
        return Node(op, [x, Known(shape)], {"allowzero": allows_zero})
    if op == "Flatten":
        return Node(op, [x], {"axis": d.int(-x.ndim if d.opset >= 11 else 0, x.ndim)})
    if op == "Squeeze":
        return with_axes(d, op, x, d.maybe([a for a in d.axes(x.ndim) if x.shape[a] == 1]), 13)
    if op == "Unsqueeze":
        rank = x.ndim + d.int(1, 2)
        return with_axes(d, op, x, d.axes(rank, least=rank)[x.ndim :], 13)
    if op == "Transpose":
        return Node(op, [x], {"perm": d.maybe(d.rng.permutation(x.ndim).tolist() or None)})
    if op == "Expand":
        return Node(op, [d.array(d.narrower(x.shape), x.dtype), Known(d.narrower(x.shape))])
    if op == "Tile":
        return Node(op, [x, Known([d.pick(0, *[1, 1, 2, 3] * 3) for _ in x.shape])])
    size, (batch, channels, height, width) = d.int(1, 3), d.ints(1, 3, 4)
    if op == "DepthToSpace":
        shape, mode = [batch, channels * size**2, height, width], d.maybe("CRD", since=11)
    else:
        shape, mode = [batch, channels, height * size, width * size], d.maybe("CRD", since=28)
    return Node(op, [d.array(shape, x.dtype)], {"blocksize": size, "mode": mode})


@family(7, 13, count=10)
def slicing(d):
    x = d.array(d.shape(1), d.type_for("Slice"))
    axes, dtype = d.axes(x.ndim), d.pick(np.int64, np.int32)
    far = np.iinfo(dtype)
    starts, ends = ([d.pick(*d.ints(-6, 6, 5), far.min, far.max) for _ in axes] for _ in range(2))
    if d.opset < 10:
        return Node("Slice", [x], {"starts": starts, "ends": ends, "axes": d.maybe(axes)})
    steps = [d.pick(1, 2, 3, -1, -1, -2, 100, -100) for _ in axes]
    # Going backwards, ONNX Runtime takes the largest end for the smallest.
    ends = [min(end, far.max - 1) if step < 0 else end for end, step in zip(ends, steps, strict=True)]
    lists = [starts, ends, d.maybe(axes), d.maybe(steps)]
    return Node("Slice", [x, *(entries and Known(entries, dtype) for entries in lists)])


@family(7, 13, 18)
def cut_or_join(d):
    op, shape = d.op("Split", "Concat", "CenterCropPad"), d.shape(1, 4)
    dtype, axis, sizes = d.type_for(op), d.axis(len(shape)), d.ints(0, 4, d.int(1, 3))

    def part(size):
        return d.array([size if i == axis % len(shape) else n for i, n in enumerate(shape)], dtype)

    if op == "Concat":
        return Node(op, [part(size) for size in sizes], {"axis": axis})
    if op == "CenterCropPad":
        axes = d.maybe(d.axes(len(shape)))
        return Node(op, [part(5), Known(d.ints(1, 8, len(axes or shape)))], {"axes": axes})
    count = len(sizes)
    if d.chance() and d.opset >= 18:
        return Node(op, [part(d.int(7, 12))], {"axis": axis, "num_outputs": count}, count)
    if d.chance() and d.opset < 18:
        return Node(op, [part(count * 2)], {"axis": axis}, count)
    if d.opset < 13:
        return Node(op, [part(sum(sizes))], {"axis": axis, "split": sizes}, count)
    return Node(op, [part(sum(sizes)), Known(sizes)], {"axis": axis}, count)


@family(9, 13, count=10)
def gather(d):
    op = d.op("Gather", "GatherElements", "GatherND", "Compress", "ReverseSequence")
    x = d.array(d.shape(2 if op == "ReverseSequence" else 1, 4, empty=0), d.type_for(op))
    axis, index_type = d.axis(x.ndim), d.pick(np.int64, np.int32)
    if op == "Gather":
        return Node(op, [x, d.indices(d.shape(0, 2), x.shape[axis], index_type)], {"axis": axis})
    if op == "GatherElements":
        shape = [d.int(1, size) for size in x.shape]
        shape[axis] = d.int(0, 6)
        return Node(op, [x, d.indices(shape, x.shape[axis], index_type)], {"axis": axis})
    if op == "Compress":
        return Node(op, [x, Known(d.array([d.int(1, x.shape[axis])], "bool"), bool)], {"axis": d.maybe(axis)})
    if op == "ReverseSequence":
        time = d.int(0, 1)
        lengths = np.int64(d.ints(1, x.shape[time], x.shape[1 - time]))
        return Node(op, [x, lengths], {"time_axis": time, "batch_axis": 1 - time})
    batch = d.int(0, x.ndim - 1)
    shape = [*x.shape[:batch], *d.shape(0, 2)]
    indices = np.stack([d.indices(shape, size) for size in x.shape[batch : d.int(batch + 1, x.ndim)]], -1)
    return Node(op, [x, indices], {"batch_dims": batch})


@family(9, 18, 29, count=8)
def scatter(d):
    op = "Scatter" if d.opset < 11 else d.op("ScatterElements", "ScatterND")
    reduction = d.maybe(d.pick("add", "mul", "max", "min", "mean" if d.opset >= 29 else "add"), since=18)
    x = d.array(d.shape(1, 4, empty=0), d.type_for(op, WIDE_NUMBERS if reduction else ALL_TYPES))
    # Which of two updates of one element wins is open.
    repeats = reduction is not None and x.itemsize > 2
    if op == "ScatterND":
        addressed = x.shape[: d.int(1, x.ndim)]
        places = d.rng.choice(np.prod(addressed), d.int(0, min(np.prod(addressed), 6)), replace=repeats)
        indices = np.stack(np.unravel_index(places, addressed), -1) - d.pick(0, np.array(addressed))
        updates = d.array([len(places), *x.shape[len(addressed) :]], x.dtype)
        return Node(op, [x, indices, updates], {"reduction": reduction})
    axis, part = d.axis(x.ndim), tuple(slice(d.int(1, size)) for size in x.shape)
    indices = d.indices(x.shape, x.shape[axis]) if repeats else d.rng.random(x.shape).argsort(axis)
    operands = [x, indices[part].copy(), d.array(indices[part].shape, x.dtype)]
    return Node(op, operands, {"axis": axis, "reduction": reduction})


@family(24, count=3)
def cache_update(d):
    cache = d.array(d.shape(2, 4, empty=0), d.type_for("TensorScatter"))
    axis, mode = d.int(1, cache.ndim - 1), d.maybe("circular")
    shape = [d.int(1, size) if i == axis else size for i, size in enumerate(cache.shape)]
    starts = d.maybe(np.int64(d.ints(0, 30 if mode else cache.shape[axis] - shape[axis], len(cache))))
    return Node("TensorScatter", [cache, d.array(shape, cache.dtype), starts], {"axis": axis, "mode": mode})


@family(9, 21, count=10)
def source(d):
    op = d.op("Shape", "Size", "ConstantOfShape", "EyeLike", "OneHot", "Range", "Trilu", "NonZero", "Dropout")
    dtype = d.type_for(op)
    x = d.array(d.shape(), dtype)
    if op == "Shape":
        return Node(op, [x], {name: d.maybe(d.int(-6, 6), since=15) for name in ("start", "end")})
    if op == "ConstantOfShape":
        fill = numpy_helper.from_array(d.array([1], d.pick("float32", "float16", "int64", "bool")))
        return Node(op, [Known(x.shape)], {"value": d.maybe(fill)})
    if op == "EyeLike":
        return Node(op, [d.array(d.shape(2, 2), dtype)], {"k": d.maybe(d.int(-3, 3)), "dtype": d.maybe(7)})
    if op == "OneHot":
        indices = d.indices(d.shape(1, 3), 6)
        operands = [indices, Known(d.int(1, 5)), d.array([2], d.pick("float32", "int64"))]
        return Node(op, operands, {"axis": d.maybe(d.axis(indices.ndim + 1))})
    if op == "Range":
        step = d.pick(1, 2, -1, -3, *([0.1, -0.3] if dtype.kind == "f" else []))
        return Node(op, [Known(number, dtype) for number in (*d.ints(-9, 9, 2), step)])
    if op == "Trilu":
        k = d.maybe(np.asarray(d.int(-5, 5)))
        return Node(op, [d.array(d.shape(2, 4), dtype), k], {"upper": d.flag()})
    return Node(op, [Known(d.array(d.shape(1, 3), dtype), dtype) if op == "NonZero" else x])


@pytest.mark.parametrize(("make", "opset", "count"), family.cases)
def test_random_nodes(make, opset, count):
    check_random_nodes(make, opset, count)
