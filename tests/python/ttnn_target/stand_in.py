"""Runs generated programs without a device.

A program's `ttnn` is replaced by `Library`, which checks each call's storages and types, computes its
result with PyTorch, and counts the bytes that a device would hold. Where the real package is installed
(`make test-ttnn`), each call is also checked against its bindings, and its golden functions do the computing
for the operations on floats that have one.
"""

import importlib.util
import math
import types
import weakref
from collections import Counter
from functools import partial

import torch
from device_memory import Memory, is_view, result_width
from torch_operations import DEVICE, ELEMENTWISE, HOST, OPERATIONS, ROW_MAJOR, TILE

HAS_WHEEL = importlib.util.find_spec("ttnn") is not None
if HAS_WHEEL:
    import wheel_facts

TORCH_TYPES = {
    "float32": torch.float32,
    "bfloat16": torch.bfloat16,
    "int32": torch.int32,
    "uint32": torch.int64,
}
ENUMS = {
    "Arch": ["WORMHOLE_B0"],
    "MathFidelity": ["HiFi3", "HiFi4"],
    "TensorMemoryLayout": ["HEIGHT_SHARDED", "BLOCK_SHARDED", "WIDTH_SHARDED"],
}


class Tensor:
    def __init__(self, data, dtype, storage, buffer):
        self.data, self.dtype, self.storage, self.buffer = data, dtype, storage, buffer

    @property
    def shape(self):
        return wheel_facts.ttnn.Shape(list(self.data.shape)) if HAS_WHEEL else tuple(self.data.shape)

    def device(self):
        assert self.storage in DEVICE
        return MeshDevice()

    def __repr__(self):
        return f"{self.dtype}{list(self.data.shape)} {self.storage}"


class MeshDevice:
    def arch(self):
        return Library().Arch.WORMHOLE_B0

    def compute_with_storage_grid_size(self):
        return wheel_facts.ttnn.CoreCoord(8, 8) if HAS_WHEEL else (8, 8)


def tensors_in(values):
    return [
        x
        for value in values
        for x in (value if isinstance(value, list) else [value])
        if isinstance(x, Tensor)
    ]


