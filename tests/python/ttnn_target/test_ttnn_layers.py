"""PyTorch's layers and networks: which of the library's own calls they become, and their numbers."""

import pytest
import torch
from stand_in import Library
from torch import nn
from torch.nn import functional

exporting = pytest.importorskip(
    "faltung.torch.exporting", reason="is built for another Python", exc_type=ImportError
)


class Call(nn.Module):
    def __init__(self, function, *layers):
        super().__init__()
        self.function, self.layers = function, nn.ModuleList(layers)

    def forward(self, *inputs):
        return self.function(*self.layers, *inputs)


@pytest.fixture
def run(lower):
    """Gives the program's results and the count of each call."""

    def run_model(model, *inputs, flags=()):
        library = Library()
        source = lower(exporting.source_of(model, inputs, {}).content, *flags).stdout
        return library.run(source, list(inputs), model.state_dict()), library.calls

    return run_model


@pytest.fixture
def check(run, relative_error):
    def check_model(model, *shapes, dtype=torch.float32, flags=()):
        torch.manual_seed(0)
        model = model.eval().requires_grad_(False)
        for vector in (each for each in model.parameters() if each.ndim == 1):
            vector += 0.3 * torch.randn_like(vector)
        model, inputs = model.to(dtype), [(torch.randn(shape) + 0.5).to(dtype) for shape in shapes]
        (got,), calls = run(model, *inputs, flags=flags)
        eager, want = model(*inputs), model.double()(*(x.double() for x in inputs))
        assert got.dtype == eager.dtype
        bound = 1e-4 if dtype == torch.float32 else 2 * relative_error(eager.double(), want)
        assert relative_error(got.double(), want) <= bound
        return calls

    return check_model


def between_convolutions(norm):
    return nn.Sequential(nn.Conv2d(64, 64, 3, padding=1), norm, nn.Conv2d(64, 8, 3, bias=False))


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize(
    ("make", "shape", "call"),
    [
        (lambda: nn.LayerNorm(40), (2, 5, 40), "layer_norm"),
        (lambda: nn.LayerNorm(40, bias=False), (40,), "layer_norm"),
        (lambda: nn.RMSNorm(33, 1e-3), (7, 33), "rms_norm"),
        (lambda: between_convolutions(nn.GroupNorm(8, 64)), (3, 64, 8, 12), "group_norm"),
        (lambda: nn.GroupNorm(32, 320, 1e-2, affine=False), (1, 320, 2, 4, 8), "group_norm"),
        (lambda: between_convolutions(nn.GroupNorm(1, 64)), (2, 64, 8, 8), "group_norm"),
    ],
)
def test_a_norm_is_one_call_with_its_weights(check, make, shape, call, dtype):
    calls = check(make(), shape, dtype=dtype)
    assert (calls[call], calls["sum"], calls["multiply"], calls["add"]) == (1, 0, 0, 0)


@pytest.mark.parametrize(
    ("make", "shape"),
    [
        (lambda: nn.GroupNorm(8, 64), (1, 64, 5, 7)),  # The pixels fill no whole tiles.
        (lambda: nn.GroupNorm(4, 24), (1, 24, 8, 8)),
        (lambda: nn.InstanceNorm2d(32, affine=True), (2, 32, 8, 8)),  # A core would get 32 groups.
        (lambda: nn.LayerNorm((4, 8)), (2, 3, 4, 8)),
    ],
)
def test_a_norm_that_the_library_lacks_stays_spelled_out(check, make, shape):
    calls = check(make(), shape)
    assert calls["group_norm"] == calls["layer_norm"] == 0


@pytest.mark.parametrize(
    ("options", "shapes"),
    [
        ({}, [(2, 3, 50, 64)] * 3),
        ({"scale": 0.3}, [(1, 2, 9, 40), (1, 2, 70, 40), (1, 2, 70, 24)]),
        ({"is_causal": True}, [(3, 33, 32)] * 3),
        ({"enable_gqa": True}, [(1, 4, 20, 32), (1, 2, 20, 32), (1, 2, 20, 32)]),
    ],
)
def test_attention_in_bf16_is_one_call(check, options, shapes):
    model = Call(lambda *operands: functional.scaled_dot_product_attention(*operands, **options))
    calls = check(model, *shapes, dtype=torch.bfloat16)
    assert (calls["transformer.scaled_dot_product_attention"], calls["matmul"]) == (1, 0)


@pytest.mark.parametrize("shape", [(9, 70), (2, 1, 1, 70), (2, 3, 9, 70)])
def test_attention_with_a_mask_that_hides_whole_rows(check, shape):
    def attend(query, key, value, numbers):
        mask = (numbers > 0.5) & (numbers[..., :1] > 0.5)
        return functional.scaled_dot_product_attention(query, key, value, mask)

    calls = check(Call(attend), (2, 3, 9, 32), *[(2, 3, 70, 32)] * 2, shape, dtype=torch.bfloat16)
    assert (calls["transformer.scaled_dot_product_attention"], calls["matmul"]) == (1, 0)


@pytest.mark.parametrize(
    ("attend", "dtype"),
    [
        (functional.scaled_dot_product_attention, torch.float32),
        (lambda q, k, v: functional.scaled_dot_product_attention(q, k, v, k[..., :9].mT), torch.bfloat16),
        (lambda q, k, v: functional.scaled_dot_product_attention(q, k, v, is_causal=True), torch.bfloat16),
        (lambda q, k, v: (q @ k.mT).softmax(-2) @ v, torch.bfloat16),
    ],
)
def test_other_attention_stays_spelled_out(check, attend, dtype):
    calls = check(Call(attend), (1, 2, 9, 32), (1, 2, 12, 32), (1, 2, 12, 32), dtype=dtype)
    assert (calls["transformer.scaled_dot_product_attention"], calls["matmul"]) == (0, 2)


