"""One of TorchDynamo's graphs, as the function that takes its place."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, fx, nn

from ...errors import UnsupportedError
from ...recent import Recent
from ..call import Call, Settings, describe_tensor, is_plain
from ..engine import Engine
from ..recording.dispatch import is_recording
from ..recording.forms import require_dense
from ..structure import Contents, flatten
from .wrappers import note_calls


def _is_weight(placeholder: fx.Node, example: Any) -> bool:
    is_static = placeholder.meta.get("tensor_dict", {}).get("_dynamo_static_input_type")
    return isinstance(example, nn.Parameter) or (isinstance(example, Tensor) and bool(is_static))


def _needs_gradients(graph: fx.Graph, examples: Sequence[Any]) -> bool:
    """TorchDynamo guards on the gradient mode and on which inputs require gradients."""

    def value_of(node: fx.Node) -> Tensor | None:
        return value if isinstance(value := node.meta.get("example_value"), Tensor) else None

    outputs: Any = graph.output_node().args[0]
    values = [value_of(node) for node in outputs if isinstance(node, fx.Node)]
    if any(value is not None and value.grad_fn is not None for value in values):
        return True
    # A write can carry a gradient out through an input.
    for node, example in zip(graph.find_nodes(op="placeholder"), examples, strict=True):
        value = value_of(node)
        is_written = value is not None and isinstance(example, Tensor) and value.grad_fn is not None
        if is_written and (torch.is_grad_enabled() or not example.requires_grad):
            return True
    return False


def _obstacle_in(graph: fx.Graph, examples: Sequence[Any]) -> str | None:
    """Why no call of the graph can be compiled."""
    if _needs_gradients(graph, examples):
        return "this call needs gradients, so it runs in PyTorch; use torch.no_grad() for inference"
    try:
        for example in examples:
            if isinstance(example, Tensor):
                require_dense(example)
    except UnsupportedError as error:
        return f"a part of the model runs in PyTorch: {error}"
    return None


class CompiledGraph:
    """Compiles when it is called, since a graph may have symbolic sizes and Faltung needs real ones."""

    def __init__(self, graph: fx.GraphModule, examples: Sequence[Any], engine: Engine) -> None:
        self._graph, self._engine = graph, engine
        # Stands for the graph in the engine, which may outlive it.
        self._identity = object()
        placeholders = graph.graph.find_nodes(op="placeholder")
        is_weight = [_is_weight(*pair) for pair in zip(placeholders, examples, strict=True)]
        self._varying = [i for i, weight in enumerate(is_weight) if not weight]
        self._tensors = [i for i, example in enumerate(examples) if isinstance(example, Tensor)]
        self._buffers = {index for index, position in enumerate(self._tensors) if is_weight[position]}
        self._are_plain = all(is_plain(examples[position]) for position in self._tensors)
        self._obstacle = _obstacle_in(graph.graph, examples)
        self._structure = flatten(
            (tuple(x if isinstance(x, Tensor) else None for x in examples), {}), Contents()
        )
        self._refused: Recent[bool] = Recent()

    def __call__(self, *args: Any) -> Any:
        if is_recording():
            return self._graph(*args)
        result = self._run(args)
        note_calls(self._engine.options)
        return result

    def _run(self, args: Sequence[Any]) -> Any:
        if self._obstacle is not None:
            self._engine.warn(self._obstacle)
            return self._graph(*args)
        call = self._describe(args)
        if not self._refused.get(call.key):
            try:
                return self._engine.run(call)
            except UnsupportedError as error:
                self._engine.warn(f"a part of the model runs in PyTorch: {error}")
                self._refused.put(call.key, True)
        return self._graph(*args)

    def _describe(self, args: Sequence[Any]) -> Call:
        """TorchDynamo has checked the weights' types, and that no tensor is given twice."""
        settings, key = Settings.now(), None
        if self._are_plain:
            varying = map(args.__getitem__, self._varying)
            described = [describe_tensor(x) if isinstance(x, Tensor) else repr(x) for x in varying]
            key = self._identity, settings, *described
        contents = Contents(list(map(args.__getitem__, self._tensors)))
        return Call(self._graph, args, {}, self._structure, contents, settings, key, self._buffers)
