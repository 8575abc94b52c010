"""An exported program keeps its dynamic axes, for Faltung and for XLA, or is refused."""

import io
import warnings

import faltung
import numpy as np
import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch.export import Dim
from torch.utils._pytree import tree_leaves

pytestmark = pytest.mark.usefixtures("inference")


class Function(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.function = function

    def forward(self, x):
        return self.function(x)


def program_of(model, shape, axes):
    model = model if isinstance(model, nn.Module) else Function(model)
    return torch.export.export(model.eval(), (torch.randn(shape),), dynamic_shapes=(axes,))


def arguments_of(exported, *inputs):
    return [x.numpy() for x in (*inputs, *exported.weights.values())]


def refine(text, arguments):
    """Gives the arguments their shapes, and leaves the rest to XLA, as JAX does for its own exports."""
    from jax.extend.mlir import ir, refine_polymorphic_shapes
    from jax.interpreters.mlir import make_ir_context

    with make_ir_context(), ir.Location.unknown():
        module = ir.Module.parse(text)
        (main,) = module.body
        for argument, array in zip(main.arguments, arguments, strict=True):
            argument.set_type(ir.RankedTensorType.get(array.shape, argument.type.element_type))
        kind = ir.FunctionType.get([argument.type for argument in main.arguments], main.type.results)
        main.attributes["function_type"] = ir.TypeAttr.get(kind)
        return refine_polymorphic_shapes(module.operation.get_asm(print_generic_op_form=True).encode())


@pytest.fixture
def check(run_module, run_xla, assert_close):
    """check(exported, model, *inputs) holds both Faltung and XLA to eager PyTorch."""

    def run(exported, model, *inputs):
        arguments = arguments_of(exported, *inputs)
        wanted = tree_leaves(model(*inputs))
        for results in (
            run_module(exported.text, arguments),
            run_xla(refine(exported.text, arguments), arguments),
        ):
            for got, want in zip(results, wanted, strict=True):
                assert_close(got, want.numpy(), label=[x.shape for x in inputs])

    return run


@pytest.fixture
def refusal(command):
    """refusal(exported, *shapes) is what the command says of inputs that the model does not take."""

    def run(exported, *shapes):
        flags = [part for shape in shapes for part in ("--shape", shape)]
        return command("inspect", command.write("model.mlir", exported.text), *flags, status=1).stderr

    return run


def make_resnet():
    from torchvision.models.resnet import BasicBlock

    stem = nn.Conv2d(3, 4, 7, 2, 3), nn.BatchNorm2d(4), nn.ReLU(), nn.MaxPool2d(3, 2, 1)
    blocks = BasicBlock(4, 4), BasicBlock(4, 8, 2, nn.Conv2d(4, 8, 1, 2))
    return nn.Sequential(*stem, *blocks, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(8, 5))


def make_unet():
    from dynamic_network_architectures.architectures.unet import PlainConvUNet

    options = {"conv_bias": True, "norm_op": nn.InstanceNorm3d, "norm_op_kwargs": {"affine": True}}
    return PlainConvUNet(1, 2, (4, 8), nn.Conv3d, 3, (1, 2), 1, 3, 1, nonlin=nn.LeakyReLU, **options)


def make_decoder():
    from diffusers.models.autoencoders.vae import Decoder

    return Decoder(4, 3, ("UpDecoderBlock2D",) * 2, (4, 4), layers_per_block=0, norm_num_groups=2)


def make_hifigan():
    from transformers import SpeechT5HifiGan, SpeechT5HifiGanConfig

    layers = {"upsample_rates": [4], "upsample_kernel_sizes": [8], "upsample_initial_channel": 8}
    blocks = {"resblock_kernel_sizes": [3], "resblock_dilation_sizes": [[1, 3]]}
    return SpeechT5HifiGan(SpeechT5HifiGanConfig(model_in_dim=6, initializer_range=0.2, **layers, **blocks))


def across_the_batch(x):
    folded = x.transpose(0, 1).reshape(3, -1)
    counted = x + torch.arange(x.shape[0])[:, None, None]
    return x.mean(0), x.sum(0) / x.shape[0], folded.softmax(1), x.flatten(0, 1), x[-1], counted


def moving_data(x):
    rows = x[:, 1::2], F.pad(x, (0, 0, 2, 1), mode="reflect"), F.pad(x, (1, 0, x.shape[0], 0))
    return *rows, x[:, :, [0, 2]], x.flip(1), x.argmax(1), x.topk(2)[0], torch.einsum("bic,bjc->bij", x, x)


@pytest.mark.parametrize(
    ("make", "axes", "shapes"),
    [
        (
            make_resnet,
            {0: Dim("batch", max=8), 2: Dim.AUTO, 3: Dim.AUTO},
            [(2, 3, 32, 32), (1, 3, 37, 50), (3, 3, 20, 23), (7, 3, 32, 32)],
        ),
        (
            make_unet,
            {0: Dim("batch"), 2: 2 * Dim("half", min=2, max=64)},
            [(2, 1, 8, 4, 4), (1, 1, 4, 4, 4), (3, 1, 10, 4, 4), (7, 1, 6, 4, 4)],
        ),
        (
            make_decoder,
            {0: Dim.AUTO, 3: Dim.AUTO},
            [(2, 4, 4, 4), (1, 4, 4, 7), (3, 4, 4, 2), (7, 4, 4, 5)],
        ),
        (make_hifigan, {0: Dim("batch"), 1: Dim.AUTO}, [(2, 9, 6), (1, 30, 6), (3, 1, 6), (7, 4, 6)]),
        (lambda: across_the_batch, {0: Dim("batch")}, [(2, 3, 4), (1, 3, 4), (3, 3, 4), (7, 3, 4)]),
        (lambda: moving_data, {0: Dim.AUTO, 1: Dim.AUTO}, [(2, 8, 4), (3, 5, 4), (7, 12, 4)]),
    ],
    ids=["resnet", "unet", "decoder", "hifigan", "across_the_batch", "moving_data"],
)
def test_one_export_serves_every_size(check, make, axes, shapes):
    model = make()
    exported = faltung.export(program_of(model, shapes[0], axes))
    sizes = ["?" if axis in axes else str(size) for axis, size in enumerate(shapes[0])]
    assert f"%arg0: tensor<{'x'.join(sizes)}xf32>" in exported.text
    for shape in shapes:
        check(exported, model, torch.randn(shape))


def test_sizes_outside_the_range_are_refused(check, refusal):
    exported = faltung.export(program_of(torch.sin, (4, 2), {0: Dim("batch", min=3, max=5)}))
    for batch in (3, 5):
        check(exported, torch.sin, torch.randn(batch, 2))
    assert "needs x.shape[0] >= 3, but x.shape[0] is 2" in refusal(exported, "x=2x2")
    assert "needs x.shape[0] <= 5, but x.shape[0] is 6" in refusal(exported, "x=6x2")
    with pytest.raises(Exception, match=r"x.shape\[0\] <= 5"):
        refine(exported.text, [np.zeros((6, 2), np.float32)])


def test_range_of_two_sizes(check):
    def centre(x):
        return x - x.mean(0)

    exported = faltung.export(program_of(centre, (2, 3), {0: Dim("batch", min=1, max=2)}))
    for batch in (1, 2):
        check(exported, centre, torch.randn(batch, 3))


class Pair(nn.Module):
    def forward(self, x, *, more):
        return x[:, 1:] * more["y"] + more["z"].sum(1, keepdim=True)


def test_related_inputs_by_keyword(check, refusal):
    batch, length = Dim("batch"), Dim("length", min=2, max=50)
    shapes = {"x": {0: batch, 1: length + 1}, "more": {"y": {0: batch, 1: length}, "z": {0: batch}}}
    x, y, z = torch.randn(2, 5), torch.randn(2, 4), torch.randn(2, 3)
    program = torch.export.export(Pair(), (x,), {"more": {"y": y, "z": z}}, dynamic_shapes=shapes)
    exported = faltung.export(program, x, kwargs={"more": {"y": y, "z": z}})
    inputs = torch.randn(3, 8), torch.randn(3, 7), torch.randn(3, 3)
    check(exported, lambda x, y, z: Pair()(x, more={"y": y, "z": z}), *inputs)
    assert "more.1.shape[0] == x.shape[0]" in refusal(exported, "x=3x8", "more.0=3x7", "more.1=4x3")
    assert "x.shape[1] is 9" in refusal(exported, "x=3x9", "more.0=3x7", "more.1=3x3")


class Branching(nn.Module):
    def forward(self, *inputs):
        (x,) = inputs
        return x.sin() if x.shape[1] % 3 == 1 else x.cos()


def test_guards_of_a_loaded_program_hold(check, refusal):
    file = io.BytesIO()
    traced = torch.export.export(Branching(), (torch.randn(2, 7),), dynamic_shapes=(({1: Dim.AUTO},),))
    torch.export.save(traced, file)
    exported = faltung.export(torch.export.load(file))
    check(exported, Branching(), torch.randn(2, 10))
    assert "% 3" in refusal(exported, "arg0=2x9")


def test_window_larger_than_its_input_is_refused(refusal):
    exported = faltung.export(program_of(nn.Conv1d(2, 2, 5), (1, 2, 20), {2: Dim.AUTO}))
    assert "shape[2] is 4" in refusal(exported, "arg0=1x2x4")


def bilinear(x):
    return F.interpolate(x, scale_factor=2, mode="bilinear")


def scaled(x):
    return x / x.shape[2] ** 0.5


def padded_to_even(x):
    return F.pad(x, (0, 0, 0, x.shape[2] % 2)).sin()


def pooled_unevenly(x):
    return F.avg_pool2d(x, 2, ceil_mode=True)


def sorted_rows(x):
    return x.sort(2)[0]


@pytest.mark.parametrize(
    ("function", "words"),
    [
        (bilinear, "gather: a table"),
        (scaled, "divide: a number"),
        (padded_to_even, "pad: what is computed"),
        (pooled_unevenly, "a table"),
        (sorted_rows, "top_k: its attribute k"),
    ],
)
def test_axis_that_cannot_stay_is_named(check, function, words):
    with pytest.raises(faltung.UnsupportedError) as caught:
        faltung.export(program_of(function, (2, 3, 10, 4), {0: Dim.AUTO, 2: Dim.AUTO}))
    message = str(caught.value)
    assert f"{__file__}:{Function.forward.__code__.co_firstlineno + 1}:" in message and words in message
    assert "x.shape[2] goes" in message and "x.shape[0]" not in message and "program.module()" in message
    exported = faltung.export(program_of(function, (2, 3, 10, 4), {0: Dim.AUTO}))
    check(exported, function, torch.randn(1, 3, 10, 4))


def test_minimum_is_not_lost_however_late_it_starts(check):
    def capped(most):
        return lambda x: x / torch.sym_min(x.shape[0], most)

    exported = faltung.export(program_of(capped(500), (9,), {0: Dim.AUTO}))
    for length in (499, 501):
        check(exported, capped(500), torch.randn(length))
    with pytest.raises(faltung.UnsupportedError, match=r"min\(1000000, x.shape\[0\]\) takes another course"):
        faltung.export(program_of(capped(10**6), (9,), {0: Dim.AUTO}))


def test_size_one_is_kept_on_the_axes_where_it_is_no_special_case(check, refusal):
    def squeezed(x):
        return x.squeeze(1).sin()

    exported = faltung.export(program_of(squeezed, (2, 3), {0: Dim.AUTO, 1: Dim.AUTO}))
    check(exported, squeezed, torch.randn(1, 5))
    assert "x.shape[1] >= 2" in refusal(exported, "x=2x1")
    with pytest.raises(faltung.UnsupportedError, match=r"x.shape\[1\] goes from \d+ to 1"):
        faltung.export(program_of(squeezed, (2, 3), {1: Dim("width")}))


def test_ways_to_one_size():
    program, x = program_of(nn.Conv1d(2, 3, 3), (2, 2, 8), {0: Dim("batch")}), torch.randn(5, 2, 8)
    with warnings.catch_warnings(action="error"):
        assert "?" not in faltung.export(program.module(), x).text
        assert "tensor<5x3x6xf32>" in faltung.legalize(program, x, profile="conv2d")
    with pytest.warns(UserWarning, match="its example alone") as caught:
        assert "tensor<2x3x6xf32>" in faltung.legalize(program, profile="conv2d")
        faltung.compile(program, target="ttnn")
    assert [warning.filename for warning in caught] == [__file__] * 2


def test_compiled_program_takes_what_pytorch_takes(assert_close):
    model = nn.Sequential(nn.Conv1d(2, 3, 3), nn.Flatten(0, 1))
    program = program_of(model, (4, 2, 8), {0: Dim("batch", min=3, max=6)})
    fast = faltung.compile(program)
    for shape in [(2, 2, 8), (7, 2, 8), (4, 2, 9)]:
        with pytest.raises(AssertionError) as theirs:
            program.module()(torch.randn(shape))
        with pytest.raises(AssertionError) as ours:
            fast(torch.randn(shape))
        assert str(ours.value) == str(theirs.value)
    for batch in range(3, 7):
        x = torch.randn(batch, 2, 8)
        assert_close(fast(x).numpy(), model(x).numpy())
