"""The operators that PyTorch picks for CUDA tensors alone, and the layouts that it gives their results."""

import faltung
import pytest
import torch
from faltung.torch.recording.forms import Form
from faltung.torch.recording.inference import infer_by_fake_tensors
from faltung.torch.recording.placeholders import Geometry
from faltung.torch.recording.shape_rules import SHAPE_RULES, infer_by_rule
from test_torch_shape_rules import Draw
from torch import nn
from torch.nn import functional
from torch.utils._pytree import tree_leaves, tree_map_only

from support import assert_near, on_cpu

aten = torch.ops.aten


class Layers(nn.Module):
    def __init__(self, *layers):
        super().__init__()
        self.layers = nn.ModuleList(layers)

    def forward(self, x):
        return [layer(x) for layer in self.layers]


def run_export(model, *inputs):
    """The recording of a CUDA model, on the CPU target, which is far quicker than Triton's interpreter."""
    exported = faltung.export(model, *inputs)
    weights = {name: weight.cpu().numpy() for name, weight in exported.weights.items()}
    results = faltung.compile(exported.text, weights=weights)(*(x.cpu().numpy() for x in inputs))
    return [torch.from_numpy(result) for result in tree_leaves(results)]


def test_recurrent_networks_and_their_cells():
    networks = nn.LSTM(3, 4, 2, bidirectional=True, proj_size=2), nn.GRU(3, 4), nn.RNN(3, 4, bias=False)
    model, x = Layers(*networks, nn.LSTMCell(3, 4), nn.GRUCell(3, 4)).eval(), torch.randn(2, 3)
    want = model(x)
    assert_near(run_export(model.cuda(), x.cuda()), want)


def test_a_recurrent_network_has_the_type_of_autocast():
    model, x = nn.LSTM(3, 4).eval(), torch.randn(2, 1, 3)
    want = model(x)
    with torch.autocast("cuda", torch.float16):
        got = faltung.compile(model.cuda())(x.cuda())
    assert {result.dtype for result in tree_leaves(got)} == {torch.float16}
    assert_near(got, want)


def test_layers_that_go_to_cudnn_or_a_fused_kernel():
    norms = Layers(nn.BatchNorm2d(2), nn.InstanceNorm2d(2, affine=True), nn.RMSNorm(2)).eval()
    x, grid, weight = torch.randn(1, 2, 5, 2), torch.randn(1, 3, 3, 2), torch.randn(4, 1, 3, 1)

    def layers(x, grid, weight):
        if x.is_cuda:
            convolved = torch.cudnn_convolution(x, weight, [1, 0], [2, 1], [1, 1], 2, False, False, True)
        else:
            convolved = functional.conv2d(x, weight, None, (2, 1), (1, 0), groups=2)
        fused = aten._fused_rms_norm(x, [2], None, 1e-3)[0]
        return norms(x), functional.grid_sample(x, grid, align_corners=True), convolved, fused

    want = layers(x, grid, weight)
    norms.cuda()
    assert_near(run_export(layers, x.cuda(), grid.cuda(), weight.cuda()), want)


def test_each_kernel_of_attention():
    def kernels(query, key, value, bias):
        return (
            functional.scaled_dot_product_attention(query, key, value, bias),
            aten._scaled_dot_product_efficient_attention(query, key, value, bias, False)[0],
            aten._scaled_dot_product_cudnn_attention(query, key, value, bias, False)[0],
            aten._scaled_dot_product_flash_attention(query, key, value, 0.0, True, scale=0.5)[0],
        )

    *operands, bias = (torch.randn(1, 2, 8, 8).half().cuda() for _ in range(4))
    wide = [x.float() for x in on_cpu(operands)]
    biased = functional.scaled_dot_product_attention(*wide, bias.cpu().float())
    causal = functional.scaled_dot_product_attention(*wide, is_causal=True, scale=0.5)
    assert_near(run_export(kernels, *operands, bias), [biased] * 3 + [causal])

    def uneven(x):
        return aten._scaled_dot_product_flash_attention(x[:, :, :4], x, x, 0.0, True)[0]

    with pytest.raises(faltung.UnsupportedError, match="its causal mask ends at the last key"):
        faltung.compile(uneven, bias)


def test_nearest_resizing_has_no_special_case_for_a_doubled_axis():
    x = torch.arange(16.0).view(1, 1, 4, 4)
    places = (torch.arange(8) * torch.tensor(1 / 2.2)).long()
    want = x[:, :, places][..., places]
    assert not torch.equal(want, functional.interpolate(x, scale_factor=2.2))
    assert_near(run_export(lambda x: functional.interpolate(x, scale_factor=2.2), x.cuda()), want)


@pytest.mark.parametrize("op", SHAPE_RULES, ids=str)
def test_a_shape_rule_agrees_with_fake_tensors(op):
    draw, gpu, answers = Draw(str(op)), torch.device("cuda", 0), 0
    while answers < 10:
        args, kwargs = draw.arguments(op)
        args = tree_map_only(torch.Tensor, lambda x: Geometry.of(x).on(gpu), args)
        form = Form.of(op, args, kwargs | ({"device": gpu} if "device" in kwargs else {}), [])
        if (answer := infer_by_rule(form)) is not None:
            assert answer == infer_by_fake_tensors(form), form.text
            answers += 1
