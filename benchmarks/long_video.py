"""Decodes a video with Mochi's decoder under a memory limit, and gives the time and the resident size.

`limit` runs `faltung run` once, by default at the size at which Mochi is used, and checks its first frames
against PyTorch's. `framewise` sets it beside diffusers' own decoding, a few frames at a time.
Faltung's time is that of the whole command, with an empty compile cache. That of diffusers is of one call.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from timing import apart

FALTUNG = Path(__file__).resolve().parents[1] / "build/bin/faltung"
TOLERANCE = 1e-3


@dataclass(frozen=True)
class Job:
    folder: Path
    latent: list[int]
    widths: list[int]
    layers: list[int]

    def create(self) -> tuple[Any, Any]:
        """The autoencoder without its encoder, and the latent. Both are the same in every process."""
        import torch
        from diffusers.models.autoencoders.autoencoder_kl_mochi import AutoencoderKLMochi

        torch.set_grad_enabled(False)
        torch.manual_seed(0)
        kind: Any = AutoencoderKLMochi
        vae = kind(
            encoder_block_out_channels=[32] * 4,
            decoder_block_out_channels=self.widths,
            layers_per_block=self.layers,
        )
        vae.encoder, vae.drop_last_temporal_frames = None, False
        return vae.eval(), torch.randn(1, 12, *self.latent)


@dataclass(frozen=True)
class Cost:
    seconds: float
    resident_bytes: int

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.resident_bytes / 2**30:.2f} GiB resident"


def export(job: Job) -> None:
    import faltung
    from engines import FirstResult
    from safetensors.torch import save_file

    vae, latent = job.create()
    exported = faltung.export(FirstResult(vae.decoder), latent)
    exported.save(job.folder / "model.mlir")
    save_file(dict(exported.weights), job.folder / "weights.safetensors")
    np.save(job.folder / "latent.npy", latent.numpy())


def run_faltung(job: Job, limit: str) -> Cost:
    files = ["--weights", "weights.safetensors", "--input", "latent.npy", "--output", "faltung.npy"]
    command = [str(FALTUNG), "run", "model.mlir", *files, "--memory-limit", limit, "--no-cache"]
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=job.folder) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"faltung run ended with {os.waitstatus_to_exitcode(status)}")
    return Cost(time.perf_counter() - start, 1024 * usage.ru_maxrss)


def decode_first_frame(job: Job) -> None:
    """The decoder is causal, so these frames are the first of the whole video."""
    vae, latent = job.create()
    np.save(job.folder / "pytorch.npy", vae.decode(latent[:, :, :1]).sample.numpy())


def decode_framewise(job: Job, frames: int) -> Cost:
    from diffusers.models.autoencoders.autoencoder_kl_cogvideox import CogVideoXCausalConv3d

    vae, latent = job.create()
    vae._enable_framewise_decoding()
    vae.num_latent_frames_batch_size = frames
    # That switch takes away the padding of height and width too, and decoding then fails (diffusers 0.43).
    for layer in vae.modules():
        if isinstance(layer, CogVideoXCausalConv3d):
            layer.conv.padding_mode = "replicate"
            layer.conv._reversed_padding_repeated_twice = [*layer.time_causal_padding[:4], 0, 0]
    start = time.perf_counter()
    video = vae.decode(latent).sample
    cost = Cost(time.perf_counter() - start, 1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
    np.save(job.folder / "pytorch.npy", video.numpy())
    return cost


def compare(job: Job) -> str:
    got, want = np.load(job.folder / "faltung.npy"), np.load(job.folder / "pytorch.npy")
    frames = want.shape[2]
    error = np.abs(got[:, :, :frames] - want).max() / np.abs(want).max()
    if not error <= TOLERANCE or not np.isfinite(got).all():
        sys.exit(
            f"the video is wrong: its error is {error:.1e}, and {(~np.isfinite(got)).sum()} are not finite"
        )
    return f"error {error:.1e} in {frames} of {got.shape[2]} frames"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mode", choices=["limit", "framewise"])
    parser.add_argument("--latent", type=int, nargs=3, metavar=("FRAMES", "HEIGHT", "WIDTH"))
    parser.add_argument("--widths", type=int, nargs=4, default=[128, 256, 512, 768])
    parser.add_argument("--layers", type=int, nargs=5, default=[3, 3, 4, 6, 3])
    parser.add_argument("--memory-limit", nargs="+", help="by default 12G, or 90%% of what diffusers took")
    parser.add_argument("--frames", type=int, default=2, help="the latent frames in one step of diffusers")
    options = parser.parse_args()
    latent = options.latent or {"limit": [28, 60, 106], "framewise": [8, 16, 30]}[options.mode]
    with tempfile.TemporaryDirectory() as folder:
        job = Job(Path(folder), latent, options.widths, options.layers)
        apart(export, job)
        if options.mode == "limit":
            apart(decode_first_frame, job)
            usual_limit = "12G"
        else:
            peer = apart(decode_framewise, job, options.frames)
            print(f"diffusers, {options.frames} latent frames at a time: {peer}", flush=True)
            usual_limit = f"{int(0.9 * peer.resident_bytes) >> 20}M"
        for limit in options.memory_limit or [usual_limit]:
            print(f"faltung run --memory-limit {limit}: {run_faltung(job, limit)}", flush=True)
            print(apart(compare, job), flush=True)


if __name__ == "__main__":
    main()
