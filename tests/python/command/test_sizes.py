"""A compiled model with several sizes, as the command makes and runs it."""

import json

import numpy as np
import pytest
from artifact_reader import read_artifact
from small_models import BATCHED, result_of, save_batched

SHAPES = ["--shape", "x=2x16", "--shape", "x=1x16", "--shape", "x=5x16"]


@pytest.fixture
def weight(command):
    weight = save_batched(command)
    command("compile", "batched.mlir", "-w", "weights.npz", *SHAPES, "-o", "m.faltung")
    return weight


def draw_input(command, batch):
    x = np.random.default_rng(batch).standard_normal((batch, 16), np.float32)
    np.save(command.folder / "x.npy", x)
    return x.astype(np.float64)


def inputs_of(command, *arguments):
    return [size["inputs"] for size in json.loads(command("inspect", *arguments, "--json").stdout)["sizes"]]


def test_the_input_chooses(command, weight, assert_close):
    for batch in (1, 2, 5):
        x = draw_input(command, batch)
        assert_close(result_of(command, "m.faltung", "-i", "x.npy"), x @ weight.T)
    timed = command("bench", "m.faltung", "-i", "x.npy", "--runs", 1, "--json")
    assert (json.loads(timed.stdout)["flops"], timed.stderr) == (2 * 5 * 16 * 24, "")
    assert (
        "of 3 sizes, this is the one for f32[2,16]; --shape chooses another"
        in command("bench", "m.faltung", "--runs", 1).stderr
    )
    assert (
        "--shape gives x another shape"
        in command("run", "m.faltung", "-i", "x.npy", "--shape", "x=2x16", status=1).stderr
    )
    draw_input(command, 3)
    assert command("run", "m.faltung", "-i", "x.npy", status=1).stderr == (
        "error: the model is not compiled for f32[3,16]\n"
        "note: it is compiled for f32[2,16], f32[1,16], f32[5,16]\n"
    )


def test_the_weights_and_the_source_are_there_once(command, weight):
    content = (command.folder / "m.faltung").read_bytes()
    assert (content.count(weight.tobytes()), content.count(BATCHED.encode())) == (1, 1)
    for sections in read_artifact(content):
        assert (sections["WGHT"], sections["SRCE"]) == ({0: weight.tobytes()}, {0: BATCHED.encode()})


def test_inspect_lists_the_sizes_and_shows_one(command, weight):
    assert inputs_of(command, "m.faltung") == [["f32[2,16]"], ["f32[1,16]"], ["f32[5,16]"]]
    assert inputs_of(command, "batched.mlir", "-w", "weights.npz", *SHAPES) == inputs_of(command, "m.faltung")
    text = command("inspect", "m.faltung").stdout
    assert text.startswith("sizes: 3, of which the first is shown below\n")
    assert "f32[5,16]  ->  f32[5,24]" in text
    one = command("inspect", "m.faltung", "--shape", "x=5x16").stdout
    assert one.startswith("signature") and "f32[5,24]" in one and "f32[2,24]" not in one


def test_compile_replaces_the_weights_of_all_sizes_and_drops_some(command, weight, assert_close):
    np.savez(command.folder / "other.npz", w=-weight)
    command("compile", "m.faltung", "-w", "other.npz", *SHAPES[2:], "-o", "m.faltung")
    assert inputs_of(command, "m.faltung") == [["f32[1,16]"], ["f32[5,16]"]]
    x = draw_input(command, 5)
    assert_close(result_of(command, "m.faltung", "-i", "x.npy"), -x @ weight.T)
    assert_close(result_of(command, "m.faltung", "-i", "x.npy", "-w", "weights.npz"), x @ weight.T)


def test_the_shapes_of_several_arguments_go_together(command):
    types = "tensor<?xf32>, tensor<?xf32>, tensor<?xf32>"
    arguments = ", ".join(f'%{name}: tensor<?xf32> loc("{name}")' for name in "abc")
    command.write("m.mlir", f"func.func @main({arguments}) -> ({types}) {{ return %a, %b, %c : {types} }}")
    flags = [f"--shape={shape}" for shape in ("a=1", "a=2", "b=7", "c=3", "c=4")]
    assert inputs_of(command, "m.mlir", *flags) == [
        ["f32[1]", "f32[7]", "f32[3]"],
        ["f32[2]", "f32[7]", "f32[4]"],
    ]
    for arguments, message in [
        (["inspect", "--shape=a=5"], "names 3 sizes, but gives 'c' 2 shapes"),
        (["bench"], "names 2 sizes, but only a compiled model for the CPU can have several"),
        (["compile", "--stream-axis", 0, "-o", "s.faltung"], "a stream has only one"),
    ]:
        assert message in command(*arguments, "m.mlir", *flags, status=2).stderr
