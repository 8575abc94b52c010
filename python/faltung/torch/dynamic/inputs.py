"""The inputs of an exported program. Any model comes here, so this leaves SymPy unloaded."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor

if TYPE_CHECKING:
    import sympy


def has_dynamic_inputs(model: Any) -> bool:
    return isinstance(model, torch.export.ExportedProgram) and any(map(symbolic_sizes, input_values(model)))


def input_values(program: torch.export.ExportedProgram) -> list[Any]:
    """Tensors without data, and other values as they were traced."""
    placeholders = program.graph.find_nodes(op="placeholder")
    pairs = zip(placeholders, program.graph_signature.input_specs, strict=True)
    of_user = torch.export.graph_signature.InputKind.USER_INPUT
    return [node.meta.get("val") for node, spec in pairs if spec.kind is of_user]


def symbolic_sizes(value: Any) -> tuple[sympy.Expr, ...]:
    """Of a tensor, or the number itself."""
    sizes = value.shape if isinstance(value, Tensor) else [value]
    expressions = (size.node.expr for size in sizes if isinstance(size, torch.SymInt))
    return tuple(expression for expression in expressions if not expression.is_number)
