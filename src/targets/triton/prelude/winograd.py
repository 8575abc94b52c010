# Winograd's F(4, 3) along one axis of a bf16 layer, in f16 with f32 sums, at the points 0, ±NEAR, ±FAR and
# infinity. Its error grows with the largest of a tile's six inputs, so tiles that are uneven, or beyond
# the range of f16, are summed directly by a second kernel.

import torch
import triton.language as tl

from .elements import inline
from .layers import Choice, Method, Staged, Tensors, Tile, Tiled
from .tensors import empty

NEAR, FAR = tl.constexpr(0.6), tl.constexpr(1.6)
# A transformed input is up to 5.7 times its tile's peak, and must keep its digits in f16.
LEAST_PEAK, GREATEST_PEAK = tl.constexpr(2.0**-9), tl.constexpr(2.0**13)


@inline
def transform_inputs(
    x0: tl.tensor, x1: tl.tensor, x2: tl.tensor, x3: tl.tensor, x4: tl.tensor, x5: tl.tensor
) -> tl.tuple:
    near_even, near_odd = x4 - x2 * FAR**2, (x3 - x1 * FAR**2) * NEAR
    far_even, far_odd = x4 - x2 * NEAR**2, (x3 - x1 * NEAR**2) * FAR
    first = x4 - x2 * (NEAR**2 + FAR**2) + x0 * (NEAR * FAR) ** 2
    last = x5 - x3 * (NEAR**2 + FAR**2) + x1 * (NEAR * FAR) ** 2
    return first, near_even + near_odd, near_even - near_odd, far_even + far_odd, far_even - far_odd, last


@inline
def shares_of(point: tl.tensor) -> tl.tuple:
    """How much of a point's sums goes to each of the four outputs."""
    place = tl.where(point <= 2, NEAR, FAR) * tl.where(point % 2 == 1, 1.0, -1.0)
    place = tl.where((point == 0) | (point == 5), 0.0, place)
    return (
        tl.where(point == 5, 0.0, 1.0),
        place,
        place * place,
        tl.where(point == 5, 1.0, place * place * place),
    )


@inline
def raise_peak(peak: tl.tensor, x: tl.tensor) -> tl.tensor:
    return tl.maximum(peak, tl.max(tl.where(x == x, tl.abs(x), float("inf")), 1, keep_dims=True))


@inline
def is_unfit(peaks: tl.tuple, outputs: tl.tensor, ratio: tl.tensor) -> tl.tensor:
    """`peaks` are over the channels of each input. Only the first `outputs` windows count."""
    peak = tl.maximum(tl.maximum(peaks[0], peaks[1]), peaks[2])
    dimmest = peak
    for start in tl.static_range(1, 4):
        window = tl.maximum(tl.maximum(peaks[start], peaks[start + 1]), peaks[start + 2])
        peak = tl.maximum(peak, window)
        dimmest = tl.where(start < outputs, tl.minimum(dimmest, window), dimmest)
    return (peak > GREATEST_PEAK) | (peak > dimmest * ratio) | ((peak > 0) & (dimmest < LEAST_PEAK))


class Winograd(Method):
    name = "winograd"
    stand_in = empty([1], torch.float16, "meta"), empty([1], torch.float32, "meta"), 2.0

    def __init__(
        self, axis: int, transform: Staged, kernel: Tiled, tiles: list[Tile], repair: Tiled, repair_tile: Tile
    ) -> None:
        self.axis, self.transform, self.kernel, self.tiles = axis, transform, kernel, tiles
        self.repair, self.repair_tile = repair, repair_tile

    def adapt(self, weights: torch.Tensor | None) -> tuple[torch.Tensor, torch.Tensor, float] | None:
        """The transformed filter, a scale for each output channel, and how uneven a tile may be."""
        rows = weights[0].flatten(1)
        peaks = rows.abs().amax(1).float()
        is_used = peaks > 0
        # Sums of whole numbers must be exact.
        is_odd = ~(peaks < 2.0**40) | is_used & ((peaks < 2.0**-40) | (rows == rows.round()).all(1))
        # Rounding errors add up as the weights' squares do, and are allowed for by their magnitudes.
        norms = [torch.linalg.vector_norm(rows, order, 1, dtype=torch.float32) for order in (1, 2)]
        ratio = torch.where(is_used, norms[0] / norms[1] / 4, 16).min().clamp(max=16).item()
        if is_odd.any() or ratio < 2:
            return None
        scales = torch.where(is_used, peaks, 1).log2().floor().exp2() / 1024
        taps = weights[0].unbind(1 + self.axis)
        transformed = empty([6, *taps[0].shape], torch.float16, weights.device)
        places = [0, NEAR.value, -NEAR.value, FAR.value, -FAR.value]
        for point, place in enumerate([*places, None]):
            shares = [0, 0, 1] if place is None else [1, place, place * place]
            divisor = scales.clone()
            for other in places:
                divisor *= 1 if place in (None, other) else place - other
            mixed = sum(tap.flatten(1).float() * share for tap, share in zip(taps, shares, strict=True))
            transformed[point].flatten(1).copy_(mixed / divisor[:, None])
        return transformed, scales, ratio

    def run(
        self, choice: Choice, out: torch.Tensor, operands: Tensors, extras: Tensors
    ) -> list[torch.Tensor]:
        (transformed, scales, ratio), (weights, *reads) = choice.kept, operands
        unfit = empty(self.transform.shape[1:-1], torch.int8, out.device)
        left = empty([self.kernel.matrices * self.kernel.rows], torch.int8, out.device)
        points = self.transform(out.device, unfit, ratio, *reads)
        totals = self.kernel(
            choice.layer, choice.tile, out, left, unfit, points, transformed, scales, *extras
        )
        del points
        rest = self.repair(choice.layer, self.repair_tile, out, left, weights, *reads, *extras)
        return [a + b for a, b in zip(totals, rest, strict=True)]
