"""Decodes a video latent with Mochi's decoder, and writes each frame as soon as it is complete.

The latent is a .npy file of the shape [1, 12, frames, height, width], as `AutoencoderKLMochi.decode` takes
it. Memory does not depend on the number of frames. Needs torch, diffusers and pillow.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path

import faltung
import numpy as np
import torch
from diffusers import AutoencoderKLMochi
from PIL import Image


def decode(vae: AutoencoderKLMochi, latent: np.ndarray) -> Iterator[torch.Tensor]:
    """Gives each frame as [3, height, width], with values from -1 to 1."""
    batch, channels, length, height, width = latent.shape
    stream = faltung.stream(vae.decode, torch.empty(batch, channels, 4, height, width), axis=2)
    for start in range(length):
        chunk = torch.tensor(latent[:, :, start : start + 1], dtype=torch.float32)
        yield from stream.push(chunk).sample[0].unbind(1)
    yield from stream.flush().sample[0].unbind(1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("latent")
    parser.add_argument("folder", type=Path, help="for the frames, as PNG files")
    parser.add_argument(
        "--checkpoint", default="genmo/mochi-1-preview", help="a name on the hub, or a folder"
    )
    arguments = parser.parse_args()

    vae = AutoencoderKLMochi.from_pretrained(arguments.checkpoint, subfolder="vae")
    arguments.folder.mkdir(parents=True, exist_ok=True)
    for number, frame in enumerate(decode(vae, np.load(arguments.latent, mmap_mode="r"))):
        pixels = (127.5 * (frame.clamp(-1, 1) + 1)).round().byte()
        path = arguments.folder / f"{number:05}.png"
        Image.fromarray(pixels.permute(1, 2, 0).numpy()).save(path)
        print(path, flush=True)


if __name__ == "__main__":
    main()
