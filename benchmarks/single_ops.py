"""Times single ops that are not dense convolutions beside eager PyTorch, on one thread.

single_ops.py [WORD...] [--above RATIO]      a word selects the cases that have it in their name
"""

from __future__ import annotations

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from statistics import geometric_mean
from typing import Any, NamedTuple

import faltung
import torch
import torch.nn.functional as F
from timing import best_seconds
from torch import Tensor, nn

Maker = Callable[[], Tensor]


class Case(NamedTuple):
    name: str
    function: Callable[..., Any]
    makers: tuple[Maker, ...]


def case(name: str, function: Callable[..., Any], *makers: Maker) -> Case:
    return Case(name, function, makers)


def normal(*shape: int, dtype: torch.dtype = torch.float32) -> Maker:
    return lambda: torch.randn(shape).to(dtype)


def between(low: float, high: float, *shape: int, dtype: torch.dtype = torch.float32) -> Maker:
    return lambda: (torch.rand(shape, dtype=torch.float64) * (high - low) + low).to(dtype)


def last(*shape: int) -> Maker:
    """Channels last."""
    return lambda: torch.randn(shape).movedim(1, -1).contiguous().movedim(-1, 1)


def places(limit: int, *shape: int) -> Maker:
    return lambda: torch.randint(limit, shape)


def warp(*shape: int) -> Maker:
    """A grid that turns and shrinks a little."""
    rank = len(shape) - 1
    turn = torch.eye(rank, rank + 1) * 0.9 + 0.05
    return lambda: F.affine_grid(turn.expand(shape[0], -1, -1), [shape[0], 1, *shape[1:]], False)


def functions() -> Iterator[Case]:
    domains = {
        (-8, 8): "exp expm1 exp2 sin cos tan atan sinh cosh tanh asinh erf erfc sigmoid sinc round",
        (-1, 1): "asin acos atanh erfinv",
        (1, 50): "log log2 log10 log1p acosh sqrt rsqrt lgamma",
    }
    for dtype, suffix in (torch.float32, ""), (torch.float64, " f64"):
        for (low, high), names in domains.items():
            for name in names.split():
                yield case(name + suffix, getattr(torch, name), between(low, high, 500, 1000, dtype=dtype))
        signed, positive = normal(500, 1000, dtype=dtype), between(0.1, 9, 500, 1000, dtype=dtype)
        for name in ["atan2", "pow", "fmod", "remainder", "hypot", "logaddexp", "floor_divide"]:
            yield case(name + suffix, getattr(torch, name), positive, signed)
        for name in ["gelu", "silu", "softplus", "elu", "logsigmoid"]:
            yield case(name + suffix, getattr(F, name), signed)
        yield case("pow 2.4" + suffix, lambda x: x**2.4, positive)
        yield case("softmax" + suffix, nn.Softmax(-1), signed)
    yield case("sin of large angles", torch.sin, between(-1e6, 1e6, 500, 1000))
    yield case("sin bf16", torch.sin, normal(500, 1000, dtype=torch.bfloat16))


def scans() -> Iterator[Case]:
    for name in ["cumsum", "cumprod", "cummax", "logcumsumexp"]:
        scan = getattr(torch, name)
        yield case(f"{name} long rows", partial(scan, dim=-1), between(0.99, 1.01, 4, 200000))
        yield case(f"{name} columns", partial(scan, dim=1), between(0.9, 1.1, 4, 300, 700))
    yield case("cumsum vector", partial(torch.cumsum, dim=0), normal(1000003))
    yield case("cumsum short rows", partial(torch.cumsum, dim=1), normal(20000, 50))
    yield case("cumsum rows of 8", partial(torch.cumsum, dim=1), normal(100000, 8))
    yield case("cumsum narrow columns", partial(torch.cumsum, dim=1), normal(2, 100000, 3))
    yield case("cumsum i64", partial(torch.cumsum, dim=1), places(9, 64, 10000))
    yield case("cumsum f64", partial(torch.cumsum, dim=1), normal(64, 10000, dtype=torch.float64))


def reductions() -> Iterator[Case]:
    yield case("sum all", torch.sum, normal(2000, 1000))
    yield case("sum rows of 5", partial(torch.sum, dim=1), normal(400000, 5))
    yield case("sum columns", partial(torch.sum, dim=0), normal(2000, 1000))
    yield case("sum 3 columns", partial(torch.sum, dim=0), normal(600000, 3))
    yield case("amax rows", partial(torch.amax, dim=1), normal(2000, 1000))
    yield case("argmax all", torch.argmax, normal(2000, 1000))
    yield case("var rows", partial(torch.var, dim=1), normal(2000, 1000))
    yield case("logsumexp", partial(torch.logsumexp, dim=1), normal(2000, 1000))
    yield case("median", partial(torch.median, dim=1), normal(500, 1000))
    yield case("topk 5", partial(torch.topk, k=5), normal(64, 20000))
    yield case("topk 300", partial(torch.topk, k=300), normal(4, 100000))
    yield case("topk channels", partial(torch.topk, k=2, dim=1), normal(1, 20, 128, 128))
    yield case("sort short rows", torch.sort, normal(20000, 16))
    yield case("group norm", nn.GroupNorm(8, 64), normal(2, 64, 100, 100))
    yield case("group norm last", nn.GroupNorm(8, 64), last(2, 64, 100, 100))
    yield case("batch norm", nn.BatchNorm2d(64), normal(8, 64, 50, 50))
    yield case("batch norm 7x7", nn.BatchNorm2d(512), normal(32, 512, 7, 7))
    yield case("layer norm 12", nn.LayerNorm(12), normal(100000, 12))
    yield case("layer norm 1024", nn.LayerNorm(1024), normal(1500, 1024))
    yield case("rms norm", nn.RMSNorm(768), normal(1500, 768))
    yield case("normalize", F.normalize, normal(1, 64, 128, 128))


