"""Which tensor reaches which argument."""

import numpy as np
import pytest
from small_models import DENSE, identity, result_of, save_dense


def argument_types(report):
    return [argument["argument_type"] for argument in report["arguments"]]


@pytest.mark.parametrize("spelling", ["dense.{}", "dense/{}", "params['dense']['{}']", "params/dense/{}"])
def test_weights_bind_by_any_spelling_and_become_parameters(command, assert_close, spelling):
    weights, _, want = save_dense(command)
    np.savez(command.folder / "w.npz", **{spelling.format(name[6:]): w for name, w in weights.items()})
    assert_close(result_of(command, "dense.mlir", "--weights", "w.npz", "--input", "x.npy"), want)
    assert argument_types(command.inspect(DENSE, "--weights", "w.npz")) == ["parameter", "parameter", "input"]


def test_named_files_go_first_and_the_others_fill_the_gaps(command):
    for value in range(3):
        np.save(command.folder / f"{value}.npy", np.int32(value))
    module = identity("i32", "i32", "i32", names="abc")
    assert command.run(module, [], "-i", "0.npy", "-i", "a=1.npy", "-i", "2.npy") == [1, 0, 2]
    assert command.run(module, [], "-i", "arg2=0.npy", "-i", "1.npy", "-i", "2.npy") == [1, 2, 0]


def test_attributes_of_any_spelling_mark_weights(command):
    module = """func.func @forward(
        %a: tensor<f32> {tt.argument_type = #tt.argument_type<parameter>},
        %b: tensor<f32> {ttcore.argument_type = #ttcore.argument_type<default>},
        %c: tensor<f32> {faltung.argument_type = "constant"}) { return }"""
    assert argument_types(command.inspect(module)) == ["parameter", "input", "constant"]
    done = command("inspect", "model.mlir", "--argument-types", "forward=input,_,_")
    assert "warning: argument 0 of @forward was 'parameter' and becomes 'input'" in done.stderr
    command.write("model.mlir", module.replace('"constant"', '"weight"'))
    assert "is 'weight', but expected input" in command("inspect", "model.mlir", status=1).stderr


def test_mistakes_name_the_argument_and_the_file(command):
    weights, x, _ = save_dense(command)
    np.save(command.folder / "wide.npy", x.T)
    np.savez(command.folder / "half.npz", **{"dense.kernel": weights["dense.kernel"], "dense.bais": x})
    np.savez(command.folder / "other.npz", y=x)

    def error(*arguments):
        return command(*arguments, "dense.mlir", status=1).stderr

    run = ("run", "-w", "weights.npz")
    assert "argument 2 (x) is f32[5,16], but wide.npy is f32[16,5]" in error(*run, "-i", "wide.npy")
    assert "an argument has no value: x f32[5,16]" in error(*run)
    assert "no argument left for wide.npy" in error(*run, "-i", "x.npy", "-i", "wide.npy")
    assert "(x) is given twice" in error(*run, "-i", "x=x.npy", "-i", "arg2=x.npy")
    assert "the model has no argument 'y'" in error(*run, "-i", "y=x.npy")
    assert "no tensor in other.npz is named for an argument\nnote: it has: y" in error(
        *run, "-i", "other.npz"
    )
    missing = error("compile", "-w", "half.npz", "-o", "m.faltung")
    assert "dense.bais" in missing
    assert "no value: params['dense']['bias'] f32[24]\n" in missing


@pytest.mark.parametrize("spelling", ["{}.weight", "{}/kernel", "args[0]['{}']", "params['{}']"])
def test_one_shard_is_not_compiled_as_all_weights(command, spelling):
    first, second = spelling.format("conv1"), spelling.format("conv2")
    command.write("m.mlir", identity("f32", "f32", "f32", names=[first, second, "args[1]['image']"]))
    np.savez(command.folder / "shard.npz", **{first: np.float32(1)})
    error = command("compile", "m.mlir", "-w", "shard.npz", "-o", "m.faltung", status=1).stderr
    assert f"an argument has no value: {second} f32[]\n" in error
    np.savez(command.folder / "rest.npz", **{second: np.float32(2)})
    assert command("compile", "m.mlir", "-w", "shard.npz", "-w", "rest.npz", "-o", "m.faltung").stderr == ""


def test_weights_that_only_marks_tell_apart(command):
    command.write("m.mlir", identity("f32", "f32", "f32", names=["w1", "w2", "x"]))
    np.savez(command.folder / "w1.npz", w1=np.float32(1))
    words = ("compile", "m.mlir", "-o", "m.faltung")
    assert "so they are inputs: w2 f32[], x f32[]" in command(*words, "-w", "w1.npz").stderr
    for option in ("--weights", "--input"):
        done = command(*words, option, "w1.npz", "--argument-types", "main=parameter*2,input", status=1)
        assert "an argument has no value: w2 f32[]" in done.stderr


def test_an_ambiguous_name_lists_its_candidates(command):
    command.write("m.mlir", identity("f32", "f32", names=["params['w']", "state['w']"]))
    np.savez(command.folder / "w.npz", w=np.float32(1))
    error = command("run", "m.mlir", "--weights", "w.npz", status=1).stderr
    assert "'w' in w.npz is ambiguous: it could be params['w'] f32[], state['w'] f32[]" in error


def test_an_exact_name_beats_a_looser_one(command):
    np.savez(command.folder / "in.npz", **{"w": np.int32(1), "params.w": np.int32(2)})
    assert command.run(identity("i32", "i32", names=["params['w']", "w"]), [], "-i", "in.npz") == [2, 1]


def test_tuples_are_flattened(command):
    pair = "tuple<tensor<i32>, tuple<tensor<i32>>>"
    module = f"func.func @main(%t: {pair}) -> {pair} {{ return %t : {pair} }}"
    assert command.run(module, [np.int32(4), np.int32(5)]) == [4, 5]