@pytest.mark.parametrize(
    ("shape", "factors", "count"),
    [((2, 5, 7), 4, 1), ((1, 5, 3, 4), (2, 3), 1), ((2, 5, 2, 3, 4), (1, 2, 2), 1), ((1, 5, 2, 3, 4), 2, 2)],
)
def test_nearest_upsampling(check, shape, factors, count):
    calls = check(nn.Upsample(scale_factor=factors), shape)
    assert (calls["upsample"], calls["repeat"]) == (count, 0)


def test_a_decoder_block_stays_channels_last(check):
    layers = [nn.Conv2d(4, 64, 3, padding=1), nn.GroupNorm(32, 64), nn.SiLU(), nn.Upsample(scale_factor=2)]
    calls = check(nn.Sequential(*layers, nn.Conv2d(64, 3, 3, padding=1)), (2, 4, 8, 8))
    assert (calls["group_norm"], calls["upsample"], calls["permute"]) == (1, 1, 2)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_the_norms_of_each_frame_stay_channels_last(check, dtype):
    from diffusers.models.autoencoders.autoencoder_kl_mochi import MochiDecoder3D

    decoder = Call(lambda model, x: model(x)[0], MochiDecoder3D(12, 3, (64, 64, 64, 64), (1, 1, 1, 1, 1)))
    calls = check(decoder, (1, 12, 2, 4, 8), dtype=dtype, flags=["--conv3d", "native"])
    # The input, the result and the three depth-to-space ops.
    assert (calls["group_norm"], calls["permute"]) == (10, 5)


@pytest.mark.parametrize(("dtype", "count"), [(torch.float32, 0), (torch.bfloat16, 1)])
def test_only_bf16_is_pooled_by_the_library(check, dtype, count):
    calls = check(nn.Sequential(nn.MaxPool2d(3, 2, 1), nn.AvgPool2d(3, 2, 1)), (1, 8, 17, 17), dtype=dtype)
    assert (calls["max_pool2d"], calls["avg_pool2d"], calls["divide"]) == (count, count, 1 - count)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.int64, torch.uint8])
def test_argmax_gives_the_first_extreme_or_nan(run, dtype):
    torch.manual_seed(0)
    x = torch.randint(0, 4, (2, 14, 9, 3)).to(dtype)
    if dtype.is_floating_point:
        x[0, 3, 0], x[0, 5:7, :2], x[1, :, 0] = torch.inf, torch.nan, -torch.inf
    model = Call(lambda x: (x.argmax(1), x.argmin(1, True), x.argmax(), x.min(2).indices))
    results, calls = run(model, x)
    assert [y.tolist() for y in results] == [y.tolist() for y in model(x)]
    assert (calls["argmax"], calls["max"], calls["min"]) == (4, 0, 0)


def test_indexing_and_ordering(run):
    torch.manual_seed(0)
    x, index = torch.randn(4, 50), torch.randint(0, 50, (4, 6))

    def functions(x, index):
        ordered = (*x.sort(1, descending=True), *x.topk(5), x.cumsum(1), index.cumsum(0))
        return (
            *ordered,
            x.gather(1, index),
            x.scatter_add(1, index, x),
            functional.one_hot(index, 50),
            x.T[index],
        )

    results, _ = run(Call(functions), x, index)
    torch.testing.assert_close(results, list(functions(x, index)))


def narrow_resnet50():
    from torchvision.models.resnet import Bottleneck, ResNet

    return ResNet(Bottleneck, [1] * 4, num_classes=10, width_per_group=8), (1, 3, 64, 64)


def narrow_r3d18():
    from torchvision.models.video import resnet

    model = resnet.VideoResNet(resnet.BasicBlock, [resnet.Conv3DSimple] * 4, [1] * 4, resnet.BasicStem, 10)
    return model, (1, 3, 4, 32, 32)


def narrow_nnunet():
    from dynamic_network_architectures.architectures.unet import PlainConvUNet

    norm = {"norm_op": nn.InstanceNorm3d, "norm_op_kwargs": {"affine": True}, "nonlin": nn.LeakyReLU}
    return PlainConvUNet(1, 3, (8, 16, 32), nn.Conv3d, 3, (1, 2, 2), 2, 14, 2, True, **norm), (
        1,
        1,
        16,
        16,
        16,
    )


@pytest.mark.parametrize(
    ("make", "mode"),
    [(narrow_resnet50, "conv2d")]
    + [(make, mode) for make in (narrow_r3d18, narrow_nnunet) for mode in ("conv2d", "native")],
)
def test_narrow_networks(check, make, mode):
    check(*make(), flags=["--conv3d", mode])


@pytest.mark.parametrize("flags", [[], ["--memory-limit", "5M"]])
def test_a_segmentation_ends_with_its_labels(run, flags):
    torch.manual_seed(0)
    network, x = narrow_nnunet()[0], torch.randn(1, 1, 64, 16, 16)
    model = Call(lambda net, x: net(x).argmax(1), network).eval().requires_grad_(False)
    (labels,), calls = run(model, x, flags=flags)
    scores = network(x)
    # Two classes may be as near as rounding.
    assert (scores.amax(1) - scores.gather(1, labels[:, None])[:, 0]).max() <= 1e-5
    assert labels.dtype == torch.int64
    assert calls["argmax"] > 1 if flags else calls["argmax"] == 1
