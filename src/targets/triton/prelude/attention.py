# The methods of an attention. Its operands are queries, keys and values, as (group, position, feature).

import torch
import triton.language as tl

from .elements import inline
from .layers import Choice, Method, Staged, Tensors, Tile, Tiled


@inline
def weigh_keys(scores: tl.tensor, top: tl.tensor) -> tl.tuple:
    """Their weights, the factor for all earlier weights, and the largest score so far."""
    new_top = tl.maximum(top, tl.max(scores, 1, keep_dims=True))
    base = tl.where(new_top == float("-inf"), 0.0, new_top)
    return tl.exp(scores - base), tl.exp(top - base), new_top


class OnePass(Method):
    """Never stores the scores. A tile has queries and keys, and a program goes through all keys."""

    name = "direct"

    def __init__(self, kernel: Tiled, tiles: list[Tile]) -> None:
        self.kernel, self.tiles = kernel, tiles

    def run(
        self, choice: Choice, out: torch.Tensor, operands: Tensors, extras: Tensors
    ) -> list[torch.Tensor]:
        return self.kernel(choice.layer, choice.tile, out, *operands, *extras)


class Sdpa(Method):
    """PyTorch's attention, for scores that are a scaled product plus a mask."""

    name = "library"

    def __init__(self, scale: float, mask: Staged | None, unplanned: int) -> None:
        self.scale, self.mask, self.unplanned, self.tiles = scale, mask, unplanned, [(0, 0, 0, 0)]

    def run(
        self, choice: Choice, out: torch.Tensor, operands: Tensors, extras: Tensors
    ) -> list[torch.Tensor]:
        shaped = [x.view(1, *shape) for x, (shape, _) in zip(operands, choice.layer.operands, strict=True)]
        mask = self.mask(out.device, *extras)[None] if self.mask else None
        result = torch.nn.functional.scaled_dot_product_attention(*shaped, mask, scale=self.scale)
        out.view(result.shape).copy_(result)
        return []
