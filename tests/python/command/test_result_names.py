"""The names that a model has for its results."""

import numpy as np
import pytest
import safetensors.numpy


def named(*names):
    """Returns 0, 1, ... under these names."""
    tensors = ", ".join(["tensor<i32>"] * len(names))
    results = ", ".join(f'tensor<i32> {{faltung.name = "{name}"}}' for name in names)
    body = "".join(f"%{i} = stablehlo.constant dense<{i}> : tensor<i32>\n" for i in range(len(names)))
    values = ", ".join(f"%{i}" for i in range(len(names)))
    return f"func.func @main() -> ({results}) {{\n{body}return {values} : {tensors}\n}}"


def test_files_have_positions_or_names_and_either_can_be_expected(command):
    command("compile", command.write("m.mlir", named("logits", "", "größe/0")), "-o", "m.faltung")
    assert command("run", "m.faltung").stdout.startswith("result0 (logits): i32[] = [0]\nresult1: ")
    for ending, load in {"npz": np.load, "safetensors": safetensors.numpy.load_file}.items():
        command("run", "m.faltung", "-o", f"positions.{ending}")
        command("run", "m.faltung", "-o", f"names.{ending}", "--result-names")
        assert dict(load(command.folder / f"positions.{ending}")) == {f"result{i}": i for i in range(3)}
        assert dict(load(command.folder / f"names.{ending}")) == {"logits": 0, "result1": 1, "größe/0": 2}
        for expected in ("positions", "names"):
            command("run", "m.faltung", "--expect", f"{expected}.{ending}")


@pytest.mark.parametrize("names", [("a", "a"), ("result1", ""), ("__metadata__",), ("\\FF",), ("a\\00b",)])
def test_a_name_that_cannot_be_a_key_is_refused(command, names):
    model = command.write("m.mlir", named(*names))
    done = command("run", model, "--result-names", "-o", "y.safetensors", status=1, errors="replace")
    assert "--result-names cannot call" in done.stderr
    command("run", model, "-o", "y.safetensors")
