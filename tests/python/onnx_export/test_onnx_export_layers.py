"""Layers become the ops that vendors' compilers know, and give what their framework gives."""

import copy
from collections import Counter

import flax.linen as linen
import jax
import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional


class Apply(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


def trained(*layers):
    """Fresh norms are the identity, which would hide a mistake."""
    model = nn.Sequential(*(x if isinstance(x, nn.Module) else Apply(x) for x in layers)).eval()
    torch.manual_seed(0)
    for tensor in (*model.parameters(), *model.buffers()):
        if tensor.is_floating_point():
            tensor.data = torch.rand_like(tensor) + 0.5 if tensor.ndim == 1 else torch.randn_like(tensor) / 4
    return model.requires_grad_(False)


def resize(**arguments):
    return lambda x: functional.interpolate(x, **arguments)


PLANES = {
    "batch norm": ([nn.Conv2d(8, 6, 3, 2, 1), nn.BatchNorm2d(6), nn.ReLU()], "Conv Relu"),
    "groups": ([nn.Conv2d(8, 8, 3, 1, 2, 2, groups=4, bias=False), nn.ReLU6()], "Conv Clip"),
    "transposed": ([nn.ConvTranspose2d(8, 6, 3, 2, 1, 1, groups=2), nn.BatchNorm2d(6)], "ConvTranspose"),
    "rectifiers": (
        [nn.LeakyReLU(0.2), nn.PReLU(8), nn.ELU(0.5), nn.Softplus()],
        "LeakyRelu PRelu Elu Softplus",
    ),
    "gates": (
        [nn.Hardswish(), nn.Hardsigmoid(), nn.SiLU(), nn.Tanh()],
        "HardSwish HardSigmoid Sigmoid Mul Tanh",
    ),
    "gelu": ([nn.GELU()], "Div Erf Add Mul Mul"),
    "sign bit": ([lambda x: torch.copysign(x, x.relu() * -x)], "Relu Neg Mul Less Div Less Or Abs Neg Where"),
    "pools": ([nn.MaxPool2d(3, 2, 1, ceil_mode=True), nn.AvgPool2d(3, 1, 1)], "MaxPool AveragePool"),
    "head": ([nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(8, 5)], "GlobalAveragePool Reshape Gemm"),
    "instance norm": ([nn.InstanceNorm2d(8, affine=True)], "InstanceNormalization"),
    "group norm": ([nn.GroupNorm(2, 8)], "Reshape InstanceNormalization Reshape Mul Add"),
    "layer norms": ([nn.LayerNorm(10), nn.LayerNorm([6, 10])], "LayerNormalization LayerNormalization"),
    "softmax": ([nn.Softmax(1), nn.LogSoftmax(-1)], "Softmax LogSoftmax"),
    "nearest": ([resize(scale_factor=(2, 3))], "Resize"),
    "bilinear": ([resize(size=(9, 23), mode="bilinear")], "Resize"),
    "corners": ([resize(scale_factor=2, mode="bilinear", align_corners=True)], "Resize"),
    "smaller": ([resize(scale_factor=0.5, mode="bilinear")], "Resize"),
    "bicubic": ([resize(scale_factor=2, mode="bicubic")], "Resize"),
    "shuffle": ([nn.PixelShuffle(2)], "DepthToSpace"),
    "padding": ([nn.ReflectionPad2d((2, 1, 0, 3)), nn.ReplicationPad2d(2)], "Pad Pad"),
}


@pytest.mark.parametrize("name", PLANES)
def test_layer(name, export, assert_close):
    layers, ops = PLANES[name]
    model, x = trained(*layers), torch.randn(2, 8, 6, 10)
    written = export(model, x, profile="npu")
    assert written.ops == Counter(ops.split())
    assert_close(written(x)[0], model(x).numpy(), 1e-5)


def depth_to_space(x):
    """As in Mochi's decoder."""
    batch, channels, frames, height, width = x.shape
    x = x.reshape(batch, channels // 8, 2, 2, 2, frames, height, width).permute(0, 1, 5, 2, 6, 3, 7, 4)
    return x.reshape(batch, channels // 8, 2 * frames, 2 * height, 2 * width)


def norm_each_frame(x):
    frames = x.transpose(1, 2)
    return functional.group_norm(frames.flatten(0, 1), 4).view(frames.shape).transpose(1, 2)


VOLUMES = {
    "strides": [nn.Conv3d(24, 24, 3, 2, 1), nn.BatchNorm3d(24), nn.Conv3d(24, 24, 1, 2)],
    "dilated": [nn.Conv3d(24, 24, 3, 1, 2, 2, groups=24)],
    "transposed": [nn.ConvTranspose3d(24, 24, 2, 2), nn.ConvTranspose3d(24, 24, 3, 2, 1)],
    "pools": [nn.MaxPool3d(3, 2, 1), nn.AvgPool3d(2, 1, 1, count_include_pad=False), nn.MaxPool3d((2, 1, 1))],
    "norms": [nn.InstanceNorm3d(24, affine=True), nn.GroupNorm(4, 24), norm_each_frame],
    "upsampling": [resize(scale_factor=2), resize(size=(7, 9, 20), mode="trilinear")],
    "causal": [lambda x: functional.pad(x, (1, 1, 1, 1, 2, 0), "replicate"), nn.Conv3d(24, 24, 3)],
    "one frame": [lambda x: x[:, :, :1], nn.Conv3d(24, 24, 3, 1, 1), lambda x: torch.cat([x, x], 2)],
    "shuffle": [nn.Conv3d(24, 192, 3, 1, 1), depth_to_space],
    "mochi": [lambda x: x.movedim(1, 4), nn.Linear(24, 192), lambda x: depth_to_space(x.movedim(4, 1))],
    "gate": [
        lambda x: x * x.mean((2, 3, 4), keepdim=True).sigmoid(),
        lambda x: torch.cat([x, x], 1)[:, 5:29],
    ],
}


@pytest.mark.parametrize("batch", [1, 2])
@pytest.mark.parametrize("name", VOLUMES)
def test_frames_stay_in_the_batch(name, batch, export, assert_close):
    model = trained(nn.Conv3d(3, 24, 3, 1, 1), *VOLUMES[name], nn.Conv3d(24, 2, 3, 1, 1))
    x = torch.randn(batch, 3, 5, 6, 7)
    written = export(model, x, profile="npu")
    written.check_rank()
    assert_close(written(x)[0], model(x).numpy(), 1e-5)
    # The result alone goes back to the model's order of axes.
    layers = [node.op_type for node in written.nodes]
    assert "Transpose" not in layers[: len(layers) - layers[::-1].index("Conv")]
    assert ("DepthToSpace" in layers) == (name in ("shuffle", "mochi"))


def test_few_channels_are_stacked_and_each_layer_keeps_one_bias(export):
    model = trained(nn.Conv3d(3, 24, 3, 1, 1), nn.BatchNorm3d(24), nn.ReLU(), nn.Conv3d(24, 8, 3, 1, 1))
    written = export(model, torch.randn(1, 3, 4, 6, 6), profile="npu")
    shapes = {weight.name: list(weight.dims) for weight in written.graph.initializer}
    layers = [[shapes[name] for name in node.input[1:]] for node in written.nodes if node.op_type == "Conv"]
    assert layers == [[[24, 9, 3, 3], [24]], [[8, 24, 3, 3]], [[8, 24, 3, 3]], [[8, 24, 3, 3], [8]]]
    assert written.ops["Add"] == 2 and "Mul" not in written.ops


def test_without_a_profile_3d_layers_stay(export, assert_close):
    model = trained(
        *(nn.Conv3d(3, 8, 3, 1, 1), nn.InstanceNorm3d(8, affine=True), nn.MaxPool3d(2)),
        *(resize(scale_factor=2), nn.ConvTranspose3d(8, 2, 2, 2)),
    )
    x = torch.randn(1, 3, 4, 6, 6)
    written = export(model, x)
    assert [*written.ops] == ["Conv", "InstanceNormalization", "MaxPool", "Resize", "ConvTranspose"]
    assert_close(written(x)[0], model(x).numpy(), 1e-5)


def test_half_floats(export, relative_error):
    model = trained(
        nn.Conv2d(8, 8, 3), nn.ReLU(), nn.Conv2d(8, 8, 3), nn.BatchNorm2d(8), nn.GroupNorm(2, 8)
    ).half()
    x = torch.randn(1, 8, 9, 9).half()
    written, exact = export(model, x, profile="npu"), copy.deepcopy(model).double()(x.double())
    assert [node.op_type for node in written.nodes[:3]] == ["Conv", "Relu", "Conv"]
    assert relative_error(written(x)[0], exact) <= 2 * relative_error(model(x), exact)


def test_channels_last_from_flax(export, assert_close):
    class Net(linen.Module):
        @linen.compact
        def __call__(self, x):
            x = linen.relu(linen.BatchNorm(use_running_average=True)(linen.Conv(8, (3, 3))(x)))
            x = linen.Conv(8, (3, 3))(linen.max_pool(x, (2, 2), (2, 2)))
            return linen.softmax(linen.LayerNorm()(linen.Dense(5)(x.mean((1, 2)))))

    rng = np.random.default_rng(0)
    x = rng.normal(size=(2, 8, 8, 3)).astype(np.float32)
    weights = jax.tree.map(
        lambda w: rng.uniform(0.1, 1, w.shape), jax.eval_shape(Net().init, jax.random.key(0), x)
    )
    written = export(Net().apply, weights, x, parameters=0, profile="npu")
    assert [node.op_type for node in written.nodes] == [
        *("Transpose", "Conv", "Relu", "MaxPool", "Conv", "GlobalAveragePool", "Reshape", "Gemm"),
        *("LayerNormalization", "Softmax"),
    ]
    assert_close(written(x)[0], np.asarray(jax.jit(Net().apply)(weights, x)))
