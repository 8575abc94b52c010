"""Rows of a table, singly or pooled in bags."""

from __future__ import annotations

from typing import Any

from ...builder import Value
from .arrays import cast, compare, flatten, promote, select, slice_axis, spread, take, widen
from .bounds import require_within
from .coordinates import checked, stack
from .distances import norm_of_rows
from .indexing import read_at
from .scans import scan
from .scattering import write_at
from .table import Site, aten, lowers


def _require_rows(site: Site, table: Value, indices: Value, kind: str) -> None:
    message = f"an index is out of range for an embedding of {table.shape[0]} rows"
    require_within(site, indices, 0, table.shape[0] - 1, message, kind)


@lowers(aten.embedding.default)
def embedding(site: Site, table: Value, indices: Value, *_: Any, **gradient_options: Any) -> Value:
    _require_rows(site, table, indices, "index")
    return read_at(site, table, 0, indices)


@lowers(aten.embedding_renorm.default)
def renormalize(site: Site, table: Value, indices: Value, max_norm: float, norm_type: float) -> Value:
    """Shortens the rows that are looked up, if they are too long."""
    places = flatten(checked(site, indices, table.shape[0], from_end=True))
    if 0 in places.shape or 0 in table.shape:
        return table
    rows = widen(take(table, 0, places))
    norms = norm_of_rows(rows, norm_type)
    scales = select(compare(norms, "GT", max_norm), max_norm / (norms + 1e-7), 1)
    return write_at(
        table, stack([places]), cast(rows * spread(scales, rows.shape, [0]), table.dtype), [0], None
    )


@lowers(aten._embedding_bag.default, aten._embedding_bag_forward_only.default)
def embedding_bag(
    site: Site,
    table: Value,
    indices: Value,
    offsets: Value,
    scale_grad_by_freq: bool = False,
    mode: int = 0,
    sparse: bool = False,
    per_sample_weights: Value | None = None,
    include_last_offset: bool = False,
    padding_idx: int = -1,
) -> tuple[Value, None, None, None]:
    (count,), result = indices.shape, promote(site, 0)
    if 0 in site.shape or count == 0:
        return result, None, None, None
    _require_rows(site, table, indices, "value")
    require_within(site, offsets, 0, count, f"an offset is beyond the {count} indices", "value")
    site.require(compare(slice_axis(offsets, 0, 0, 1), "EQ", 0), "offsets[0] has to be 0")

    rows = widen(take(table, 0, indices))
    if per_sample_weights is not None:
        rows *= spread(widen(per_sample_weights), rows.shape, [0])
    starts = write_at(
        site.builder.constant(0, "i32", [count]),
        stack([offsets]),
        site.builder.constant(1, "i32", offsets.shape),
        [0],
        "add",
    )
    bags = scan(starts, 0, "add") - 1
    # There is no bag -1, so those rows are dropped.
    bags = select(compare(indices, "EQ", padding_idx), -1, bags)
    pooled = write_at(result, stack([bags]), rows, [0], ("sum", "mean", "amax")[mode], include_self=mode == 0)
    return pooled, None, None, None
