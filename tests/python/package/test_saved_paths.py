"""A saved model tells nothing of its author's folders, and its source still compiles."""

import json
import os
import sys
from pathlib import Path

import faltung
import jax
import jax.numpy as jnp
import numpy as np
import pytest

X = np.linspace(-1, 1, 32, dtype=np.float32).reshape(1, 2, 4, 4)
HERE = Path(__file__)
NEGATE = """func.func @main(%x: tensor<1x2x4x4xf32> loc("/model/input.x:0")) -> tensor<1x2x4x4xf32> {
  // A comment with one " in it.
  %0 = stablehlo.negate %x : tensor<1x2x4x4xf32> LOCATION
  return %0 : tensor<1x2x4x4xf32>
}"""


@pytest.fixture
def check_saved(command, assert_close):
    def check(want, place):
        """Of m.faltung. Returns its source."""
        saved = (command.folder / "m.faltung").read_bytes()
        for folder in (HERE.parent, command.folder, sys.prefix, os.path.realpath(sys.prefix), "secret"):
            assert os.fsencode(folder) not in saved
        source = command("inspect", "m.faltung", "--source", text=False).stdout
        report = json.loads(command("inspect", "m.faltung", "--json").stdout)
        assert any(layer["location"].startswith(place) for layer in report["layers"])
        assert_close(faltung.load(command.folder / "m.faltung")(X), want)
        again = faltung.compile(source)
        if not again.weights:
            assert_close(again(X), want)
        # Text without locations has those of its own lines, in whatever file it is read from.
        assert place.replace("m.mlir", "model") in again.report()
        return source

    return check


def wave(x):
    return jnp.sin(x) * np.arange(32, dtype=np.float32).reshape(X.shape)


def test_from_pytorch(command, check_saved):
    import torch

    class Net(torch.nn.Conv2d):
        def forward(self, x):
            return super().forward(x).tanh()

    model = Net(2, 2, 3).eval().requires_grad_(False)
    faltung.compile(model, torch.from_numpy(X)).save(command.folder / "m.faltung")
    check_saved(model(torch.from_numpy(X)).numpy(), HERE.name)


def test_from_jax(command, check_saved):
    faltung.compile(wave, X).save(command.folder / "m.faltung")
    check_saved(wave(X), HERE.name)


@pytest.mark.parametrize("form", ["text", "utf-16", "artifact", "export"])
def test_from_the_command(command, check_saved, form):
    exported = jax.export.export(jax.jit(wave), platforms=("tpu", "cpu") if form == "export" else None)(X)
    content = {
        "text": exported.mlir_module,
        "utf-16": lambda: exported.mlir_module().encode("utf-16"),
        "artifact": lambda: exported.mlir_module_serialized,
        "export": lambda: bytes(exported.serialize()),
    }[form]()
    command("compile", command.write("m.mlir", content), "-o", "m.faltung")
    check_saved(wave(X), HERE.name)
    assert faltung.load(command.folder / "m.faltung").inputs[0].name == "x"


@pytest.mark.parametrize(
    ("location", "place"),
    [
        ("", "m.mlir:3:8"),
        ('loc("/home/secret/run 12:30:00 in May/n\\C3\\A9t.py":7:2)', "nét.py:7:2"),
        ('loc("C:\\\\Users\\\\secret\\5Cnet.py":7:2)', "net.py:7:2"),
        ('loc("/secret/lib/site-packages/flax/linear.py":7:2)', "site-packages/flax/linear.py:7:2"),
        ('loc("Net[net]/forward(/home/secret/net.py:33)/aten__neg")', "net.py:33 in net"),
    ],
)
def test_any_spelling_of_a_place_is_cut_and_names_stay(command, check_saved, location, place):
    module = NEGATE.replace("LOCATION", location)
    command("compile", command.write("m.mlir", module), "-o", "m.faltung")
    source = check_saved(-X, place)
    assert source.splitlines()[:2] == module.encode().splitlines()[:2]
    program = command("compile", command.folder / "m.mlir", "--target", "ttnn", "-o", "-").stdout
    assert "secret" not in program and str(command.folder) not in program


def test_a_checks_message(command):
    check = '{faltung.check = "bad at /home/secret/net.py:7, sorry", faltung.check_kind = "value"}'
    model = faltung.compile(
        f"func.func @main(%c: tensor<i1>) -> (tensor<i1> {check}) {{ return %c : tensor<i1> }}"
    )
    model.save(command.folder / "m.faltung")
    assert b"secret" not in (command.folder / "m.faltung").read_bytes()
    with pytest.raises(RuntimeError, match=r"^bad at net\.py:7, sorry$"):
        model(np.False_)


def test_an_error_at_compile_time_names_the_whole_path():
    module = NEGATE.replace("negate", "popcnt").replace("LOCATION", 'loc("/home/me/net.py":7:2)')
    with pytest.raises(faltung.Error, match=r"^/home/me/net\.py:7:2: error"):
        faltung.compile(module)
