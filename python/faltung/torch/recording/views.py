"""Reads and writes through views, as operators that have no side effects."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, fx

from ...builder import Location
from ...errors import UnsupportedError
from ..layouts import inverse, is_dense, order_of
from .operators import aten
from .placeholders import Geometry
from .tape import Entry

# Views that keep all elements, in their order.
_RESHAPES = {aten.view, aten._unsafe_view, aten._reshape_alias, aten.squeeze, aten.unsqueeze}
_INVERSES = {
    aten.view_as_real.default: aten.view_as_complex.default,
    aten.view_as_complex.default: aten.view_as_real.default,
    aten._conj.default: aten._conj.default,
    aten._neg_view.default: aten._neg_view.default,
}


class Emitter:
    """Adds nodes to a graph, at one place of the user's code."""

    def __init__(self, graph: fx.Graph, location: Location) -> None:
        self._graph, self._location = graph, location

    def node(self, op: Any, args: Sequence[Any], kwargs: dict[str, Any], example: Any) -> fx.Node:
        # Arguments that are given at once are searched for symbols, which takes longer than all the rest.
        node = self._graph.create_node("call_function", op)
        node.args = tuple(args)
        if kwargs:
            node.kwargs = kwargs
        node.meta.update(val=example, location=self._location)
        return node

    def call(self, op: Any, shape: Sequence[int], *args: Any, dtype: torch.dtype | None = None) -> fx.Node:
        """The result has the type of the first argument, unless `dtype` is given."""
        return self.node(
            op, args, {}, torch.empty(shape, dtype=dtype or _example(args[0]).dtype, device="meta")
        )

    def reshape(self, x: fx.Node, shape: Sequence[int]) -> fx.Node:
        return x if _example(x).shape == tuple(shape) else self.call(aten.view.default, shape, x, list(shape))

    def permute(self, x: fx.Node, order: Sequence[int]) -> fx.Node:
        if list(order) == sorted(order):
            return x
        return self.call(aten.permute.default, [_example(x).shape[axis] for axis in order], x, list(order))


def _example(node: fx.Node) -> Tensor:
    example: Tensor = node.meta["val"]
    return example


def write_into_parent(
    emit: Emitter, op: Any, parent: Entry, whole: fx.Node, view: Entry, value: fx.Node
) -> fx.Node | None:
    """The parent's value once `view`, which `op` made of it, holds `value`. None for an intricate `op`."""
    dtype, shape, *_ = parent.geometry
    if op in _INVERSES:
        return emit.call(_INVERSES[op], shape, value, dtype=dtype)
    if op is aten.view.dtype:
        return emit.call(op, shape, value, dtype, dtype=dtype)
    if op.overloadpacket in _RESHAPES:
        return emit.reshape(value, shape)
    if (box := _box_of(view, parent)) is None:
        return None
    # The view's axes, put into the parent's order.
    kept = [size for size in view.geometry.shape if size > 1]
    value = emit.permute(emit.reshape(value, kept), sorted(range(len(kept)), key=box.axes.__getitem__))
    return _scatter(emit, whole, emit.reshape(value, [len(places) for places in box.ranges]), box.ranges)


class _Box(NamedTuple):
    # The positions along each of the parent's axes.
    ranges: list[range]
    # The parent's axis for each of the view's that has several elements.
    axes: list[int]


