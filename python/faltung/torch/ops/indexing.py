"""Reading at indices that tensors hold."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ...builder import Value
from ...errors import UnsupportedError
from ..layouts import is_dense, order_of
from .arrays import (
    at_least_vector,
    cast,
    compare,
    flatten,
    promote,
    reshape,
    spread,
    take,
    transpose,
)
from .bounds import require_within
from .coordinates import advanced, checked, stack, take_along
from .table import Site, aten, lowers


def read_at(site: Site, x: Value, axis: int, places: Value) -> Value:
    return (
        promote(site, 0, x.dtype)
        if 0 in x.shape or 0 in site.shape
        else reshape(take(x, axis, places), site.shape)
    )


@lowers(aten.index.Tensor, aten._unsafe_index.Tensor)
def index(site: Site, x: Value, indices: Sequence[Value | None]) -> Value:
    coordinates, axes, destination = advanced(site, x, indices, check=site.node.target is aten.index.Tensor)
    if 0 in x.shape or 0 in site.shape:
        return promote(site, 0, x.dtype)
    gathered = site.builder.gather(x, coordinates, axes)
    return site.builder.move_axes(gathered, 0, destination, coordinates.rank - 1)


@lowers(aten.index_select.default)
def index_select(site: Site, x: Value, dim: int, indices: Value) -> Value:
    x = at_least_vector(x)
    # PyTorch has another kernel, with another exception, for the second axis of a contiguous result.
    kind = "value" if dim % x.rank == 1 else "index"
    return read_at(site, x, dim % x.rank, checked(site, indices, x.shape[dim], kind))


@lowers(aten.take.default)
def take_flat(site: Site, x: Value, indices: Value) -> Value:
    return read_at(site, flatten(x), 0, checked(site, indices, math.prod(x.shape), from_end=True))


@lowers(aten.gather.default)
def gather(site: Site, x: Value, dim: int, indices: Value, sparse_grad: bool = False) -> Value:
    x = at_least_vector(x)
    places = at_least_vector(checked(site, indices, x.shape[dim], "value"))
    return reshape(take_along(x, dim % x.rank, places), site.shape)


@lowers(aten.one_hot.default)
def one_hot(site: Site, classes: Value, num_classes: int = -1) -> Value:
    count = site.shape[-1]
    require_within(site, classes, 0, count - 1, f"class values must be from 0 to {count - 1}", "value")
    wanted = spread(cast(classes, "i64"), site.shape, range(classes.rank))
    return compare(wanted, "EQ", site.builder.iota("i64", site.shape, classes.rank))


@lowers(aten.diagonal.default)
def diagonal(site: Site, x: Value, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Value:
    if 0 in site.shape:
        return site.builder.constant(0, x.dtype, site.shape)
    steps = site.builder.iota("i64", site.shape[-1:])
    coordinates = stack([steps + max(-offset, 0), steps + max(offset, 0)])
    gathered = site.builder.gather(x, coordinates, [dim1 % x.rank, dim2 % x.rank])
    return site.builder.move_axes(gathered, 0, x.rank - 2)


@lowers(aten.as_strided.default)
def as_strided(
    site: Site, x: Value, size: Sequence[int], strides: Sequence[int], offset: int | None = None
) -> Value:
    example = site.node.all_input_nodes[0].meta["val"]
    first = 0 if offset is None else offset - example.storage_offset()
    last = first + sum((count - 1) * stride for count, stride in zip(size, strides, strict=True))
    if not is_dense(example) or first < 0 or last >= example.numel():
        raise UnsupportedError("it may read memory that is not its operand's")
    places = site.builder.constant(first, "i64", size)
    for axis, stride in enumerate(strides):
        places += site.builder.iota("i64", size, axis) * stride
    return take(reshape(transpose(x, order_of(example) or range(x.rank)), [example.numel()]), 0, places)
