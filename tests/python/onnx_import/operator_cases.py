"""The operator tests of the `onnx` package. As a program, it writes their models into a folder."""

import sys
import warnings
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
from onnx.backend.test.case.node import collect_testcases

TYPES = {"bool", "float16", "float32", "float64"} | {f"{u}int{n}" for u in ("", "u") for n in (8, 16, 32, 64)}


class Case(NamedTuple):
    name: str
    model: onnx.ModelProto
    inputs: list
    results: list


def as_array(value):
    return onnx.numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else value


def collect():
    """Those of plain tensors. As in a real model, all inputs but the first become initializers."""
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        found = collect_testcases(None)
    for case in found:
        inputs, results = ([*map(as_array, side)] for side in case.data_sets[0])
        if "expanded" in case.name or not all(
            isinstance(x, (np.ndarray, np.generic)) and x.dtype.name in TYPES for x in (*inputs, *results)
        ):
            continue
        graph = case.model.graph
        kept = int(bool(inputs) and inputs[0].ndim > 0 and graph.node[0].op_type != "ConstantOfShape")
        for declared, value in zip(graph.input[kept:], inputs[kept:], strict=True):
            graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(value), declared.name))
        del graph.input[kept:]
        yield Case(case.name, case.model, inputs[:kept], [*map(np.asarray, results)])


if __name__ == "__main__":
    for case in collect():
        Path(sys.argv[1], case.name).write_bytes(case.model.SerializeToString())
