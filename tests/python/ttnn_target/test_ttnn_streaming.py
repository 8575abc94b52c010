"""PyTorch models under a memory limit: their numbers, and their memory as the stand-in counts it."""

import re

import pytest
import torch
from stand_in import Library, MeshDevice
from torch import nn

exporting = pytest.importorskip(
    "faltung.torch.exporting", reason="is built for another Python", exc_type=ImportError
)


def mochi(*sizes):
    from diffusers.models.autoencoders.autoencoder_kl_mochi import MochiDecoder3D

    return MochiDecoder3D(12, 3, *sizes)


def narrow_mochi():
    return mochi((32, 32, 32, 64), (1, 1, 1, 1, 1))


class UNet(nn.Module):
    def __init__(self, norm):
        super().__init__()

        def layer(inputs, outputs, stride=1):
            return nn.Sequential(nn.Conv3d(inputs, outputs, 3, stride, 1), norm(outputs), nn.LeakyReLU())

        self.first, self.last = layer(2, 16), layer(32, 3)
        self.inner = nn.Sequential(layer(16, 32, 2), layer(32, 32), nn.ConvTranspose3d(32, 16, 2, 2))

    def forward(self, x):
        skipped = self.first(x)
        return self.last(torch.cat([skipped, self.inner(skipped)], 1))


def vocoder():
    return nn.Sequential(
        nn.Conv1d(8, 32, 7, padding=3, padding_mode="reflect"),
        nn.Tanh(),
        nn.ConvTranspose1d(32, 32, 8, 4, 2),
        nn.LeakyReLU(),
        nn.Conv1d(32, 32, 3, padding=9, dilation=9),
        nn.Conv1d(32, 1, 7, padding=3),
    )


def image_decoder():
    return nn.Sequential(
        nn.Conv2d(4, 32, 3, padding=1),
        nn.GroupNorm(8, 32),
        nn.SiLU(),
        nn.Upsample(scale_factor=2),
        nn.Conv2d(32, 3, 3, padding=1),
    )


# The input's shape, and the limit in KiB.
MODELS = {
    "mochi": (narrow_mochi, (1, 12, 8, 2, 4), 8000),
    "u-net": (lambda: UNet(nn.BatchNorm3d), (1, 2, 62, 8, 8), 1400),
    "whole-volume-norms": (lambda: UNet(lambda n: nn.InstanceNorm3d(n, affine=True)), (1, 2, 62, 8, 8), 1800),
    "vocoder": (vocoder, (1, 8, 1001), 700),
    "image-decoder": (image_decoder, (1, 4, 101, 16), 700),
}


class First(nn.Module):
    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, x):
        y = self.model(x)
        return y[0] if isinstance(y, tuple) else y


def seeded(name, dtype=torch.float32):
    make, shape, limit = MODELS[name]
    torch.manual_seed(0)
    return First(make()).eval().requires_grad_(False).to(dtype), torch.randn(shape).to(dtype), limit


@pytest.fixture
def stream(lower, predicted_bytes):
    def run(model, x, limit, mode):
        source = exporting.source_of(model, (x,), {})
        done = lower(source.content, "--conv3d", mode, "--memory-limit", f"{limit}K")
        assert re.search(r"\n    for i\d+ in ", done.stdout)
        library, device = Library(), MeshDevice()
        program = library.load(done.stdout)
        prepared = program.prepare(model.state_dict(), device)
        (y,) = program.forward(prepared, [x], device)

        least, most = predicted_bytes(done.stderr)
        # The prediction has each op at its worst, which no step need reach.
        assert 0.7 * most <= library.memory.peak <= most
        assert least <= limit * 1024
        # Only the weights are left, and `forward` moves none.
        left = library.memory.used
        del prepared
        assert (left > 0, library.memory.used) == (True, 0)
        assert "from_torch(prepared" not in done.stdout
        return y

    return run


@pytest.mark.parametrize(
    ("name", "mode"),
    [(name, "conv2d") for name in MODELS] + [("mochi", "native"), ("u-net", "native")],
)
def test_streamed_model_gives_the_whole_result(stream, assert_close, name, mode):
    model, x, limit = seeded(name)
    assert_close(stream(model, x, limit, mode).numpy(), model.double()(x.double()).numpy())


@pytest.mark.parametrize("mode", ["conv2d", "native"])
def test_streamed_mochi_in_bf16_is_as_exact_as_pytorch(stream, relative_error, mode):
    model, x, limit = seeded("mochi", torch.bfloat16)
    got, eager = stream(model, x, limit, mode), model(x)
    want = model.double()(x.double())
    assert got.dtype == torch.bfloat16
    assert relative_error(got.float(), want) <= 2 * relative_error(eager.float(), want)


def test_a_limit_that_is_too_small_is_answered_with_one_that_works(lower):
    model, x, _ = seeded("vocoder")
    source = exporting.source_of(model, (x,), {}).content
    message = lower(source, "--memory-limit", "1K", status=1).stderr
    lower(source, "--memory-limit", re.search(r"limit that works is (\S+)", message)[1])


def test_real_mochi_in_bf16_lowers_within_12_gib(lower, predicted_bytes):
    with torch.device("meta"):
        model = First(mochi()).bfloat16()
    latent = torch.empty(1, 12, 28, 60, 106, dtype=torch.bfloat16)
    source = exporting.source_of(model.to_empty(device="cpu").eval(), (latent,), {}).content
    for mode in ("conv2d", "native"):
        done = lower(source, "--conv3d", mode, "--memory-limit", "12G")
        assert predicted_bytes(done.stderr)[0] <= 12 * 2**30
        # Only the input, the result and the three depth-to-space ops move more than statistics.
        assert len(re.findall(r"ttnn\.permute\(", done.stdout)) == 5
        compile(done.stdout, "mochi.py", "exec")
