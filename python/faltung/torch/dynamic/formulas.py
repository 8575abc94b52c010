"""Formulas of sizes, in Python's notation, as PyTorch prints its symbolic shapes and its guards.

They are evaluated on NumPy arrays to choose sizes, and on a builder's values to become part of a model.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Mapping
from functools import cache, partial, reduce
from typing import Any

import numpy as np

from ...builder import Builder

# Takes the name of an op of StableHLO, a direction of comparison or "constant", and the operands.
# XLA works out only some ops while it refines shapes, and neither `negate` nor `not`.
Apply = Callable[..., Any]

_OPERATORS: dict[type, tuple[str, Callable[..., Any]]] = {
    ast.Add: ("add", np.add),
    ast.Sub: ("subtract", np.subtract),
    ast.Mult: ("multiply", np.multiply),
    ast.And: ("and", np.logical_and),
    ast.Or: ("or", np.logical_or),
    ast.Eq: ("EQ", np.equal),
    ast.NotEq: ("NE", np.not_equal),
    ast.Lt: ("LT", np.less),
    ast.LtE: ("LE", np.less_equal),
    ast.Gt: ("GT", np.greater),
    ast.GtE: ("GE", np.greater_equal),
}
_IN_NUMPY: dict[str, Any] = dict(_OPERATORS.values()) | {
    "constant": np.asarray,
    "maximum": np.maximum,
    "minimum": np.minimum,
    "select": np.where,
    "remainder": np.fmod,
    # Only whole quotients are asked for.
    "divide": np.floor_divide,
}
# A size times a fraction with a larger denominator, such as 0.1, is rounded in floating point.
_MOST_EXACT = 2**10


class UnknownFormulaError(Exception):
    """It needs more than arithmetic on whole numbers."""


def in_numpy(op: str, *operands: Any) -> Any:
    return _IN_NUMPY[op](*operands)


def in_builder(builder: Builder, op: str, *operands: Any) -> Any:
    if op == "constant":
        return builder.constant(operands[0], "i1" if isinstance(operands[0], bool) else "i64")
    return builder.compare(op, *operands) if op.isupper() else builder.elementwise(op, *operands)


def evaluate(formula: str, names: Mapping[str, Any], apply: Apply = in_numpy) -> Any:
    def negated(a: Any) -> Any:
        return apply("subtract", apply("constant", 0), a)

    def modulo(a: Any, b: Any) -> Any:
        return apply("remainder", apply("add", apply("remainder", a, b), b), b)

    def quotient(a: Any, b: Any) -> Any:
        return apply("divide", apply("subtract", a, modulo(a, b)), b)

    def divisor(node: ast.expr) -> Any:
        """It is 0 only at sizes that are refused anyway, but XLA would divide before it looks at that."""
        b = visit(node)
        if isinstance(node, ast.Constant):
            return b
        return apply("select", apply("EQ", b, apply("constant", 0)), apply("constant", 1), b)

    def fraction(node: ast.expr) -> tuple[Any, Any]:
        match node:
            case ast.BinOp(a, ast.Div(), b):
                return visit(a), divisor(b)
            case ast.BinOp(ast.Constant(float(factor)), ast.Mult(), a):
                above, below = factor.as_integer_ratio()
                if below <= _MOST_EXACT:
                    return apply("multiply", visit(a), apply("constant", above)), apply("constant", below)
        return visit(node), apply("constant", 1)

    def call(function: str, operands: list[ast.expr]) -> Any:
        match function, operands:
            case "max" | "min", _:
                return reduce(partial(apply, f"{function}imum"), map(visit, operands))
            case "float", [a]:
                return visit(a)
            # What is truncated is a size, and so not negative.
            case "floor" | "trunc", [a]:
                return quotient(*fraction(a))
            case "ceil", [a]:
                above, below = fraction(a)
                return negated(quotient(negated(above), below))
        raise UnknownFormulaError

    def visit(node: ast.expr) -> Any:
        match node:
            case ast.Constant(int(number)):
                return apply("constant", number)
            case ast.Name(name) if name in names:
                return names[name]
            case ast.BinOp(a, ast.FloorDiv(), b):
                return quotient(visit(a), divisor(b))
            case ast.BinOp(a, ast.Mod(), b):
                return modulo(visit(a), divisor(b))
            case ast.BinOp(a, ast.Pow(), ast.Constant(int(power))) if power > 0:
                return reduce(partial(apply, "multiply"), [visit(a)] * power)
            case ast.UnaryOp(ast.USub(), a):
                return negated(visit(a))
            case ast.UnaryOp(ast.Not(), a):
                return apply("EQ", visit(a), apply("constant", False))
            case ast.BinOp(a, op, b) | ast.Compare(a, [op], [b]) if type(op) in _OPERATORS:
                return apply(_OPERATORS[type(op)][0], visit(a), visit(b))
            case ast.BoolOp(op, operands):
                return reduce(partial(apply, _OPERATORS[type(op)][0]), map(visit, operands))
            case ast.Call(ast.Name(name) | ast.Attribute(ast.Name("math" | "torch"), name), operands):
                return call(name.removeprefix("sym_"), operands)
        raise UnknownFormulaError

    return visit(_parse(formula))


@cache
def _parse(formula: str) -> ast.expr:
    return ast.parse(formula, mode="eval").body
