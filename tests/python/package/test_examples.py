"""The examples against PyTorch. Of the slow ones, one downloads weights and the other trains."""

import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

EXAMPLES = Path(__file__).parents[3] / "examples"


@pytest.fixture
def run_example(build_folder):
    def run(name, *arguments):
        script = EXAMPLES / name
        environment = os.environ | {"PYTHONPATH": str(build_folder / "python")}
        return subprocess.check_output([sys.executable, script, *arguments], env=environment, text=True)

    return run


@pytest.mark.slow
def test_classify_image(run_example, tmp_path):
    Image.fromarray(np.random.default_rng(0).integers(0, 256, (240, 320, 3), np.uint8)).save(
        tmp_path / "in.png"
    )
    assert run_example("classify_image.py", tmp_path / "in.png").count("%") == 3


@pytest.mark.slow
def test_segment_volume(run_example, tmp_path):
    output = run_example("segment_volume.py", tmp_path / "slice.png")
    assert float(re.search(r"Dice score ([\d.]+)", output)[1]) > 0.7
    assert Image.open(tmp_path / "slice.png").size == (768, 384)


def test_decode_video(inference, tmp_path, monkeypatch):
    import torch
    from diffusers import AutoencoderKLMochi

    narrow = (32, 32, 32, 32)
    vae = AutoencoderKLMochi(
        encoder_block_out_channels=narrow, decoder_block_out_channels=narrow, layers_per_block=(1,) * 5
    ).eval()
    vae.save_pretrained(tmp_path / "vae")
    latent = torch.randn(1, 12, 3, 2, 3)
    np.save(tmp_path / "z.npy", latent.numpy())
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["", "z.npy", "frames", "--checkpoint", str(tmp_path)])
    runpy.run_path(EXAMPLES / "decode_video.py", run_name="__main__")

    got = np.stack([Image.open(path) for path in sorted((tmp_path / "frames").iterdir())])
    want = 127.5 * (vae.decode(latent).sample[0].clamp(-1, 1) + 1).permute(1, 2, 3, 0).numpy()
    assert got.shape == (13, 16, 24, 3) and got.std() > 10
    assert abs(got - want).max() < 0.51
