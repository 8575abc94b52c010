"""What is timed: published architectures and single layers, with seeded random weights."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn


@dataclass(frozen=True)
class Layer:
    """A convolution with a bias. Its window, stride and padding are the same along every axis."""

    channels: tuple[int, int]
    size: tuple[int, ...]
    window: int = 3
    stride: int = 1
    padding: int = 0
    groups: int = 1
    transposed: bool = False

    @property
    def input_shape(self) -> tuple[int, ...]:
        return 1, self.channels[0], *self.size

    def build(self) -> nn.Module:
        kind = getattr(nn, f"Conv{'Transpose' if self.transposed else ''}{len(self.size)}d")
        layer: nn.Module = kind(*self.channels, self.window, self.stride, self.padding, groups=self.groups)
        return layer


@dataclass(frozen=True)
class Network:
    build: Callable[[], Any]
    input_shape: tuple[int, ...]


def mochi() -> Any:
    from diffusers.models.autoencoders import autoencoder_kl_mochi

    return autoencoder_kl_mochi.MochiDecoder3D(in_channels=12, out_channels=3)


def nnunet() -> Any:
    # MONAI 1.6 still decorates classes with this, which newer releases of PyTorch lack.
    vars(torch.jit).setdefault("interface", lambda decorated: decorated)
    from monai.networks import nets

    return nets.DynUNet(
        spatial_dims=3,
        in_channels=1,
        out_channels=14,
        kernel_size=5 * [3],
        strides=[1] + 4 * [2],
        upsample_kernel_size=4 * [2],
    )


def decoder_of(autoencoder: str, **config: Any) -> Any:
    import diffusers

    return getattr(diffusers, autoencoder)(**config).decoder


def stable_diffusion_decoder() -> Any:
    widths = [128, 256, 512, 512]
    down, up = ([block] * len(widths) for block in ("DownEncoderBlock2D", "UpDecoderBlock2D"))
    return decoder_of(
        "AutoencoderKL",
        block_out_channels=widths,
        down_block_types=down,
        up_block_types=up,
        layers_per_block=2,
    )


def from_torchvision(name: str) -> Any:
    import torchvision

    return torchvision.models.get_model(name)


def hifigan() -> Any:
    from transformers import SpeechT5HifiGan, SpeechT5HifiGanConfig

    # With the usual, smaller weights the signal dies out on its way.
    return SpeechT5HifiGan(SpeechT5HifiGanConfig(normalize_before=False, initializer_range=0.03))


def whisper() -> Any:
    from transformers import WhisperConfig, WhisperModel

    return WhisperModel(WhisperConfig()).encoder


NETWORKS = {
    "mochi": Network(mochi, (1, 12, 2, 12, 12)),
    "nnunet": Network(nnunet, (1, 1, 96, 96, 96)),
    "sd-vae": Network(stable_diffusion_decoder, (1, 4, 32, 32)),
    "cogvideox": Network(partial(decoder_of, "AutoencoderKLCogVideoX"), (1, 16, 3, 8, 8)),
    "wan": Network(partial(decoder_of, "AutoencoderKLWan"), (1, 16, 4, 12, 12)),
    "r3d18": Network(partial(from_torchvision, "r3d_18"), (1, 3, 16, 112, 112)),
    "hifigan": Network(hifigan, (1, 400, 80)),
    "resnet50": Network(partial(from_torchvision, "resnet50"), (1, 3, 224, 224)),
    "mobilenet2": Network(partial(from_torchvision, "mobilenet_v2"), (1, 3, 224, 224)),
    "convnext": Network(partial(from_torchvision, "convnext_tiny"), (1, 3, 224, 224)),
    "whisper": Network(whisper, (1, 80, 3000)),
}

LAYERS = {
    "3x3x3-768": Layer((768, 768), (5, 18, 18)),
    "3x3x3-256": Layer((256, 256), (8, 34, 34)),
    "3x3x3-128": Layer((128, 128), (8, 66, 66)),
    "3x3x3-32": Layer((32, 32), (48, 48, 48), padding=1),
    "strided-3d": Layer((32, 64), (48, 48, 48), stride=2, padding=1),
    "transposed-3d": Layer((64, 32), (32, 32, 32), window=2, stride=2, transposed=True),
    "pointwise-3d": Layer((128, 512), (6, 32, 32), window=1),
    "3x3-128": Layer((128, 128), (128, 128), padding=1),
    "3x3-256-small": Layer((256, 256), (14, 14), padding=1),
    "stem-7x7": Layer((3, 64), (224, 224), window=7, stride=2, padding=3),
    "depthwise": Layer((144, 144), (56, 56), padding=1, groups=144),
    "strided-1d": Layer((384, 384), (3000,), stride=2, padding=1),
}

WORKLOADS: dict[str, Layer | Network] = {**NETWORKS, **LAYERS}


def create(name: str) -> tuple[nn.Module, Tensor]:
    """The module and an input. Batch norms get that input's statistics, so that values keep their size."""
    torch.manual_seed(0)
    module: nn.Module = WORKLOADS[name].build()
    x = torch.randn(WORKLOADS[name].input_shape)
    module.requires_grad_(False).eval()
    if norms := [part for part in module.modules() if isinstance(part, (nn.BatchNorm2d, nn.BatchNorm3d))]:
        for norm in norms:
            norm.momentum = None
            norm.train()
        module(x)
    return module.eval(), x


def to_channels_last(module: nn.Module, x: Tensor) -> Tensor:
    """Rearranges the module's filters in place, and returns the input in the same format."""

    def rearranged(tensor: Tensor) -> Tensor:
        return tensor.movedim(1, -1).contiguous().movedim(-1, 1) if tensor.ndim >= 4 else tensor

    for weight in module.parameters():
        weight.data = rearranged(weight.data)
    return rearranged(x)
