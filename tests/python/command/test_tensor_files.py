"""Tensor files as NumPy and the safetensors library write and read them."""

import io
import json
import pickle
import struct
import zipfile

import ml_dtypes
import numpy as np
import pytest
import safetensors.numpy
from small_models import identity, result_of

TYPES = {
    "i1": np.bool_,
    "i8": np.int8,
    "i16": np.int16,
    "i32": np.int32,
    "i64": np.int64,
    "ui8": np.uint8,
    "ui16": np.uint16,
    "ui32": np.uint32,
    "ui64": np.uint64,
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "f32": np.float32,
    "f64": np.float64,
    "complex<f32>": np.complex64,
    "complex<f64>": np.complex128,
}
SHAPES = [(2, 3, 4), (), (0, 3), (5,)]
X = np.arange(6, dtype=np.float32).reshape(2, 3)


def saved(save, *arguments, **keywords):
    buffer = io.BytesIO()
    save(buffer, *arguments, **keywords)
    return buffer.getvalue()


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def safetensors_with(header, data):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


def every_type(names):
    """A module that returns a tensor of each type in each shape, and such tensors."""
    random = np.random.default_rng(0)
    types, arrays = [], []
    for name in names:
        for shape in SHAPES:
            values = np.asarray(random.integers(0, 2 if name == "i1" else 100, shape))
            types.append("".join(f"{size}x" for size in shape) + name)
            arrays.append(np.asarray(values * (1 - 2j) if "complex" in name else values).astype(TYPES[name]))
    return identity(*types), arrays


def assert_same(got, want):
    assert [(x.dtype, x.shape, x.tobytes()) for x in got] == [(x.dtype, x.shape, x.tobytes()) for x in want]


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("byte_order", ["<", ">"])
def test_every_type_in_every_order(run_module, order, byte_order):
    module, arrays = every_type(TYPES)
    stored = [
        x.astype(x.dtype if x.dtype.kind == "V" else x.dtype.newbyteorder(byte_order), order) for x in arrays
    ]
    assert_same(run_module(module, stored), arrays)


def test_every_type_in_safetensors(command):
    module, arrays = every_type(name for name in TYPES if name != "complex<f64>")
    command.write("in.safetensors", safetensors.numpy.save({f"arg{i}": x for i, x in enumerate(arrays)}))
    command("run", command.write("m.mlir", module), "-i", "in.safetensors", "-o", "out.safetensors")
    results = safetensors.numpy.load_file(command.folder / "out.safetensors")
    assert_same([results[f"result{i}"] for i in range(len(arrays))], arrays)


def test_an_npz_is_the_same_through_a_pipe_and_in_any_time_zone(command):
    module, arrays = every_type(["i8", "f32"])
    assert_same(command.run(module, arrays), arrays)
    words = ["run", "model.mlir", "-i", "inputs.npz", "-o", "-"]
    piped = command(*words, text=False, env={"TZ": "NZST-12"}).stdout
    assert piped == (command.folder / "results.npz").read_bytes()
    with zipfile.ZipFile(io.BytesIO(piped)) as archive:
        for member in archive.infolist():
            assert (member.date_time, member.compress_type) == ((1980, 1, 1, 0, 0, 0), zipfile.ZIP_STORED)
            # A reader of a stream has only the member's own header.
            assert struct.unpack_from("<I", piped, member.header_offset + 14) == (member.CRC,)


def test_an_npz_of_no_results(command):
    assert command.run("func.func @main() { return }") == []


ORDINARY = {
    "plain.npy": saved(np.save, X),
    "version-2.npy": saved(np.lib.format.write_array, X, version=(2, 0)),
    "version-3.npy": saved(np.lib.format.write_array, X, version=(3, 0)),
    "python-2.npy": saved(np.save, X).replace(b"(2, 3), }  ", b"(2L, 3L), }"),
    "compressed.npz": saved(np.savez_compressed, x=X),
    "numbered.npz": saved(np.savez, X),
    "no-zip64.npz": zipped({"x.npy": saved(np.save, X), "README": "hello"}),
    "unused-objects.npz": saved(np.savez, x=X, settings=np.array([{}])),
    "misaligned.safetensors": safetensors_with(
        {"x": {"dtype": "F32", "shape": [2, 3], "data_offsets": [1, 25]}, "__metadata__": {"format": "pt"}},
        b"\0" + X.tobytes(),
    ),
    "a=b": saved(np.save, X),
}


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_variants(command, name):
    command.write("m.mlir", identity("2x3xf32", names=["x"]))
    command.write(name, ORDINARY[name])
    assert_same([result_of(command, "m.mlir", "--input", name)], [X])


def test_numbered_entries_bind_in_numerical_order(command):
    np.savez(command.folder / "in.npz", *np.arange(12, dtype=np.int32))
    output = command("run", command.write("m.mlir", identity(*["i32"] * 12)), "-i", "in.npz").stdout
    assert output.splitlines() == [f"result{i}: i32[] = [{i}]" for i in range(12)]


