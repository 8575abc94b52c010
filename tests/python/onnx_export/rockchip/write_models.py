"""Writes the models that try_toolkit.py gives to Rockchip's compiler, each with an input and its result."""

import copy
import sys
from pathlib import Path

import faltung
import numpy as np
import torch
from torch import nn

# MONAI decorates classes with this, which newer releases of PyTorch lack.
vars(torch.jit).setdefault("interface", lambda decorated: decorated)


def build(name: str) -> tuple[nn.Module, torch.Tensor]:
    from diffusers.models.autoencoders.autoencoder_kl_mochi import MochiDecoder3D
    from monai.networks.nets import DynUNet
    from torchvision.models.video import r3d_18

    if name == "r3d18":
        return r3d_18(), torch.randn(1, 3, 16, 112, 112)
    if name == "nnunet":
        return DynUNet(3, 1, 2, [3] * 4, [1, 2, 2, 2], [2] * 3, (16, 32, 64, 96)), torch.randn(
            1, 1, 32, 32, 32
        )
    decoder = MochiDecoder3D(12, 3, (32, 64, 96, 128), (1, 1, 1, 1, 1))
    decoder.register_forward_hook(lambda module, inputs, results: results[0])  # The rest is its cache.
    return decoder, torch.randn(1, 12, 2, 4, 6)


def calibrate(model: nn.Module, x: torch.Tensor) -> nn.Module:
    """Fresh batch norms are the identity, and let activations vanish with depth."""
    for layer in model.eval().modules():
        if isinstance(layer, nn.BatchNorm3d):
            layer.train().momentum = 1.0
    model(x)
    return model.eval()


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    for name in ("r3d18", "nnunet", "mochi"):
        model, x = build(name)
        faltung.compile(calibrate(model, x), x, target="onnx", profile="npu").save(folder / f"{name}.onnx")
        # Layers whose weights and results are rounded to f16, with sums in f32.
        rounded = copy.deepcopy(model).half().float()
        for layer in rounded.modules():
            if not [*layer.children()]:
                layer.register_forward_hook(lambda module, inputs, y: y.half().float())
        np.savez(folder / f"{name}.npz", x=x, exact=model(x), rounded=rounded(x.half().float()))