class Library:
    def __init__(self, rounds=True):
        """Unless it `rounds`, bfloat16 tensors hold f32."""
        self.types = TORCH_TYPES if rounds else TORCH_TYPES | {"bfloat16": torch.float32}
        self.calls, self.golden_calls = Counter(), Counter()
        self.tiled_shapes, self.permuted_shapes = set(), []
        self.live, self.most_live = weakref.WeakSet(), 0
        self.memory = Memory()
        for name in OPERATIONS:
            if "." in name:
                space, function = name.split(".")
                setattr(
                    vars(self).setdefault(space, types.SimpleNamespace()), function, partial(self.call, name)
                )

    def __getattr__(self, name):
        if name in OPERATIONS:
            return partial(self.call, name)
        if HAS_WHEEL:
            return wheel_facts.find(name)
        if name.endswith(("Config", "Grid")):
            return types.SimpleNamespace
        return types.SimpleNamespace(**{each: each for each in ENUMS[name]}) if name in ENUMS else name

    def note(self, name, *arguments, **keywords):
        self.calls[name] += 1
        if HAS_WHEEL:
            wheel_facts.check_binding(name, arguments, keywords)

    def type_name(self, dtype):
        return next(name for name in TORCH_TYPES if getattr(self, name) == dtype)

    def storage_name(self, layout):
        return {self.TILE_LAYOUT: TILE, self.ROW_MAJOR_LAYOUT: ROW_MAJOR}[layout]

    def tensor(self, data, dtype, storage, buffer=None):
        assert data.numel(), "the device has no empty tensors"
        buffer = buffer or self.memory.allocate(data.shape, dtype, storage)
        data = data.to(self.types[dtype])
        result = Tensor(data & 0xFFFFFFFF if dtype == "uint32" else data, dtype, storage, buffer)
        self.live.add(result)
        self.most_live = max(self.most_live, len(self.live))
        if storage == TILE:
            self.tiled_shapes.add(tuple(data.shape))
        return result

    def from_torch(self, x, **keywords):
        self.note("from_torch", x, **keywords)
        storage = self.storage_name(keywords["layout"]) if "device" in keywords else HOST
        return self.tensor(x.clone(), self.type_name(keywords["dtype"]), storage)

    def to_torch(self, x):
        self.note("to_torch", x)
        return x.data.to(torch.uint32) if x.dtype == "uint32" else x.data.clone()

    def full(self, shape, value, **keywords):
        self.note("full", shape, value, **keywords)
        assert isinstance(value, float) or abs(value + 0.5) < 2**31, "it would pass through a float"
        data = torch.full(shape, value, dtype=torch.float64 if isinstance(value, float) else torch.int64)
        return self.tensor(data, self.type_name(keywords["dtype"]), self.storage_name(keywords["layout"]))

    def to_layout(self, x, layout):
        self.note("to_layout", x, layout)
        assert x.storage in DEVICE
        return self.tensor(x.data, x.dtype, self.storage_name(layout))

    def from_device(self, x):
        self.note("from_device", x)
        assert x.storage == ROW_MAJOR
        return self.tensor(x.data, x.dtype, HOST)

    def call(self, name, *arguments, **keywords):
        self.note(name, *arguments, **keywords)
        operation = OPERATIONS[name]
        first, *others = tensors_in([*arguments, *keywords.values()])
        assert first.storage in operation.first, (name, first)
        assert all(x.storage in (operation.others or operation.first) for x in others), (name, others)
        assert first.dtype in (operation.types or TORCH_TYPES), (name, first)
        if name in ELEMENTWISE or name in ("concat", "experimental.conv3d"):
            assert all(x.dtype == first.dtype for x in others), (name, first, others)

        if name == "permute":
            self.permuted_shapes.append(first.data.shape)
        if name == "embedding":
            assert others[0].dtype == "bfloat16"
        if name in ELEMENTWISE and isinstance(arguments[-1], int):
            assert abs(arguments[-1] + 0.5) < 2**31, "not every binding takes it"
        given = arguments[1] if name in ("typecast", "bitcast") else keywords.get("dtype")
        dtype = (operation.result_type or first.dtype) if given is None else self.type_name(given)
        returns_weights = keywords.pop("return_weights_and_bias", False)
        data, storage = self.evaluate(name, arguments, keywords), operation.result or first.storage
        if name == "bitcast":
            assert "uint32" in (first.dtype, dtype)
            data = data.contiguous().view(torch.float32 if dtype == "float32" else torch.int32)
        if name == "typecast" and "int" in first.dtype:
            assert "float" in dtype, "the library does not say what happens to the sign"
        if name == "sort":
            return [self.tensor(data[0], first.dtype, storage), self.tensor(data[1], dtype, storage)]
        if name == "reshape" and not is_view(first, data.shape):
            self.memory.keep_table(first, data.shape)
        if name == "reshape" and is_view(first, data.shape):
            return self.tensor(data, dtype, storage, first.buffer)
        if name not in ("conv2d", "conv_transpose2d"):
            return self.tensor(data, dtype, storage)

        weights = [self.prepared(keywords.get(key), keywords) for key in ("weight_tensor", "bias_tensor")]
        slicing = keywords.get("slice_config") or keywords.get("dram_slice_config")
        images = [self.memory.unflatten(first, keywords["input_width"])]
        if slicing and slicing.num_slices > 1:
            images.append(
                self.memory.unflatten(Tensor(data, dtype, storage, None), result_width(name, keywords))
            )
        result = self.tensor(data, dtype, storage)
        del images
        return (result, weights) if returns_weights else result

    def prepared(self, weight, keywords):
        """What a 2D convolution makes of its filter or bias. It is on the device, but taken as before."""
        if weight is None or weight.buffer.size:
            return weight
        is_filter = weight is keywords["weight_tensor"]
        rows = [*keywords["kernel_size"], keywords["in_channels"]] if is_filter else [1]
        buffer = self.memory.allocate([*rows, keywords["out_channels"]], weight.dtype, TILE)
        return Tensor(weight.data, weight.dtype, HOST, buffer)

    def evaluate(self, name, arguments, keywords):
        has_floats = all("float" in x.dtype for x in tensors_in([*arguments, *keywords.values()]))
        golden = wheel_facts.golden_function(name) if HAS_WHEEL and has_floats else None

        def unwrap(value):
            if isinstance(value, list):
                return [unwrap(each) for each in value]
            if isinstance(value, Tensor):
                return value.data.float() if value.data.is_floating_point() else value.data
            return self.float32 if value is self.bfloat16 else value  # `tensor` rounds afterwards.

        self.golden_calls[name] += bool(golden)
        evaluate = golden or OPERATIONS[name].evaluate
        return evaluate(*map(unwrap, arguments), **{key: unwrap(value) for key, value in keywords.items()})

    def load(self, source):
        """The program as a module, with this library as its `ttnn`."""
        program = types.ModuleType("program")
        program.ttnn = self
        assert source.count("\nimport ttnn\n") == 1
        exec(compile(source.replace("\nimport ttnn\n", "\n\n"), "program.py", "exec"), vars(program))
        return program

    def run(self, source, inputs, weights=None):
        program, device = self.load(source), MeshDevice()
        return program.forward(program.prepare(weights or {}, device), inputs, device)


def inflation(shape):
    rows, columns = (1, 1, *shape)[-2:]
    return math.ceil(rows / 32) * 32 * math.ceil(columns / 32) * 32 / (rows * columns)
