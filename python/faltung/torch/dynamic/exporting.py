"""Recording and lowering are static, so a program is lowered at several sizes, and the compiler joins those.

It requires the joined model to give each of them back.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from typing import Any

import torch
from torch import Tensor
from torch.export import ExportedProgram
from torch.utils._pytree import tree_map_only

from ... import native
from ...builder import Builder
from ...compiler import Source
from ...errors import Error, UnsupportedError
from ..call import Call
from ..exporting import CallType, Frozen, as_function, freeze, source_from
from .formulas import evaluate, in_builder
from .ranges import AXIS_NAME, Ranges
from .sampling import Point, choose_points


def dynamic_source_of(program: ExportedProgram, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Source:
    module, args, kwargs = as_function(program, args, kwargs)
    # One example may serve two inputs.
    args, kwargs = tree_map_only(Tensor, Tensor.detach, (args, kwargs))
    call = Call.of(module, args, kwargs)
    kind = CallType.of(call).row_major()
    example = freeze(module, kind, checks=False)
    try:
        return replace(source_from(example, kind), content=_generalize(program, call, kind, example))
    except UnsupportedError as error:
        raise UnsupportedError(
            f"{error}\nnote: in dynamic_shapes, narrow that axis or leave it out; for one size, use "
            "faltung.export(program.module(), *examples)"
        ) from None


def _generalize(program: ExportedProgram, call: Call, kind: CallType, example: Frozen) -> bytes:
    ranges = Ranges(program, call)
    # `ranges` has the guards.
    module: Any = program.module(check_guards=False)
    module.validate_inputs = False

    @cache
    def lower_at(point: Point) -> bytes | None:
        """None if the program's own ops refuse those sizes."""
        resized = kind
        for axis, size in zip(ranges.axes, point, strict=True):
            resized = resized.resized(axis.position, axis.dimension, size)
        changes = " and ".join(
            f"{axis.name} goes from {axis.example} to {size}"
            for axis, size in zip(ranges.axes, point, strict=True)
            if size != axis.example
        )
        try:
            other = freeze(module, resized, checks=False, is_trial=True)
        except UnsupportedError as error:
            raise UnsupportedError(f"{error}\nnote: this is when {changes}") from None
        except Error:
            raise
        except Exception:
            return None
        if (slot := _differing_weight(example, other)) is not None:
            raise UnsupportedError(
                f"{example.builder.first_reader_of(slot)}: a table that is read there changes when "
                f"{changes}, so the shape cannot stay dynamic"
            )
        return other.builder.whole.source(other.result_names).content

    def join(ranges: Ranges) -> bytes:
        points = {tuple(ranges.example.values()): None}
        for wish in choose_points(ranges, [x.shape for x in kind.inputs]):
            points.update(dict.fromkeys(islice(filter(lower_at, wish.points), wish.most)))
        for axis, sizes in zip(ranges.axes, zip(*points, strict=True), strict=True):
            if len(set(sizes)) == 1:
                raise UnsupportedError(f"no other size than {axis.example} was found for {axis.name}")
        return native.compiler.generalize_shapes([*filter(None, map(lower_at, points))], _build_sizes(ranges))

    # PyTorch traces for sizes from 2 on, and gives that range to `Dim.AUTO`, but lets 1 pass. So does the
    # result, on each axis where it can.
    lenient = [k for k, axis in enumerate(ranges.axes) if axis.lowest == 2]
    with suppress(UnsupportedError):
        if lenient:
            return join(ranges.from_one(lenient))
    text = join(ranges)
    for k in lenient:
        with suppress(UnsupportedError):
            text, ranges = join(ranges.from_one([k])), ranges.from_one([k])
    return text


def _differing_weight(example: Frozen, other: Frozen) -> int | None:
    """The slot of a tensor that Python has made from the sizes. The text does not show its values."""
    for (slot, _), (other_slot, _) in zip(
        example.builder.whole.weights, other.builder.whole.weights, strict=False
    ):
        one, two = example.tensors[slot], other.tensors[other_slot]
        is_alike = one.shape == two.shape and one.dtype == two.dtype
        if one is not two and not (is_alike and torch.allclose(one, two, rtol=0, atol=0, equal_nan=True)):
            return slot
    return None


def _build_sizes(ranges: Ranges) -> bytes:
    """The function that `faltung_generalize_shapes` takes."""
    builder = Builder()
    limits = [f"axis{k} >= {axis.lowest}" for k, axis in enumerate(ranges.axes)]
    limits += [f"axis{k} <= {axis.highest}" for k, axis in enumerate(ranges.axes) if axis.highest < math.inf]
    with builder.at(None):
        names = {name: builder.input("i64", []) for name in ranges.example}
        build = partial(evaluate, names=names, apply=partial(in_builder, builder))
        for condition in dict.fromkeys([*limits, *ranges.conditions]):
            involved = dict.fromkeys(AXIS_NAME.findall(condition))
            given = " and ".join(f"axis{k} is {{{k}}}" for k in involved)
            builder.check(build(condition), ranges.spell(f"the model needs {condition}, but {given}"))
        return builder.finish(*map(build, [*ranges.sizes, *ranges.products])).encode()
