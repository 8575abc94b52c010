"""Which sizes an exported program takes, and which it computes from them."""

from __future__ import annotations

import copy
import inspect
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple

import sympy
import torch
from torch import Tensor, fx
from torch.export import ExportedProgram
from torch.utils import _pytree as pytree
from torch.utils._sympy.printers import PythonPrinter

from ...errors import UnsupportedError
from ..call import Call
from ..names import name_inputs
from .formulas import UnknownFormulaError, evaluate
from .inputs import input_values, symbolic_sizes

AXIS_NAME = re.compile(r"\baxis(\d+)\b")


class Axis(NamedTuple):
    """A dynamic axis of an input."""

    # Among the tensors of a call.
    position: int
    dimension: int
    name: str
    example: int
    lowest: int
    highest: float
    # How it follows from other axes, if it does.
    formula: str | None


class Ranges:
    """Its formulas call the axes `axis0`, `axis1`, ..."""

    def __init__(self, program: ExportedProgram, call: Call) -> None:
        """`call` is one of the program's module, and holds no tensor twice."""
        self.axes: list[Axis] = []
        # All that must hold beside the axes' own ranges.
        self.conditions: list[str] = []
        self._definitions: dict[sympy.Symbol, str] = {}
        self._read_axes(program, call)

        values = [*_values_in(program)]
        shapes = dict.fromkeys(symbolic_sizes(value) for value in values if isinstance(value, Tensor))
        extents = dict.fromkeys([*self._definitions, *(size for shape in shapes for size in shape)])
        numbers = [size for value in values for size in symbolic_sizes(value)]
        # A mean divides by such a product.
        products = (
            math.prod(part) for shape in shapes for n in range(2, 6) for part in combinations(shape, n)
        )
        # What the numbers in the model's ops are multiples of, the simplest first.
        self.sizes = self._formulas_of([*extents, *numbers])
        self.products = [size for size in self._formulas_of([*products]) if size not in self.sizes]

        # Where PyTorch refuses a window that is larger than its input, StableHLO gives no elements.
        maybe_empty = (self._formula_of(size) for size in extents if not size.is_positive)
        filled = (f"{size} >= 1" for size in maybe_empty if size)
        self.conditions += [condition for condition in filled if evaluate(condition, self.example)]
        self.conditions += self._read_guards(program, call)
        self.conditions = [*dict.fromkeys(self.conditions)]

    @property
    def example(self) -> dict[str, int]:
        return {f"axis{k}": axis.example for k, axis in enumerate(self.axes)}

    def spell(self, text: str) -> str:
        """With the user's names for the axes, but without their braces, which a message takes for sizes."""
        return AXIS_NAME.sub(lambda found: re.sub("[{}]", "", self.axes[int(found[1])].name), text)

    def from_one(self, positions: Sequence[int]) -> Ranges:
        """With 1 as the lowest size of those axes."""
        widened = copy.copy(self)
        widened.axes = [
            axis._replace(lowest=1) if k in positions else axis for k, axis in enumerate(self.axes)
        ]
        return widened

    def _read_axes(self, program: ExportedProgram, call: Call) -> None:
        given = program.call_spec.in_spec.flatten_up_to((tuple(call.args), dict(call.kwargs)))
        values = dict(zip(map(id, given), input_values(program), strict=True))
        if any(isinstance(value, torch.SymInt) and symbolic_sizes(value) for value in input_values(program)):
            raise UnsupportedError("an input that is a Python int cannot stay dynamic; make it a tensor")
        sizes = []
        for position, (x, name) in enumerate(zip(call.contents.tensors, name_inputs(call), strict=True)):
            for index, size in enumerate(values[id(x)].shape):
                for expression in symbolic_sizes(size):
                    bounds = program.range_constraints.get(expression)
                    lowest = max(int(bounds.lower), 1) if bounds else 1
                    highest = int(bounds.upper) if bounds and bounds.upper.is_Integer else math.inf
                    name_of_axis = f"{name}.shape[{index}]"
                    self.axes.append(
                        Axis(position, index, name_of_axis, x.shape[index], lowest, highest, None)
                    )
                    sizes.append(expression)

        by_simplicity = sorted(enumerate(sizes), key=lambda pair: sympy.count_ops(pair[1]))
        for k in [k for k, size in by_simplicity if not self._define(f"axis{k}", size)]:
            if (formula := self._formula_of(sizes[k])) is None:
                raise UnsupportedError(f"{self.axes[k].name} cannot stay dynamic, since it is {sizes[k]}")
            self.axes[k] = self.axes[k]._replace(formula=formula)
            self.conditions.append(f"axis{k} == {formula}")

    def _define(self, axis: str, size: sympy.Expr) -> bool:
        """Whether the axis is the first that tells a symbol."""
        offset, multiple = size.as_coeff_Add()
        factor, symbol = multiple.as_coeff_Mul()
        if not (symbol.is_Symbol and factor.is_Integer) or symbol in self._definitions:
            return False
        shifted = f"({sympy.Symbol(axis) - offset})" if offset else axis
        self._definitions[symbol] = shifted if factor == 1 else f"({shifted} // {factor})"
        if factor != 1:
            self.conditions.append(f"{shifted} % {factor} == 0")
        if shifted != axis:
            self.conditions.append(f"{self._definitions[symbol]} >= 1")
        return True

    def _formula_of(self, expression: sympy.Basic) -> str | None:
        """None for what depends on data, or on floating point."""
        definitions = {str(symbol): text for symbol, text in self._definitions.items()}
        printed = PythonPrinter().doprint(expression)
        return self._if_known(re.sub(r"\w+", lambda word: definitions.get(word[0], word[0]), printed))

    def _if_known(self, formula: str) -> str | None:
        try:
            evaluate(formula, self.example)
        except UnknownFormulaError:
            return None
        return formula

    def _formulas_of(self, sizes: Sequence[sympy.Expr]) -> list[str]:
        """Without their constant terms and factors."""
        cores = dict.fromkeys(size.as_coeff_Add()[1].as_coeff_Mul()[1] for size in dict.fromkeys(sizes))
        return [*filter(None, map(self._formula_of, sorted(cores, key=sympy.count_ops)))]

    def _read_guards(self, program: ExportedProgram, call: Call) -> Iterator[str]:
        """What tracing has found that the model's code assumes. Only this text survives in a file."""
        sources = self._sources(call)
        pattern = "|".join(map(re.escape, sources))
        for guard in program._guards_code:
            if (formula := self._if_known(re.sub(pattern, lambda found: sources[found[0]], guard))) is None:
                raise UnsupportedError(f"the shapes cannot stay dynamic under the program's guard {guard}")
            yield formula
        for node in program.graph.find_nodes(
            op="call_function", target=torch.ops.aten._assert_scalar.default
        ):
            condition = node.args[0].meta["val"] if isinstance(node.args[0], fx.Node) else None
            if isinstance(condition, torch.SymBool):
                if (formula := self._formula_of(condition.node.expr)) is None:
                    raise UnsupportedError(f"the shapes cannot stay dynamic under the assertion {condition}")
                yield formula

    def _sources(self, call: Call) -> Mapping[str, str]:
        """The formula for each way in which a guard may name an input's axis."""
        module: Any = call.function
        arguments = inspect.signature(module.forward).bind(*call.args, **call.kwargs).arguments
        positions = {id(x): position for position, x in enumerate(call.contents.tensors)}
        dynamic = {(axis.position, axis.dimension): f"axis{k}" for k, axis in enumerate(self.axes)}
        sources: dict[str, str] = {}
        for number, (path, x) in enumerate(pytree.tree_leaves_with_path(dict(arguments))):
            named = "L" + pytree.keystr(path)
            # The module has a parameter `args_0` for what the model took as `*args`.
            starred = re.sub(r"^L\['(\w+)_(\d+)'\]", r"L['\1'][\2]", named)
            for index, size in enumerate(x.shape if isinstance(x, Tensor) else ()):
                formula = dynamic.get((positions[id(x)], index), str(size))
                for spelling in (f"L['flat_args'][{number}]", starred):
                    sources.setdefault(f"{spelling}.size()[{index}]", formula)
                sources[f"{named}.size()[{index}]"] = formula
        return sources


def _values_in(program: ExportedProgram) -> Iterator[Any]:
    for module in program.graph_module.modules():
        for node in module.graph.nodes if isinstance(module, fx.GraphModule) else ():
            yield from pytree.tree_leaves(node.meta.get("val"))
