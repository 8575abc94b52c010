"""Random ONNX nodes, compiled many to a model and judged one by one by ONNX Runtime."""

import dataclasses
import warnings
import zlib
from collections.abc import Callable

import faltung
import ml_dtypes
import numpy as np
import onnx
import onnxruntime
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

onnxruntime.set_default_logger_severity(4)

BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
FLOATS = ("float32", "float32", "float64", "float16", BFLOAT16)
SIGNED = ("int8", "int16", "int32", "int64")
UNSIGNED = ("uint8", "uint16", "uint32", "uint64")
NUMBERS = (*FLOATS, *SIGNED, *UNSIGNED)
ALL_TYPES = (*NUMBERS, "bool")
WIDE_NUMBERS = (*FLOATS, "int32", "int64")
# Of the largest element. The judges compute much of f64 in f32.
TOLERANCES = {"float64": 2e-5, "float32": 2e-5, "float16": 2e-3, "bfloat16": 1.6e-2}


class Known:
    """An operand that must be known when the model is compiled."""

    def __init__(self, value, dtype=np.int64):
        self.array = np.asarray(value, dtype)


@dataclasses.dataclass
class Node:
    op: str
    # Arrays, `Known` ones, or None for one that is left out.
    operands: list
    # Those that are None are left out.
    attributes: dict = dataclasses.field(default_factory=dict)
    output_count: int = 1
    # Takes the place of `run_judge`, with the same arguments.
    judge: Callable | None = None

    @property
    def arrays(self):
        return [x.array if isinstance(x, Known) else x for x in self.operands]

    def __str__(self):
        def spell(x):
            return x if x is None else f"{x.dtype}{list(x.shape)}{x.tolist() if 0 < x.size < 11 else ''}"

        given = {name: value for name, value in self.attributes.items() if value is not None}
        return f"{self.op}({', '.join(str(spell(x)) for x in self.arrays)}) {given}"


class Draw:
    """The random choices that nodes of one opset are made from."""

    def __init__(self, opset, *seeds):
        self.opset = opset
        self.rng = np.random.default_rng([opset, *(zlib.crc32(str(seed).encode()) for seed in seeds)])

    def int(self, least, most):
        return int(self.rng.integers(least, most + 1))

    def ints(self, least, most, count):
        return [self.int(least, most) for _ in range(count)]

    def chance(self, share=0.5):
        return bool(self.rng.random() < share)

    def pick(self, *choices):
        return choices[self.int(0, len(choices) - 1)]

    def maybe(self, value, since=0):
        return value if self.opset >= since and self.chance() else None

    def flag(self, since=0):
        return self.pick(None, 0, 1, 1) if self.opset >= since else None

    def op(self, *names):
        return self.pick(*(name for name in names if onnx.defs.has(name, self.opset)))

    def type_for(self, op, choices=ALL_TYPES, operand=0):
        """One of `choices` that the op takes in this opset."""
        schema = onnx.defs.get_schema(op, self.opset)
        allowed = schema.inputs[operand].types
        names = {t: onnx.TensorProto.DataType.Name(data_type_of(t)).lower() for t in choices}
        return np.dtype(self.pick(*(t for t in choices if f"tensor({names[t]})" in allowed)))

    def shape(self, least_rank=0, most_rank=5, empty=0.08):
        shape = self.ints(1, 4, self.int(least_rank, most_rank))
        if shape and self.chance(0.3):
            shape[self.int(0, len(shape) - 1)] = self.int(5, 19)
        if shape and self.chance(empty):
            shape[self.int(0, len(shape) - 1)] = 0
        return shape

    def narrower(self, shape):
        """A shape that broadcasts to `shape`."""
        return [self.pick(size, size, 1) for size in shape[self.pick(0, self.int(0, len(shape))) :]]

    def axis(self, rank):
        return self.int(-rank if self.opset >= 11 else 0, rank - 1)

    def axes(self, rank, least=1):
        axes = self.rng.permutation(rank)[: self.int(min(least, rank), rank)]
        return [int(axis) - rank * (self.opset >= 11 and self.chance()) for axis in axes]

    def array(self, shape, dtype="float32", special=False):
        """With `special`, floats have zeros, halves, infinities and NaNs among them."""
        dtype = np.dtype(dtype)
        if dtype.kind in "iub":
            least, most = {"i": (-9, 9), "u": (0, 9), "b": (0, 1)}[dtype.kind]
            return np.asarray(self.rng.integers(least, most + 1, shape)).astype(dtype)
        values = self.rng.standard_normal(shape)
        if special:
            odd = self.rng.choice([0, -0.0, 0.5, -1.5, 2.5, 1, -1, 30, -30, np.inf, -np.inf, np.nan], shape)
            values = np.where(self.rng.random(shape) < 0.3, odd, values)
        return np.asarray(values).astype(dtype)

    def indices(self, shape, size, dtype=np.int64):
        return np.asarray(self.rng.integers(-size if self.opset >= 11 else 0, max(size, 1), shape), dtype)


def data_type_of(dtype):
    return helper.np_dtype_to_tensor_dtype(np.dtype(dtype))


