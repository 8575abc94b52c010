"""What the command and the package write, and what they refuse."""

import faltung
import jax
import numpy as np
import onnx
import pytest
from faltung import native
from written_models import Written

MODEL = """
func.func @main(%x: tensor<1x2x4x5x5xf32> {faltung.name = "clip"},
                %w: tensor<32x2x3x3x3xf32> {faltung.name = "filter"},
                %s: tensor<32xf32> {faltung.name = "scale"})
    -> (tensor<1x32x2x3x3xf32> {faltung.name = "scores:0"}, tensor<1x2x4x5x5xf32>) {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, f, 0, 1, 2]x[o, i, 0, 1, 2]->[b, f, 0, 1, 2],
      window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<1x2x4x5x5xf32>, tensor<32x2x3x3x3xf32>) -> tensor<1x32x2x3x3xf32>
  %t = stablehlo.broadcast_in_dim %s, dims = [1] : (tensor<32xf32>) -> tensor<1x32x2x3x3xf32>
  %z = stablehlo.multiply %y, %t : tensor<1x32x2x3x3xf32>
  return %z, %x : tensor<1x32x2x3x3xf32>, tensor<1x2x4x5x5xf32>
}
"""
rng = np.random.default_rng(0)
X, FILTER, SCALE = (
    rng.normal(size=size).astype(np.float32) for size in [(1, 2, 4, 5, 5), (32, 2, 3, 3, 3), 32]
)
WEIGHTS = {"filter": FILTER, "scale": SCALE}
LEGALIZE = "legalize", "in.mlir", "--profile", "npu"


@pytest.fixture
def check(command, run_xla, assert_close):
    """Checks a file of the command's folder, where the model and its weights are."""
    command.write("in.mlir", MODEL)
    np.savez(command.folder / "weights.npz", **WEIGHTS)

    def check_file(name, *inputs):
        written = Written(command.folder / name)
        scores, same = written(X, *inputs)
        assert_close(scores, run_xla(MODEL, [X, FILTER, SCALE])[0])
        np.testing.assert_array_equal(same, X)
        return written

    return check_file


def test_the_ending_chooses_onnx(command, check):
    printed = command(*LEGALIZE, "--weights", "weights.npz", "-o", "out.onnx", "--verify").stdout
    assert "ONNX opset 17" in printed and "Conv 1," in printed and "result0 matches" in printed
    written = check("out.onnx")
    written.check_rank()
    assert [value.name for value in written.graph.input] == ["clip"]
    assert [value.name for value in written.graph.output] == ["scores:0", "result1"]
    assert "Mul" not in written.ops


def test_compile_keeps_3d_convolutions(command, check):
    command("compile", "in.mlir", "-w", "weights.npz", "--target", "onnx", "--opset", 21, "-o", "out")
    assert check("out").ops == {"Conv": 1, "Identity": 1}
    assert onnx.load(command.folder / "out").opset_import[0].version == 21


def test_weights_without_values_become_inputs(command, check):
    flags = "--argument-types", "main=input,parameter*2", "--verify"
    assert (
        "become inputs of the ONNX model: filter, scale"
        in command(*LEGALIZE, *flags, "-o", "out.onnx").stderr
    )
    check("out.onnx", FILTER, SCALE).check_rank()


def test_external_weights(command, check):
    (command.folder / "sub").mkdir()
    command(*LEGALIZE, "-w", "weights.npz", "--external-weights", "-o", "sub/out.onnx")
    (command.folder / "sub").rename(command.folder / "moved")
    check("moved/out.onnx")
    assert (command.folder / "moved/out.onnx").stat().st_size < FILTER.nbytes
    assert (command.folder / "moved/out.onnx.data").stat().st_size == FILTER.nbytes


def test_from_onnx_to_onnx(command, check):
    command(
        "compile", "in.mlir", "-w", "weights.npz", "--target", "onnx", "--external-weights", "-o", "3d.onnx"
    )
    command("legalize", "3d.onnx", "--profile", "npu", "-o", "2d.onnx", "--verify")
    check("2d.onnx").check_rank()
    assert (
        "result0 matches"
        in command("legalize", "3d.onnx", "--profile", "npu", "-o", "2d.mlir", "--verify").stdout
    )
    faltung.compile(command.folder / "3d.onnx", target="onnx", profile="npu").save(
        command.folder / "again.onnx"
    )
    assert check("again.onnx").graph.output[0].name == "scores:0"


