"""Segments a volume with a MONAI U-Net, and saves a picture of its middle slice.

So as to need no download, it first trains the network briefly to find balls in noise.
Needs torch, monai and pillow.
"""

import argparse
import sys
from importlib import import_module

import faltung
import torch
from PIL import Image
from torch import Tensor, nn


def make_network() -> nn.Module:
    # MONAI 1.6 uses this decorator when it is imported, and PyTorch 2.16 no longer has it.
    vars(torch.jit).setdefault("interface", lambda cls: cls)
    network: nn.Module = import_module("monai.networks.nets").UNet(
        spatial_dims=3,
        in_channels=1,
        out_channels=2,
        channels=(8, 16, 32),
        strides=(2, 2),
        num_res_units=1,
        norm="batch",
    )
    return network


def draw_volume(size: int, balls: int) -> tuple[Tensor, Tensor]:
    """A batch of one noisy volume, and its labels."""
    places = torch.cartesian_prod(*[torch.arange(float(size))] * 3)
    centres, radii = size * torch.rand(balls, 3), 4 + 4 * torch.rand(balls)
    labels = (torch.cdist(places, centres) < radii).any(1).reshape(1, size, size, size)
    return labels[None] + 0.7 * torch.randn(1, 1, size, size, size), labels.long()


def train(network: nn.Module) -> None:
    optimizer = torch.optim.Adam(network.parameters(), 1e-2)
    for _ in range(100):
        volume, labels = draw_volume(24, balls=2)
        optimizer.zero_grad()
        torch.autograd.backward(nn.functional.cross_entropy(network(volume), labels))
        optimizer.step()
    network.eval()


def save_slice(volume: Tensor, found: Tensor, path: str) -> None:
    """The slice alone, and beside it with what was found in red."""
    grey = ((volume + 1.5) / 4).clamp(0, 1)[..., None].expand(-1, -1, 3)
    marked = torch.where(found[..., None], (grey + torch.tensor([1.0, 0, 0])) / 2, grey)
    picture = Image.fromarray((255 * torch.cat([grey, marked], 1)).byte().numpy())
    picture.resize((picture.width * 6, picture.height * 6), Image.Resampling.NEAREST).save(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", nargs="?", default="slice.png")
    path = parser.parse_args().picture

    torch.manual_seed(0)
    network = make_network()
    train(network)
    volume, labels = draw_volume(64, balls=30)

    fast = faltung.compile(network, volume)
    with torch.no_grad():
        scores, expected = fast(volume), network(volume)

    found = scores.argmax(1).bool()
    save_slice(volume[0, 0, 32], found[0, 32], path)
    error = (scores - expected).abs().max() / expected.abs().max()
    dice = 2 * (found * labels).sum() / (found.sum() + labels.sum())
    print(f"wrote {path}; Dice score {dice:.2f}; relative difference from PyTorch {error:.1e}")
    if not error <= 1e-3:
        sys.exit("the results differ")


if __name__ == "__main__":
    main()