def test_sharded_safetensors(command):
    (command.folder / "hub").mkdir()
    command.write("hub/1.safetensors", safetensors.numpy.save({"a": X}))
    command.write("hub/2.safetensors", safetensors.numpy.save({"b": -X}))
    module = identity("2x3xf32", "2x3xf32", names="ba")

    def write_index(shard, encoding="utf-8"):
        index = json.dumps({"weight_map": {"a": "1.safetensors", "b": shard}}, indent=2)
        command.write("hub/index.json", f" \n{index}\n".replace("\n", "\r\n").encode(encoding))

    for encoding in ("utf-8", "utf-8-sig", "utf-16"):
        write_index("2.safetensors", encoding)
        assert_same(command.run(module, [], "--weights", "hub/index.json"), [-X, X])
    for shard, message in [
        ("1.safetensors", "hub/1.safetensors lacks 'b'"),
        ("3.safetensors", "cannot read hub/3.safetensors"),
        ("../x", "not the name of a file beside it"),
        ("index.json", "is not a safetensors file"),
    ]:
        write_index(shard)
        assert message in command("run", "model.mlir", "--weights", "hub/index.json", status=1).stderr


@pytest.mark.parametrize(
    ("given", "element"),
    [
        (np.array([1 / 3, -np.inf]), "f32"),
        (np.array([1 / 3, 1e-7], np.float32), "f16"),
        (np.array([1 / 3, 1e30], np.float32), "bf16"),
        (np.array([-128, 127]), "i8"),
        (np.array([0, 2**63 - 1], np.uint64), "i64"),
        (np.array([-1000, 3000], np.int16), "f32"),
        (np.array([1j / 3, 2]), "complex<f32>"),
    ],
)
def test_other_types_are_converted_with_a_note(command, given, element):
    assert_same(command.run(identity(f"2x{element}"), [given]), [given.astype(TYPES[element])])
    assert (
        "note: converted 'arg0' in inputs.npz from" in command("run", "model.mlir", "-i", "inputs.npz").stderr
    )


@pytest.mark.parametrize(
    ("given", "element", "message"),
    [
        (np.array([0, 128]), "i8", "holds 128, which does not fit i8"),
        (np.array([0, -1]), "ui64", "holds -1, which does not fit ui64"),
        (np.array([0, 2]), "i1", "holds 2, which does not fit i1"),
        (np.array([0, 2**24 + 1]), "f32", "holds 16777217, which does not fit f32"),
        (np.array([0, 1e5]), "f16", "holds 100000, which does not fit f16"),
        (np.array([0.0, 1]), "i32", "is i32[2], but x.npy is f64[2]"),
        (np.zeros(2, "V2"), "f16", "stored as raw bytes"),
    ],
)
def test_values_that_would_change_are_refused(command, given, element, message):
    np.save(command.folder / "x.npy", given)
    model = command.write("m.mlir", identity(f"2x{element}"))
    assert message in command("run", model, "-i", "x.npy", status=1).stderr


def entry(**changes):
    return {"x": {"dtype": "F32", "shape": [2, 3], "data_offsets": [0, 24], **changes}}


BROKEN = {
    "empty": (b"", "empty"),
    "cut.npy": (saved(np.save, X)[:-1], "takes 24 bytes, but it has 23"),
    "cut-header.npy": (saved(np.save, X)[:30], "header is cut short"),
    "negative.npy": (saved(np.save, X).replace(b"(2, 3)", b"(2,-3)"), "shape is impossible"),
    "objects.npy": (saved(np.save, np.array([{}])), "pickled Python objects"),
    "strings.npy": (saved(np.save, np.array(["a"])), "'<U1' is not supported"),
    "records.npy": (saved(np.save, np.zeros(2, "f4,i4")), "structured array"),
    "cut.npz": (saved(np.savez, x=X)[:-40], "cut short or damaged"),
    "changed.npz": (saved(np.savez, x=X).replace(X.tobytes(), (-X).tobytes()), "CRC error"),
    "cut.safetensors": (safetensors.numpy.save({"x": X})[:-1], "outside the file"),
    "size.safetensors": (safetensors_with(entry(data_offsets=[0, 20]), X.tobytes()), "has 20 bytes"),
    "shape.safetensors": (safetensors_with(entry(shape=[2**62, 4]), X.tobytes()), "but has 24 bytes"),
    "f8.safetensors": (safetensors_with(entry(dtype="F8_E4M3"), X.tobytes()), "F8_E4M3 is not supported"),
    "deep.safetensors": (
        safetensors_with(b'{"x":' + b"[" * 10**5 + b"]" * 10**5 + b"}", b""),
        "has no dtype",
    ),
    "model.pt": (zipped({"model/data.pkl": b""}), "PyTorch checkpoint"),
    "old.pth": (pickle.dumps({}), "pickles are never loaded"),
    "model.onnx": (b"\x08\x08\x12\x07pytorch", "ONNX"),
    "pointer": (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    "config.json": (b'{"layers": 3}', "no weight_map"),
    "cut.index.json": (b'{\n"weight_map": {"x"', "not valid JSON: parse error at line 2"),
    "latin-1.index.json": ('{"weight_map": {"größe": "a"}}'.encode("latin-1"), "ill-formed UTF-8"),
    "no-mark.index.json": ('{"weight_map": {}}'.encode("utf-16-le"), "UTF-16 with a byte-order mark"),
    "download.npy": (b"\n<!DOCTYPE HTML>", "web page"),
}


@pytest.mark.parametrize("name", BROKEN)
def test_broken_and_foreign_files_are_named(command, name):
    content, message = BROKEN[name]
    command.write(name, content)
    error = command(
        "run", command.write("m.mlir", identity("2x3xf32", names=["x"])), "-i", name, status=1
    ).stderr
    assert name in error
    assert message in error