def pools() -> Iterator[Case]:
    for layout, make in ("", normal), (" last", last):
        yield case("max pool 3/2" + layout, nn.MaxPool2d(3, 2, 1), make(1, 64, 112, 112))
        yield case("max pool 9" + layout, nn.MaxPool2d(9, 1, 4), make(1, 128, 40, 40))
        yield case("max pool 3d 3" + layout, nn.MaxPool3d(3, 1, 1), make(1, 16, 24, 24, 24))
        yield case("avg pool 2" + layout, nn.AvgPool2d(2), make(1, 64, 128, 128))
        yield case("avg pool 3" + layout, nn.AvgPool2d(3, 1, 1), make(1, 192, 35, 35))
        yield case("avg pool 15" + layout, nn.AvgPool2d(15, 1, 7), make(1, 32, 64, 64))
        yield case("adaptive avg 1" + layout, nn.AdaptiveAvgPool2d(1), make(16, 1024, 7, 7))
        yield case("adaptive avg 6" + layout, nn.AdaptiveAvgPool2d(6), make(1, 256, 65, 65))
        yield case("adaptive max 7" + layout, nn.AdaptiveMaxPool2d(7), make(1, 256, 50, 50))
    yield case("max pool 1d", nn.MaxPool1d(4), normal(4, 64, 8000))
    yield case("avg pool 1d 160", nn.AvgPool1d(400, 160), normal(8, 1, 160000))


def resamplings() -> Iterator[Case]:
    for layout, make in ("", normal), (" last", last):
        for mode in ["nearest", "bilinear", "bicubic"]:
            for scale in 2, 1.3, 0.5:
                resize = nn.Upsample(scale_factor=scale, mode=mode)
                yield case(f"{mode} x{scale}{layout}", resize, make(1, 32, 100, 100))
        yield case("bilinear rgb" + layout, nn.Upsample((600, 800), mode="bilinear"), make(1, 3, 300, 500))
        yield case(
            "trilinear" + layout, nn.Upsample(scale_factor=2, mode="trilinear"), make(1, 24, 20, 24, 28)
        )
        shrink = partial(F.interpolate, size=(224, 224), mode="bilinear", antialias=True)
        yield case("antialias" + layout, shrink, make(1, 3, 720, 1280))
        sample = partial(F.grid_sample, align_corners=False)
        yield case("grid_sample" + layout, sample, make(2, 24, 120, 160), warp(2, 120, 160))
    for mode, padding in ("nearest", "zeros"), ("bilinear", "border"), ("bicubic", "reflection"):
        sample = partial(F.grid_sample, mode=mode, padding_mode=padding, align_corners=True)
        yield case(f"grid_sample rgb {mode}", sample, normal(1, 3, 400, 400), warp(1, 400, 400))
    yield case("linear 1d", nn.Upsample(scale_factor=4, mode="linear"), normal(1, 64, 4000))


