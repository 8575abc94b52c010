"""A file that is no usable model gets a short message that says why."""

import io
import pickle
import re
import zipfile

import numpy as np
import pytest
from translation import refusal


def saved(save):
    buffer = io.BytesIO()
    save(buffer, np.zeros(3))
    return buffer.getvalue()


def checkpoint():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("model/data.pkl", pickle.dumps({}))
    return buffer.getvalue()


def taking(argument):
    return f"func.func @main(%x: {argument}) {{ return }}"


def aliases(count, parts):
    lines = [f"#a{i + 1} = [{', '.join([f'#a{i}'] * parts)}]" for i in range(count)]
    return "\n".join(["#a0 = 0", *lines, taking(f"tensor<f32> {{a.b = #a{count}}}")])


CASES = {
    "empty": (" \n", r"model0\.mlir is empty"),
    "comments alone": ("// nothing\n", r"model0\.mlir has no function"),
    "npy": (saved(np.save), r"NumPy \.npy tensor.*--input"),
    "npz": (saved(np.savez), r"NumPy \.npz archive"),
    "safetensors": (b"\x02" + bytes(7) + b"{}", r"safetensors.*--weights"),
    "checkpoint": (checkpoint(), r"saved by PyTorch.*faltung\.compile"),
    "pickle": (pickle.dumps({1: 2}, 4), r"pickle, which is never loaded"),
    "onnx": (b"\x08\x08\x12\x07pytorch", r"an ONNX model, not StableHLO"),
    "lfs": ("version https://git-lfs.github.com/spec/v1\n", r"git lfs pull"),
    "hlo": ("HloModule jit_f, entry_computation_layout={}", r"HLO, not StableHLO"),
    "hlo from PowerShell": ("HloModule jit_f, is_scheduled=true".encode("utf-16"), r"HLO, not StableHLO"),
    "no byte-order mark": ("module {}".encode("utf-16-le"), r"UTF-16 with a byte-order mark"),
    "binary": (bytes(range(256)), r"neither StableHLO text nor a portable artifact"),
    "half a UTF-16 character": ("module".encode("utf-16")[:-1], r"damaged"),
    "plain bytecode": (b"ML\xefR\x0dMLIR22.0\x00", r"written by 'MLIR22\.0', but not a portable artifact"),
    "nested regions": ("module {\n" * 100_000, r"model0\.mlir:513:8.*nested more than 512"),
    "nested types": (taking("\ntuple<" * 100_000), r"nested more than 512"),
    "nested lists": ("#a = dense<" + "\n[" * 100_000, r"model0\.mlir:513:1.*nested more than 512"),
    "nested after a backslash": (r'#a = ["\\", ' + "\n[" * 100_000, r"nested more than 512"),
    "nested behind a comment": (
        "#a = [#x.y<a // b>, " + "[" * 600,
        r"1:14.*a comment inside an attribute",
    ),
    "nested aliases": (aliases(50_000, 1), r"nested more than 512"),
    "multiplying aliases": (aliases(60, 2), r"more than 16777216 parts"),
    "affine map": ("#m = affine_map<(d) -> (\n" + "-\n" * 100_000 + "d)>", r"affine_map is not part"),
    "rank": (taking(f"tensor<{'1x' * 33}f32>"), r"rank 33, but the limit is 32"),
    "elements": (taking("tensor<4294967296x0x4294967296xf32>"), r"more than 2\^48 elements"),
    "short constant": (
        taking("tensor<f32> {a.b = dense<(1, 2)> : tensor<9xi32>}"),
        r"wrong number of elements",
    ),
    "unranked": (taking("tensor<*xf32>"), r"argument 0 has the type 'tensor<\*xf32>'"),
    "two blocks": ("func.func @main() { return\n^b: return }", r"must be one block"),
    "op outside a function": ("%0 = stablehlo.iota dim = 0 : tensor<1xf32>", r"stablehlo\.iota outside any"),
    "another dialect": (
        'func.func @main() { "tosa.abs"() : () -> ()\nreturn }',
        r"tosa\.abs is not a StableHLO",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_refusal(tmp_path, name):
    model, pattern = CASES[name]
    message = refusal(tmp_path, model)
    assert re.search(pattern, message), message
    assert len(message) < 1000
