# The methods of a convolution or a matrix product. Its operands are the filter, as (group, output channel,
# tap..., input channel), and then the tensors that its input is computed from.

import torch

from .layers import Choice, Method, Staged, Tensors, Tile, Tiled


class Direct(Method):
    """An implicit matrix product, whose kernel computes the input as it goes or finds it staged."""

    def __init__(
        self, kernel: Tiled, tiles: list[Tile], staged: Staged | None = None, unplanned: int = 0
    ) -> None:
        self.kernel, self.tiles, self.staged, self.unplanned = kernel, tiles, staged, unplanned
        self.name = "staged" if staged else "direct"

    def run(
        self, choice: Choice, out: torch.Tensor, operands: Tensors, extras: Tensors
    ) -> list[torch.Tensor]:
        weights, *reads = operands
        if self.staged:
            reads = [self.staged(out.device, *reads)]
        return self.kernel(choice.layer, choice.tile, out, weights, *reads, *extras)


class InPlace:
    """An input that a library can read where it is."""

    def __init__(self, shape: list[int], strides: list[int], offset: int) -> None:
        self.shape, self.strides, self.offset = shape, strides, offset

    def __call__(self, device: torch.device, tensor: torch.Tensor) -> torch.Tensor:
        return tensor.as_strided(self.shape, self.strides, tensor.storage_offset() + self.offset)


class Library(Method):
    """PyTorch takes the sums, and a kernel finishes them."""

    name = "library"

    def __init__(
        self, source: Staged | InPlace, sums: "Cublas | Cudnn", finish: Tiled, tile: Tile, unplanned: int
    ) -> None:
        self.source, self.sums, self.finish, self.tiles, self.unplanned = (
            source,
            sums,
            finish,
            [tile],
            unplanned,
        )

    def run(
        self, choice: Choice, out: torch.Tensor, operands: Tensors, extras: Tensors
    ) -> list[torch.Tensor]:
        weights, *reads = operands
        sums = self.sums(self.source(out.device, *reads), weights.view(choice.layer.operands[0][0]))
        return self.finish(choice.layer, choice.tile, out, sums.contiguous(), *extras)


class Cublas:
    """From (row, group, channel) to (group, row, channel)."""

    def __call__(self, x: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
        return torch.bmm(x.transpose(0, 1), weights.flatten(2).transpose(1, 2))


class Cudnn:
    """From (batch, position..., group, channel) to the same."""

    def __init__(
        self,
        size: list[int],
        window: list[int],
        stride: list[int],
        padding: list[int],
        dilation: list[int],
        extra: list[int] | None,
    ) -> None:
        """A transposed convolution has `extra` outputs along each axis."""
        self.size, self.window, self.stride = size, window, stride
        self.padding, self.dilation, self.extra = padding, dilation, extra

    def __call__(self, x: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
        groups, rank, is_transposed = len(weights), len(self.window), self.extra is not None
        weights = weights.view(*weights.shape[:2], *self.window, -1)
        if is_transposed:
            weights = weights.transpose(1, -1).flip(list(range(2, 2 + rank))).contiguous()
        x = x.reshape(-1, *self.size, groups * x.shape[-1])
        settings = self.stride, self.padding, self.dilation, is_transposed, self.extra or [0] * rank, groups
        return torch.convolution(
            x.movedim(-1, 1), weights.flatten(0, 1).movedim(-1, 1), None, *settings
        ).movedim(1, -1)
