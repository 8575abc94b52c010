"""Every subcommand on ONNX."""

import json

import numpy as np
import onnx
import pytest
from onnx_texts import draw, inputs_of_network, model_of, network, reference
from safetensors.numpy import load_file

INPUTS = inputs_of_network()
WANTED = dict(zip(["features", "out/flat"], reference(network(), INPUTS), strict=True))


@pytest.fixture(autouse=True)
def files(command):
    # It is told by its content, not by its name.
    onnx.save(
        network(), command.folder / "model.bin", save_as_external_data=True, size_threshold=0, location="data"
    )
    np.savez(command.folder / "inputs.npz", **INPUTS)
    np.savez(command.folder / "wanted.npz", **WANTED)


def test_results_keep_their_names_in_a_compiled_model_too(command, assert_close):
    command("compile", "model.bin", "--shape=image=2x3x20", "--shape=image=1x3x7", "-o", "saved")
    for model in ("model.bin", "saved"):
        command("run", model, "--input", "inputs.npz", "--output", "out.npz", "--expect", "wanted.npz")
        with np.load(command.folder / "out.npz") as results:
            assert results.files == list(WANTED)
            assert_close(results["features"], WANTED["features"])


def test_a_result_that_is_given_twice_goes_by_position(command):
    command.write("m.onnx", model_of("g () => (y, y) { y = Neg(w) }", w=draw(2)).SerializeToString())
    command("run", "m.onnx", "--output", "out.npz")
    assert np.load(command.folder / "out.npz").files == ["result0", "result1"]


def test_inputs_in_order_and_a_model_from_a_pipe(command):
    for name, value in INPUTS.items():
        np.save(command.folder / name, value)
    content = network().SerializeToString()
    command(
        "run", "-", "-i", "image.npy", "-i", "gain.npy", "--expect", "wanted.npz", input=content, text=False
    )


def test_inspect_and_bench(command):
    report = json.loads(command("inspect", "model.bin", "--shape", "image=4x3x9", "--json").stdout)
    assert [(entry["name"], entry["type"]) for entry in report["arguments"][:3]] == [
        ("image", "f32[4,3,9]"),
        ("gain", "f32[4,1,1]"),
        ("first", "f32[8,3,3]"),
    ]
    assert "hidden" in command("bench", "model.bin", "--input", "inputs.npz", "--runs", 1, "--profile").stdout


def test_a_shape_that_is_missing_or_contradicted(command):
    assert (
        "'image' is f32[batch,3,length], so its shape must be given"
        in command("inspect", "model.bin", status=1).stderr
    )
    assert "cannot be f32[1,2,9]" in command("inspect", "model.bin", "--shape=image=1x2x9", status=1).stderr
    assert (
        "f32[2,3,20]"
        in command("run", "model.bin", "--shape=image=2x3x9", "-i", "inputs.npz", status=1).stderr
    )


def test_a_weight_can_be_replaced(command):
    np.savez(command.folder / "second.npz", second=-draw(8, 8, 3))
    np.savez(command.folder / "negated.npz", **{name: -value for name, value in WANTED.items()})
    command("run", "model.bin", "-i", "inputs.npz", "-i", "second.npz", "--expect", "negated.npz")


def test_no_output_replaces_the_weights(command):
    before = (command.folder / "data").read_bytes()
    done = command("compile", "model.bin", "--shape=image=2x3x20", "-o", "data", status=1)
    assert "would replace the weights of model.bin" in done.stderr
    assert (command.folder / "data").read_bytes() == before


def test_legalize_writes_the_weights_beside_the_text(command):
    command("legalize", "model.bin", "--shape=image=2x3x20", "--profile=conv2d", "-o", "2d.mlir", "--verify")
    command(
        "run", "2d.mlir", "--weights", "2d.mlir.safetensors", "-i", "inputs.npz", "--expect", "wanted.npz"
    )


def test_a_ttnn_program(command):
    command("compile", "model.bin", "--shape=image=2x3x20", "--target=ttnn", "-o", "program.py")
    assert "ttnn.conv" in (command.folder / "program.py").read_text()
    assert sorted(load_file(command.folder / "program.py.safetensors")) == ["bias", "first", "second"]


def test_onnx_for_an_npu_has_the_weights_and_the_names(command, assert_close):
    command("legalize", "model.bin", "--shape=image=2x3x20", "--profile=npu", "-o", "npu.onnx", "--verify")
    assert_close(reference(command.folder / "npu.onnx", INPUTS)[0], WANTED["features"])
    assert [output.name for output in onnx.load(command.folder / "npu.onnx").graph.output] == list(WANTED)
    assert not list(command.folder.glob("*.safetensors"))