def test_a_compiled_model_brings_its_entry_and_its_weights(command, check):
    command.write("two.mlir", MODEL.replace("@main", "@other") + "func.func @main() { return }")
    command("compile", "two.mlir", "--entry", "other", "-w", "weights.npz", "-o", "m.faltung")
    done = command("legalize", "m.faltung", "--profile", "npu", "-o", "out.onnx", "--verify")
    assert "result0 matches" in done.stdout
    assert [value.name for value in check("out.onnx").graph.input] == ["clip"]
    refused = command("compile", "m.faltung", "--entry", "main", "--target", "onnx", "-o", "no", status=1)
    assert "is already compiled, for @other" in refused.stderr


def test_given_weights_replace_those_of_a_compiled_model(command, check):
    np.savez(command.folder / "old.npz", filter=-FILTER, scale=SCALE)
    command("compile", "in.mlir", "-w", "old.npz", "-o", "m.faltung")
    command("compile", "m.faltung", "-w", "weights.npz", "--target", "onnx", "-o", "out.onnx")
    check("out.onnx")


def test_from_python(command, check):
    model = faltung.compile(MODEL, weights=WEIGHTS, target="onnx", profile="npu", external_weights=True)
    assert "Conv 1" in model.summary
    faltung.save(model, command.folder / "out.onnx")
    check("out.onnx")
    assert (command.folder / "out.onnx.data").exists()
    with pytest.raises(faltung.Error, match=r"\(scale\) is f32\[3\], but must be f32\[32\]"):
        faltung.compile(MODEL, weights=WEIGHTS | {"scale": SCALE[:3]}, target="onnx")
    with pytest.raises(faltung.Error, match="No such file"):
        model.save(command.folder / "missing" / "out.onnx")


def test_the_c_function_that_compiles_gives_the_bytes(command, check):
    command.write("out.onnx", native.compiler.compile(MODEL.encode(), "model", {"target": "onnx"}))
    check("out.onnx", FILTER, SCALE)


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ("--profile npu -o out.onnx --memory-limit 1M", 2, "the target 'onnx' takes no --memory-limit"),
        ("--profile npu -o out.onnx --opset 12", 2, "--opset must be '17', '13'"),
        ("--profile npu -o out.mlir --opset 13", 2, "--opset is for an output that ends in .onnx"),
        ("--profile other -o out.onnx", 1, "profile 'other' is neither built in"),
        ('--profile {"convolutions":[],"max_rank":3} -o out.onnx', 1, "a whole number of at least 4"),
        ("--profile npu -o out.onnx -w weights.npz --external-weights --verify", 1, "weights are external"),
    ],
)
def test_refusals(command, check, flags, status, message):
    assert message in command("legalize", "in.mlir", *flags.split(), status=status).stderr
    assert not [*command.folder.glob("out*")]


def test_a_streamed_model_keeps_the_limit_on_the_rank(command, run_xla, assert_close):
    def layers(x, w):
        for _ in range(3):
            x = jax.nn.relu(jax.lax.conv(x, w, (1, 1, 1), "SAME"))
        return x[:, :1]

    x, w = (rng.normal(size=size).astype(np.float32) for size in [(1, 1, 64, 16, 16), (20, 20, 3, 3, 3)])
    text = jax.jit(lambda x, w: layers(x * np.ones((1, 20, 1, 1, 1), np.float32), w)).lower(x, w).as_text()
    streamed = faltung.legalize(text, profile="npu", memory_limit="2M")
    wanted = run_xla(text, [x, w])[0]
    assert "stablehlo.while" in streamed
    assert_close(run_xla(streamed, [x, w])[0], wanted)
    faltung.compile(streamed, target="onnx", profile="npu").save(command.folder / "out.onnx")
    written = Written(command.folder / "out.onnx")
    written.check_rank()
    assert_close(written(x, w)[0], wanted)
