"""The memory and the times of two decodes by Wan's autoencoder, whole and in diffusers' tiles.

Each way has a process of its own and an empty compile cache.
"""

import argparse
import os
import resource
import tempfile
import time
from typing import Any

from timing import apart


def decode(latent: list[int], engine: str, is_tiled: bool) -> str:
    import torch
    from diffusers.models.autoencoders.autoencoder_kl_wan import AutoencoderKLWan

    torch.set_grad_enabled(False)
    torch.manual_seed(0)
    kind: Any = AutoencoderKLWan
    vae = kind().eval()
    vae.encoder = None
    if is_tiled:
        vae.enable_tiling()
    eager, x = vae.decoder, torch.randn(1, 16, *latent)
    if engine == "faltung":
        import faltung

        vae.decoder = faltung.compile(eager)
    times = []
    for _ in range(2):
        start = time.perf_counter()
        got = vae.decode(x).sample[:, :, :1].clone()
        times.append(time.perf_counter() - start)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    # The decoder is causal, so the first latent frame gives the first frame.
    vae.decoder = eager
    want = vae.decode(x[:, :, :1]).sample
    torch.testing.assert_close(got, want, rtol=0, atol=1e-3 * float(want.abs().max()))
    return f"{peak:.2f} GiB | {times[0]:.1f} s | {times[1]:.1f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--latent", nargs=3, type=int, default=[3, 60, 104], metavar=("T", "H", "W"))
    parser.add_argument("--engines", nargs="+", choices=["eager", "faltung"], default=["faltung"])
    options = parser.parse_args()
    print("| engine | decoding | resident size | first | second |")
    print("| --- | --- | ---: | ---: | ---: |")
    for engine in options.engines:
        for is_tiled in (True, False):
            with tempfile.TemporaryDirectory() as os.environ["FALTUNG_CACHE_DIR"]:
                figures = apart(decode, options.latent, engine, is_tiled)
            print(f"| {engine} | {'in tiles' if is_tiled else 'whole'} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
