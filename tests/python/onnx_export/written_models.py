"""Looks at an ONNX file that Faltung has written, and runs it with ONNX Runtime."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime


def graphs_in(graph: onnx.GraphProto) -> Iterator[onnx.GraphProto]:
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.type == attribute.GRAPH:
                yield from graphs_in(attribute.g)


class Written:
    """A file that ONNX's checker accepts, with the shapes that its own inference gives."""

    def __init__(self, path: Path) -> None:
        onnx.checker.check_model(path, full_check=True)
        self.path = path
        self.graph = onnx.load(path, load_external_data=False).graph
        self.nodes = [node for graph in graphs_in(self.graph) for node in graph.node]
        self.ops = Counter(node.op_type for node in self.nodes)

    def __call__(self, *inputs: Any) -> list[np.ndarray]:
        options = onnxruntime.SessionOptions()
        # The nodes are to run as they were written.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.intra_op_num_threads = 1
        session = onnxruntime.InferenceSession(self.path, options)
        names = [argument.name for argument in self.graph.input]
        return session.run(None, dict(zip(names, map(np.asarray, inputs), strict=True)))

    def check_rank(self, limit: int = 4) -> None:
        boundary = {value.name for value in (*self.graph.input, *self.graph.output)}
        ranks = {weight.name: len(weight.dims) for weight in self.graph.initializer}
        for graph in graphs_in(self.graph):
            for value in (*graph.input, *graph.output, *graph.value_info):
                ranks[value.name] = len(value.type.tensor_type.shape.dim)
        for node in self.nodes:
            high = {name for name in (*node.input, *node.output) if name and ranks[name] > limit}
            assert not high or (node.op_type == "Reshape" and high <= boundary), node.name


def mismatches(names: Sequence[Any], got: Sequence[Any], want: Sequence[Any], slack: float = 1) -> list[str]:
    """Floats are compared one by one, relatively or where they are small absolutely. Others must be equal."""
    found = []
    for name, one, other in zip(names, got, map(np.asarray, want), strict=True):
        if (one.shape, one.dtype) != (other.shape, other.dtype):
            found.append(f"{name}: got {one.dtype}{one.shape}, want {other.dtype}{other.shape}")
            continue
        limit = slack * {"float16": 2e-3, "float32": 1e-5, "float64": 1e-12}.get(one.dtype.name, 0)
        agrees = np.isclose(one, other, limit, limit, equal_nan=True) if limit else one == other
        if not agrees.all():
            found.append(f"{name}: got {one[~agrees][:4]}, want {other[~agrees][:4]}")
    return found
