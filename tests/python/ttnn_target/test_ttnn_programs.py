"""Whole programs: their shapes, their memory, their weights and their messages."""

import numpy as np
import pytest
import torch
from convolution_cases import Axis, Convolution, module_of
from module_writer import ModuleWriter, Value
from stand_in import HAS_WHEEL, Library, MeshDevice, inflation


def group_norm(w, x, grouped_shape, axes):
    grouped = w.reshape(x, grouped_shape)
    kept = [i for i in range(len(grouped_shape)) if i not in axes]
    total = w.reduce("add", grouped, axes, 0)
    mean = w.binary("divide", total, w.fill(grouped.array.size / total.array.size, total))
    centered = w.binary("subtract", grouped, w.broadcast(mean, grouped_shape, kept))
    peak = w.broadcast(w.reduce("maximum", centered, axes, -np.inf), grouped_shape, kept)
    return w.reshape(w.binary("divide", centered, peak), x.array.shape)


def norm_of_whole_frames(w, x):
    _, channels, *rest = x.array.shape
    return group_norm(w, x, [1, 8, channels // 8, *rest], [2, 4, 5])


def norm_in_chunks(w, x):
    """As PyTorch models write it: the frames become the batch, which is cut up."""
    _, channels, frames, *plane = x.array.shape
    batch = w.reshape(w.transpose(x, [0, 2, 1, 3, 4]), [frames, channels, *plane])
    chunks = [w.slice(batch, part, *[slice(None)] * 3) for part in (slice(2), slice(2, None))]
    normed = [group_norm(w, c, [len(c.array), 8, c.array[0].size // 8], [2]) for c in chunks]
    return w.transpose(w.reshape(w.concatenate(normed, 0), [1, frames, channels, *plane]), [0, 2, 1, 3, 4])


def convolve(w, x):
    axes = [Axis(size, 3, low=1, high=1) for size in x.array.shape[2:]]
    case = Convolution(axes, inputs=x.array.shape[1], outputs=32, layouts=["bf012", "oi012", "bf012"])
    weight = w.normal(*case.shapes[1])
    padded = torch.nn.functional.conv3d(torch.tensor(x.array), torch.tensor(weight.array), padding=1)
    y = Value(f"%v{len(w.lines)}", padded.numpy())
    w.lines.append(f"{y.name} = {case.op(x.name, weight.name)}")
    return w.binary("add", y, w.broadcast(w.normal(32), y.array.shape, [1]))


def upsample(w, x):
    _, _, frames, rows, columns = x.array.shape
    last, weight = w.transpose(x, [0, 2, 3, 4, 1]), w.normal(128, 32)
    numbers = "lhs_contracting_dimensions = [4], rhs_contracting_dimensions = [1]"
    y = w.op(
        "dot_general",
        [last, weight],
        last.array @ weight.array.T,
        f"dot_dimension_numbers = #stablehlo.dot<{numbers}>",
    )
    y = w.transpose(w.binary("add", y, w.broadcast(w.normal(128), y.array.shape, [4])), [0, 4, 1, 2, 3])
    y = w.transpose(w.reshape(y, [1, 32, 2, 2, frames, rows, columns]), [0, 1, 4, 5, 2, 6, 3])
    return w.reshape(y, [1, 32, frames, 2 * rows, 2 * columns])


@pytest.mark.parametrize("mode", ["conv2d", "native"])
@pytest.mark.parametrize("norm", [norm_of_whole_frames, norm_in_chunks])
def test_video_decoder_stays_channels_last(run_ttnn, assert_close, norm, mode):
    w = ModuleWriter()
    x = w.normal(1, 32, 3, 8, 8)
    size = x.array.size
    x = convolve(w, x)
    x = upsample(w, w.binary("add", x, convolve(w, norm(w, x))))
    w.expect(convolve(w, w.binary("add", x, convolve(w, norm(w, x)))))
    run = w.check(run_ttnn, assert_close, 1e-4, weights=range(1, len(w.arguments)), flags=["--conv3d", mode])

    assert all(inflation(shape) == 1 for shape in run.library.tiled_shapes if np.prod(shape) >= size / 3)
    # The input, the depth-to-space and the result, each with a wide last axis.
    permuted = [shape for shape in run.library.permuted_shapes if np.prod(shape) >= size / 3]
    assert [shape[-1] % 32 for shape in permuted] == [0, 0, 0]
    assert "largest tiled tensor: f32[" in run.messages


def test_tensors_are_freed_after_their_last_use(run_ttnn, assert_close):
    w = ModuleWriter()
    x = w.normal(4, 4)
    for _ in range(20):
        x = w.binary("add", x, w.op("tanh", [x], np.tanh(x.array)))
    w.expect(x)
    assert w.check(run_ttnn, assert_close).library.most_live == 3


def test_weights_are_named_as_in_their_file_and_prepared_once(command, lower, assert_close):
    case = Convolution([Axis(5, 3, reversed=True)] * 3, layouts=["bf012", "oi012", "bf012"])
    module = module_of([case]).replace(
        f"%w0: {case.types[1]}", f"%w0: {case.types[1]} loc(\"params['a']['w']\")"
    )
    module = module.replace("\n  return", ' loc("decoder.conv"("vae.py":33:12))\n  return')
    x, weight = (np.random.default_rng(0).standard_normal(shape, np.float32) for shape in case.shapes[:2])
    np.savez(command.folder / "weights.npz", **{"a.w": weight})
    source = lower(module, "--weights", "weights.npz").stdout
    forward = source[source.index("def forward") :]
    assert "# vae.py:33:12 in decoder.conv\n" in forward
    assert forward.count("from_torch") == 1
    assert ".flip(" not in forward

    program, device = Library().load(source), MeshDevice()
    for factor in (1, -2):
        prepared = program.prepare({"a.w": torch.tensor(factor * weight)}, device)
        for _ in range(2):
            assert_close(
                program.forward(prepared, [torch.tensor(x)], device)[0].numpy(),
                case.reference(x, factor * weight),
            )
    with pytest.raises(
        ValueError, match=r"arg0 must have shape \[1, 2, 5, 5, 5\], but has \[1, 5, 5, 5, 2\]"
    ):
        program.forward(prepared, [torch.zeros(1, 5, 5, 5, 2)], device)


def test_everything_without_a_lowering_is_reported_at_once(lower):
    integers = Convolution([Axis(4, 2)] * 3, element="i32", result_element="i32")
    module = module_of([integers]).replace("\n  return %y0", f"""
      %z = stablehlo.popcnt %y0 : {integers.types[2]} loc("net.py":7:1)
      return %z""")  # fmt: skip
    assert lower(module, status=1).stderr.splitlines() == [
        "model.mlir:2:9: error: stablehlo.convolution cannot be lowered to TTNN: TTNN convolves only floats",
        "net.py:7:1: error: stablehlo.popcnt cannot be lowered to TTNN: "
        "the target has nothing that computes it",
    ]


@pytest.mark.skipif(not HAS_WHEEL, reason="needs the ttnn package: make test-ttnn")
@pytest.mark.parametrize(
    ("arguments", "keywords"),
    [([[1, 2]], {"shape": [1]}), ([2.0], {}), ([[1, 2]], {"keepdim": True}), ([], {})],
)
def test_the_check_of_bindings_can_fail(arguments, keywords):
    import wheel_facts

    x = Library().tensor(torch.zeros(2), "float32", "tile")
    wheel_facts.check_binding("reshape", [x, [1, 2]], {})
    with pytest.raises(AssertionError, match=r"no binding of ttnn\.reshape"):
        wheel_facts.check_binding("reshape", [x, *arguments], keywords)


def test_a_complex_signature_is_refused_as_the_user_wrote_it(command):
    module = """func.func @main(%x: tensor<2xcomplex<f32>>) -> tensor<2xf32> {
      %0 = stablehlo.real %x : (tensor<2xcomplex<f32>>) -> tensor<2xf32>
      return %0 : tensor<2xf32>
    }"""
    done = command("compile", command.write("m.mlir", module), "--target", "ttnn", "-o", "m.py", status=1)
    assert "@main cannot be lowered to TTNN: it takes or gives complex<f32>[2]" in done.stderr
