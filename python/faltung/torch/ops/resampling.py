"""Resizing. PyTorch has several kernels for each mode, and the rules choose the recipe that each one is."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ...builder import Value
from ...element_types import FLOATS
from ...errors import UnsupportedError
from .arrays import replaced, reshape
from .table import STAND_INS, Site, aten, lowers


class _Axis(NamedTuple):
    place: int
    length: int
    size: int
    # 0 where the model gave a size.
    scale: float


def _axes_of(site: Site, x: Value, scales: Sequence[Any]) -> list[_Axis]:
    """The `vec` overloads take one list of scales, and the others a number for each axis."""
    listed = list(scales[0] if scales and isinstance(scales[0], (list, tuple)) else scales)
    listed += [None] * (x.rank - 2 - len(listed))
    return [
        _Axis(place, x.shape[place], site.shape[place], max(scale or 0, 0))
        for place, scale in enumerate(listed, 2)
    ]


def _resize(x: Value, axes: Sequence[_Axis], filter: str, **modes: Any) -> Value:
    places, scales = [axis.place for axis in axes], [axis.scale for axis in axes]
    return x.builder.resize(x, [axis.size for axis in axes], filter, axes=places, scales=scales, **modes)


def _changing(site: Site, axes: Sequence[_Axis]) -> list[_Axis]:
    """Most kernels copy an axis that keeps its length, whatever its scale. A GPU's do only if all axes do."""
    changing = [axis for axis in axes if axis.size != axis.length]
    return list(axes) if changing and site.is_on_gpu else changing


def _has_channels_last_kernel(site: Site) -> bool:
    """PyTorch also takes that kernel for small images of any layout."""
    traced: Any = site.node.args[0]
    val = traced.meta["val"]
    example = torch.empty_strided(val.shape, val.stride(), device="meta")
    is_small = example.ndim == 4 and sum(site.shape[2:]) <= 128
    return is_small or (example.ndim > 3 and example.shape[1] > 3 and example.movedim(1, -1).is_contiguous())


def _nearest(site: Site, x: Value, output_size: Any, *scales: Any) -> Value:
    axes, is_channels_last = _axes_of(site, x, scales), _has_channels_last_kernel(site)
    if site.is_on_gpu:
        axes = _changing(site, axes) if x.rank == 4 else axes
    elif is_channels_last:
        # It computes no positions along an axis that doubles. Those in f32 are as good while they are exact.
        axes = [
            axis._replace(scale=0) if axis.size == 2 * axis.length else axis for axis in _changing(site, axes)
        ]
        for axis in [axis for axis in axes if axis.size == 2 * axis.length > 2**24]:
            pairs = x.builder.resize(
                reshape(x, replaced(x.shape, axis.place, axis.length, 1)), [2], axes=[axis.place + 1]
            )
            x = reshape(pairs, replaced(x.shape, axis.place, axis.size))
            axes.remove(axis)
    in_f32 = is_channels_last or site.is_on_gpu
    return _resize(x, axes, "nearest", coordinates="asymmetric", rounding="floor", f32_positions=in_f32)


def _nearest_exact(site: Site, x: Value, output_size: Any, *scales: Any) -> Value:
    axes = _axes_of(site, x, scales)
    if not _has_channels_last_kernel(site) and not site.is_on_gpu:
        return _resize(x, axes, "nearest")
    return _resize(
        x, axes, "nearest", coordinates="half_pixel_for_nearest", rounding="floor", f32_positions=True
    )


def _infer_nearest(op: Any, x: Tensor, *arguments: Any) -> Any:
    """PyTorch's own account of the result fails on an empty batch, such as a detector's with no boxes."""
    return op(x, *arguments) if len(x) else op(x.new_empty(1, *x.shape[1:]), *arguments)[:0]


def _interpolate(x: Value, axes: Sequence[_Axis], filter: str, **modes: Any) -> Value:
    if x.dtype not in FLOATS and (x.dtype, x.rank) != ("ui8", 4):
        raise UnsupportedError("PyTorch interpolates no integers other than 2D images of uint8")
    return _resize(x, axes, filter, **modes)


def _filtered(
    filter: str, antialias: bool, site: Site, x: Value, output_size: Any, align_corners: bool, *scales: Any
) -> Value:
    axes = _axes_of(site, x, scales)
    if filter != "cubic" or antialias or x.dtype not in FLOATS:
        axes = _changing(site, axes)
    aligned = "half_pixel_corner_step" if antialias else "align_corners"
    centred = "half_pixel_fused" if _has_channels_last_kernel(site) else "half_pixel"
    coordinates = aligned if align_corners else centred
    return _interpolate(x, axes, filter, coordinates=coordinates, antialias=antialias)


def _by_area(site: Site, x: Value, output_size: Any, *scales: Any) -> Value:
    axes = [axis for axis in _axes_of(site, x, scales) if axis.size != axis.length or axis.scale > 1]
    return x if x.shape == site.shape else _interpolate(x, axes, "area")


for _rank in (1, 2, 3):
    for _name, _rule in (("upsample_nearest", _nearest), ("_upsample_nearest_exact", _nearest_exact)):
        _op = getattr(aten, f"{_name}{_rank}d")
        lowers(_op.vec, _op.default)(_rule)
        STAND_INS.update({form: partial(_infer_nearest, form) for form in (_op.vec, _op.default)})
for _name, _filter_rule in (
    ("upsample_linear1d", partial(_filtered, "linear", False)),
    ("upsample_bilinear2d", partial(_filtered, "linear", False)),
    ("upsample_trilinear3d", partial(_filtered, "linear", False)),
    ("upsample_bicubic2d", partial(_filtered, "cubic", False)),
    ("_upsample_bilinear2d_aa", partial(_filtered, "linear", True)),
    ("_upsample_bicubic2d_aa", partial(_filtered, "cubic", True)),
    ("_upsample_lanczos2d_aa", partial(_filtered, "lanczos", True)),
    ("_upsample_inter_area2d", _by_area),
):
    # Older releases of PyTorch lack the last two.
    if _op := getattr(aten, _name, None):
        lowers(_op.vec, _op.default)(_filter_rule)