def model_of(nodes, opset, ways):
    """The model and its inputs. A way says how a node gets operands: "inputs", "weights" or "constants"."""
    protos, feeds, stored, outputs = [], {}, [], []
    for i, (node, way) in enumerate(zip(nodes, ways, strict=True)):
        names = ["" if x is None else f"x{i}_{j}" for j, x in enumerate(node.operands)]
        while names and not names[-1]:
            names.pop()
        for j, (name, operand, x) in enumerate(zip(names, node.operands, node.arrays, strict=False)):
            if x is None:
                continue
            if way == "constants":
                protos.append(helper.make_node("Constant", [], [name], value=numpy_helper.from_array(x)))
            elif isinstance(operand, Known) or (way == "weights" and j > 0):
                stored.append(numpy_helper.from_array(x, name))
            else:
                feeds[name] = x
        results = [f"y{i}_{j}" for j in range(node.output_count)]
        protos.append(helper.make_node(node.op, names, results, **node.attributes))
        outputs += map(helper.make_empty_tensor_value_info, results)
    inputs = [helper.make_tensor_value_info(n, data_type_of(x.dtype), x.shape) for n, x in feeds.items()]
    graph = helper.make_graph(protos, "nodes", inputs, outputs, stored)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=10), feeds


def run_faltung(model, feeds):
    results = faltung.compile(model.SerializeToString(), threads=1)(**feeds)
    return list(results) if isinstance(results, tuple) else [results]


def run_onnx_runtime(model, feeds):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feeds)


def converted(node, types):
    def convert(x):
        if isinstance(x, Known):
            return Known(x.array, types.get(x.array.dtype.name, x.array.dtype))
        return x if x is None else x.astype(types.get(x.dtype.name, x.dtype))

    return dataclasses.replace(node, operands=[convert(x) for x in node.operands])


HALVES = {"float16": "float32", "bfloat16": "float32"}


def run_reference(node, opset):
    """The results by ONNX's own implementation."""
    model, feeds = model_of([converted(node, HALVES)], opset, ["inputs"])
    with warnings.catch_warnings(action="ignore"):
        return [np.asarray(y) for y in ReferenceEvaluator(model).run(None, feeds)]


def run_judge(node, opset):
    """The results by ONNX Runtime, or by ONNX's own implementation where that has no kernel."""
    for types in (HALVES, {**HALVES, "float64": "float32"}):
        try:
            return run_onnx_runtime(*model_of([converted(node, types)], opset, ["inputs"]))
        except Exception as error:
            if "NOT_IMPLEMENTED" not in str(error) and "official released onnx opset" not in str(error):
                raise
    return run_reference(node, opset)


def by_numpy(function):
    """A judge that computes from the operands, with 16-bit floats in f32."""

    def judge(node, _):
        with np.errstate(all="ignore"):
            results = function(*converted(node, HALVES).arrays)
        return [np.asarray(y) for y in (results if isinstance(results, tuple) else [results])]

    return judge


def declared_types(node, opset):
    """The types of the results by ONNX's inference, where it knows them."""
    model = onnx.shape_inference.infer_shapes(model_of([node], opset, ["inputs"])[0])
    types = {v.name: v.type.tensor_type.elem_type for v in (*model.graph.output, *model.graph.value_info)}
    return [types[output.name] for output in model.graph.output]


def assert_same(got, want, label=""):
    """`want` may be wider than `got`."""
    assert got.shape == want.shape, f"{label}: {got.shape} is not {want.shape}"
    if got.dtype.name not in TOLERANCES:
        np.testing.assert_array_equal(got, want, err_msg=str(label))
        return
    tolerance = TOLERANCES[got.dtype.name]
    with np.errstate(all="ignore"):
        got, want = got.astype(np.float64), want.astype(got.dtype).astype(np.float64)
    # A few huge elements must not hide the errors of the others.
    scale = np.clip(np.abs(want[np.isfinite(want)]).max(initial=0), 0.1, 10)
    np.testing.assert_allclose(got, want, rtol=tolerance, atol=tolerance * scale, err_msg=str(label))


def check_nodes(nodes, opset, ways):
    results = iter(run_faltung(*model_of(nodes, opset, ways)))
    for node, way in zip(nodes, ways, strict=True):
        wanted = (node.judge or run_judge)(node, opset)
        for want, declared in zip(wanted, declared_types(node, opset), strict=True):
            got = next(results)
            assert declared in (0, data_type_of(got.dtype)), node
            assert_same(got, want, f"{node} with {way}")


def check_random_nodes(make, opset, count, seed=0):
    """Checks `count` nodes that `make` gives for a `Draw`."""
    draw = Draw(opset, make.__name__, seed)
    nodes = [make(draw) for _ in range(count)]
    check_nodes(nodes, opset, [("inputs", "weights", "constants")[i % 3] for i in range(count)])


class Families:
    """Gathers the functions that make nodes, as the parameters of a test."""

    def __init__(self):
        self.cases = []

    def __call__(self, *opsets, count=6):
        def add(make):
            self.cases += [(make, opset, count) for opset in opsets]
            return make

        return add