def copies() -> Iterator[Case]:
    for layout, make in ("", normal), (" last", last):
        for mode in ["constant", "reflect", "replicate", "circular"]:
            yield case(
                f"pad {mode}{layout}", partial(F.pad, pad=(2, 2, 2, 2), mode=mode), make(1, 48, 150, 150)
            )
        yield case("cat 2" + layout, lambda *x: torch.cat(x, 1), *[make(1, 48, 100, 100)] * 2)
        yield case("cat 24" + layout, lambda *x: torch.cat(x, 1), *[make(2, 12, 50, 50)] * 24)
        yield case("pixel shuffle" + layout, nn.PixelShuffle(3), make(1, 72, 100, 100))
        yield case("pixel unshuffle" + layout, nn.PixelUnshuffle(2), make(1, 16, 256, 256))
        yield case("channel shuffle" + layout, nn.ChannelShuffle(4), make(1, 96, 100, 100))
    image = normal(1, 48, 150, 150)
    yield case("pad reflect 1d", nn.ReflectionPad1d(200), normal(8, 1, 160000))
    yield case("pad replicate 3d", nn.ReplicationPad3d(1), normal(1, 16, 40, 40, 40))
    yield case("cat rows", lambda *x: torch.cat(x, -1), *[normal(5000, 50)] * 5)
    yield case("stack pairs", lambda *x: torch.stack(x, -1), *[normal(500, 1000)] * 2)
    yield case("stack 100", lambda *x: torch.stack(x), *[normal(100, 100)] * 100)
    yield case("flip rows", partial(torch.flip, dims=[-1]), image)
    yield case("flip channels", partial(torch.flip, dims=[1]), image)
    yield case("roll", partial(torch.roll, shifts=(3, 3), dims=(2, 3)), image)
    yield case("repeat", lambda x: x.repeat(1, 1, 2, 2), normal(1, 48, 75, 75))
    yield case("repeat_interleave", lambda x: x.repeat_interleave(3, -1), normal(500, 700))
    yield case("every other", lambda x: x[..., ::2].contiguous(), image)
    yield case("to channels last", lambda x: x.contiguous(memory_format=torch.channels_last), image)
    yield case("to channels first", lambda x: x.contiguous(), last(1, 48, 150, 150))
    yield case("to planes", lambda x: x.contiguous(), last(1, 3, 600, 600))
    yield case("tril", torch.tril, normal(1000, 1000))
    yield case("unfold 3", nn.Unfold(3, padding=1), normal(1, 16, 90, 90))
    yield case("unfold 8/8", nn.Unfold(8, stride=8), normal(1, 16, 256, 256))
    yield case("fold 3", nn.Fold((90, 90), 3, padding=1), normal(1, 16 * 9, 8100))
    yield case("fold 4/2", nn.Fold((128, 128), 4, padding=1, stride=2), normal(1, 16 * 16, 4096))
    yield case("fold 8/8", nn.Fold((256, 256), 8, stride=8), normal(1, 16 * 64, 1024))
    yield case("fold 7 dilated", nn.Fold((50, 50), 7, 2, 6), normal(1, 8 * 49, 2500))
    yield case("embedding", nn.Embedding(30000, 256), places(30000, 8, 500))
    yield case("embedding bag", nn.EmbeddingBag(30000, 64), places(30000, 500, 40))
    yield case("index columns", lambda x, i: x[:, i], normal(1000, 1000), places(1000, 1000))
    yield case("index_add", lambda x, i: x.index_add(0, i, x), normal(5000, 200), places(5000, 5000))
    yield case("one_hot", lambda i: F.one_hot(i, 20), places(20, 200, 200))


def narrow_layers() -> Iterator[Case]:
    for inputs, outputs in (16, 1), (64, 1), (32, 2), (48, 3), (32, 4), (32, 8), (3, 1), (512, 1):
        side = int((4e6 / inputs) ** 0.5)
        yield case(
            f"pointwise {inputs}->{outputs}", nn.Conv2d(inputs, outputs, 1), normal(1, inputs, side, side)
        )
    yield case("pointwise 32->1 batch", nn.Conv1d(32, 1, 1), normal(16, 32, 5000))
    yield case("pointwise 32->1 last", nn.Conv2d(32, 1, 1), last(1, 32, 300, 300))
    yield case("row times matrix", torch.matmul, normal(1, 64), normal(64, 50000))
    yield case("3x3 32->1", nn.Conv2d(32, 1, 3, padding=1), normal(1, 32, 200, 200))


class Call(nn.Module):
    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__()
        self.function = function

    def forward(self, *inputs: Tensor) -> Any:
        return self.function(*inputs)


def list_cases() -> list[Case]:
    return [*functions(), *scans(), *reductions(), *pools(), *resamplings(), *copies(), *narrow_layers()]


def measure(one: Case, seconds: float) -> tuple[float, float]:
    """Faltung's time and eager's, after a check that they agree."""
    model, inputs = Call(one.function).eval(), [make() for make in one.makers]
    fast = faltung.compile(model, *inputs, threads=1)
    got, want = (out if isinstance(out, Tensor) else out[0] for out in (fast(*inputs), model(*inputs)))
    scale = float(want.abs().max())
    torch.testing.assert_close(got, want, rtol=0, atol=scale * (1e-4 if want.element_size() > 2 else 1e-2))
    return best_seconds(lambda: fast(*inputs), seconds), best_seconds(lambda: model(*inputs), seconds)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("words", nargs="*")
    parser.add_argument("--above", type=float, default=0, help="list only the ops with a higher ratio")
    parser.add_argument("--seconds", type=float, default=0.1, help="for each op and engine")
    args = parser.parse_args()
    torch.manual_seed(0)
    torch.set_num_threads(1)
    torch.set_grad_enabled(False)
    ratios = []
    print("| op | Faltung, ms | eager, ms | ratio |\n| --- | ---: | ---: | ---: |")
    for each in list_cases():
        if not args.words or any(word in each.name for word in args.words):
            ours, eager = measure(each, args.seconds)
            ratios.append(ours / eager)
            if ratios[-1] > args.above:
                print(
                    f"| {each.name} | {ours * 1e3:.2f} | {eager * 1e3:.2f} | {ratios[-1]:.2f} |", flush=True
                )
    print(f"\n{len(ratios)} ops take {geometric_mean(ratios):.2f} times eager's time in the geometric mean")