def _box_of(view: Entry, parent: Entry) -> _Box | None:
    """Slices, selections and permutations all give a box."""
    dtype, sizes, strides, _ = parent.geometry
    by_stride = sorted((axis for axis, size in enumerate(sizes) if size > 1), key=lambda axis: -strides[axis])
    reach = 0
    for axis in reversed(by_stride):
        if strides[axis] <= reach:
            return None  # Two positions may be one element.
        reach += (sizes[axis] - 1) * strides[axis]

    ranges, rest = [range(1)] * len(sizes), (view.offset - parent.offset) // dtype.itemsize
    for axis in by_stride:
        start, rest = divmod(rest, strides[axis])
        ranges[axis] = range(start, start + 1)
    axes: list[int] = []
    for count, stride in zip(view.geometry.shape, view.geometry.strides, strict=True):
        if count > 1:
            axis = next((axis for axis in by_stride if strides[axis] <= stride), -1)
            if axis < 0 or axis in axes or stride % strides[axis]:
                return None
            start, step = ranges[axis].start, stride // strides[axis]
            ranges[axis] = range(start, start + (count - 1) * step + 1, step)
            axes.append(axis)
    is_inside = all(
        places.start >= 0 and places.stop <= size for places, size in zip(ranges, sizes, strict=True)
    )
    return _Box(ranges, axes) if is_inside and not rest else None


def _scatter(emit: Emitter, whole: fx.Node, part: fx.Node, ranges: list[range]) -> fx.Node:
    shape = _example(whole).shape
    for axis, places in enumerate(ranges):
        if len(places) != shape[axis]:
            bounds = axis, places.start, places.stop, places.step
            sliced = emit.call(
                aten.slice.Tensor, [*shape[:axis], len(places), *shape[axis + 1 :]], whole, *bounds
            )
            return emit.call(
                aten.slice_scatter.default, shape, whole, _scatter(emit, sliced, part, ranges), *bounds
            )
    return part


def read_from_root(emit: Emitter, root: Entry, whole: fx.Node, view: Entry) -> fx.Node:
    """For any view, from its strides alone."""
    if view.geometry == root.geometry and not view.offset:
        return whole
    return _gather(emit, _memory_of(emit, root, whole, view), view)


def write_into_root(emit: Emitter, root: Entry, whole: fx.Node, view: Entry, value: fx.Node) -> fx.Node:
    """For any view, from its strides alone."""
    memory = _put(emit, _memory_of(emit, root, whole, view), view, value)
    if (order := _dense_order(root.geometry)) is None:
        return _gather(emit, memory, root)
    return emit.permute(emit.reshape(memory, [root.geometry.shape[axis] for axis in order]), inverse(order))


def _dense_order(geometry: Geometry) -> Sequence[int] | None:
    example = geometry.on("meta")
    return (order_of(example) or range(example.ndim)) if is_dense(example) else None


def _memory_of(emit: Emitter, root: Entry, whole: fx.Node, view: Entry) -> fx.Node:
    """The root's elements as a vector, in the order of their addresses and with zeros in the gaps."""
    dtype, span = root.geometry.dtype, root.geometry.span
    if view.geometry.dtype != dtype:
        raise UnsupportedError("a view has both an element type and strides of its own")
    if (order := _dense_order(root.geometry)) is not None:
        return emit.reshape(emit.permute(whole, order), [span])
    return _put(emit, emit.call(aten.full.default, [span], [span], 0, dtype=dtype), root, whole)


def _gather(emit: Emitter, memory: fx.Node, view: Entry) -> fx.Node:
    return emit.call(aten.index.Tensor, view.geometry.shape, memory, [_places_of(emit, view)])


def _put(emit: Emitter, memory: fx.Node, view: Entry, value: fx.Node) -> fx.Node:
    return emit.call(aten.index_put.default, _example(memory).shape, memory, [_places_of(emit, view)], value)


def _places_of(emit: Emitter, view: Entry) -> fx.Node:
    dtype, shape, strides, _ = view.geometry
    places = emit.call(
        aten.full.default, shape, list(shape), view.offset // dtype.itemsize, dtype=torch.int64
    )
    for axis, (size, stride) in enumerate(zip(shape, strides, strict=True)):
        steps = emit.call(aten.arange.start_step, [size], 0, size, dtype=torch.int64)
        steps = emit.reshape(
            emit.call(aten.mul.Scalar, [size], steps, stride), [size] + [1] * len(shape[axis + 1 :])
        )
        places = emit.call(aten.add.Tensor, shape, places, steps)
    return places
