"""A reader of compiled models that knows only docs/artifacts.md, and shares no code with the runtime."""

import ctypes
import io
import re
import struct
from pathlib import Path
from types import SimpleNamespace as Record

import numpy as np

XXH3 = ctypes.CDLL("libxxhash.so.0").XXH3_64bits
XXH3.argtypes, XXH3.restype = (ctypes.c_char_p, ctypes.c_size_t), ctypes.c_uint64


class Fields(io.BytesIO):
    def u32(self):
        return struct.unpack("<I", self.read(4))[0]

    def u64(self):
        return struct.unpack("<Q", self.read(8))[0]

    def bytes(self):
        return self.read(self.u64())

    def string(self):
        return self.bytes().decode()

    def list(self, item):
        return [item() for _ in range(self.u64())]

    def type(self):
        return Record(element=self.string(), shape=self.list(self.u64))


def read_signature(f):
    return Record(
        entry=f.string(),
        arguments=f.list(lambda: Record(name=f.string(), type=f.type(), argument_type=f.string())),
        results=f.list(lambda: Record(name=f.string(), type=f.type())),
    )


def read_checks(f):
    return f.list(lambda: {"message": f.string(), "kind": f.string()})


def read_code(f):
    def read_layer():
        return Record(
            name=f.string(), location=f.string(), algorithm=f.string(), flops=f.u64(), in_prepare=f.u32()
        )

    code = Record(
        cpu=f.string(),
        architecture=f.string(),
        features=f.list(f.string),
        abi_version=f.u32(),
        import_count=f.u32(),
        image=f.bytes(),
        prepared=f.u64(),
        prepare_arena=f.u64(),
        arena=f.u64(),
        scratch=f.u64(),
        argument_uses=f.list(f.u32),
        layers=f.list(read_layer),
    )
    has_more = f.tell() < len(f.getvalue())
    code.state, code.file = (f.u64(), f.u64()) if has_more else (0, 0)
    for layer in code.layers:
        layer.dispatches, layer.uses_file = (f.u64(), f.u32()) if has_more else (1, 0)

    def read_plan_entry():
        return dict(f.list(lambda: (f.string(), f.string())) + f.list(lambda: (f.string(), f.u64())))

    code.plan = f.list(read_plan_entry) if has_more else []

    def read_piece():
        return Record(bytes=f.u64(), key=f.string(), weights=f.list(f.u64), layers=f.list(f.u64))

    code.pieces = f.list(read_piece) if code.abi_version >= 3 else []
    has_notes = f.tell() < len(f.getvalue())
    for layer in code.layers:
        layer.tasks, layer.reasons = (f.u64(), f.list(f.string)) if has_notes else (None, [])
    return code


def read_stream(f):
    argument = f.u64()
    ports = [
        dict(zip(("dimension", "slab", "first"), port, strict=True))
        for port in struct.iter_unpack("<QQq", f.read())
    ]
    return {"argument": argument, "input": ports[0], "results": ports[1:]}


READERS = {
    "SIGN": read_signature,
    "CHCK": read_checks,
    "STRM": read_stream,
    "CODE": read_code,
    "OPTS": lambda f: Record(version=f.string(), math=f.string()),
    "SRCE": Fields.read,
    "WGHT": Fields.read,
    "SHRD": lambda f: f.list(lambda: (f.u64(), f.u64())),
}


def read_artifact(content):
    """By size, tag and index, with what a size shares filled in.

    It is stricter than a reader should be: the page must explain every byte.
    """
    header = Fields(content)
    assert header.read(8) == b"\x89FALTUNG"
    version = header.u32()
    count = header.u32()
    assert header.u64() == len(content)
    table = [struct.unpack("<4sI4Q", header.read(40)) for _ in range(count)]
    assert XXH3(content, header.tell()) == header.u64()
    sizes, weights, end = [], [], header.tell()
    for tag, flags, index, offset, size, checksum in table:
        assert offset % 64 == 0 and content[end:offset] == bytes(offset - end)
        assert flags == (tag not in (b"OPTS", b"SRCE"))
        end = offset + size
        assert XXH3(content[offset:end], size) == checksum
        fields = Fields(content[offset:end])
        if tag == b"SIGN":
            sizes.append({tag: {} for tag in READERS} | {"SRCE": dict(sizes[-1]["SRCE"]) if sizes else {}})
        sections = sizes[-1]
        value = sections[tag.decode()][index] = READERS[tag.decode()](fields)
        assert not fields.read()
        if tag == b"WGHT":
            weights.append(value)
        elif tag == b"SHRD":
            sections["WGHT"] |= {position: weights[number] for position, number in value}
    assert end == len(content)
    codes = sections["CODE"].values()
    streams = sections["STRM"] or any(code.plan for code in codes)
    assert version == (3 if len(sizes) > 1 or any(code.pieces for code in codes) else 2 if streams else 1)
    return sizes


def run_code(code, arguments, results, folder):
    """Fills `results`, as the page and the header that it names say. Gives the layers that each entry ran."""
    pointer, int32, int64 = ctypes.c_void_p, ctypes.c_int32, ctypes.c_int64
    (folder / "image.so").write_bytes(code.image)
    image, libm, libgcc = map(ctypes.CDLL, [str(folder / "image.so"), "libm.so.6", "libgcc_s.so.1"])
    names = re.findall(r"\bX\((\w+)\)", (Path(__file__).parents[3] / "src/runtime/Abi.h").read_text())
    for place, name in enumerate(names[: code.import_count]):
        imports = (pointer * code.import_count).in_dll(image, "faltung_imports")
        imports[place] = ctypes.cast(getattr(libm, name, None) or getattr(libgcc, name, None), pointer)

    def block(size):
        memory = np.empty(size + 64, np.uint8)
        return memory[-memory.ctypes.data % 64 :]

    def pointers(arrays):
        return np.array([0 if array is None else array.ctypes.data for array in arrays], np.uintp)

    prepared, scratch, layers = block(code.prepared), block(code.scratch), {}
    pieces = [block(piece.bytes) for piece in code.pieces]

    @ctypes.CFUNCTYPE(int32, pointer, ctypes.CFUNCTYPE(None, pointer, int64, pointer), pointer, int64, int64)
    def parallel_for(_, kernel, buffers, task_count, layer):
        layers.setdefault(entry, set()).add(layer)
        for task in range(task_count):
            kernel(buffers, task, scratch.ctypes.data)
        return 0

    poll = ctypes.CFUNCTYPE(int32, pointer)(lambda _: 0)
    host = (pointer * 3)(24, ctypes.cast(parallel_for, pointer), ctypes.cast(poll, pointer))
    for entry, bit, arena in ("faltung_prepare", 1, code.prepare_arena), ("faltung_run", 2, code.arena):
        read = [
            value if uses & bit else None for value, uses in zip(arguments, code.argument_uses, strict=True)
        ]
        frame = [
            pointers(read),
            pointers(results),
            prepared,
            block(arena),
            None,
            block(code.file),
            pointers(pieces),
        ]
        if hasattr(image, entry):
            assert getattr(image, entry)(host, pointers(frame).ctypes.data_as(pointer)) == 0
    return layers
