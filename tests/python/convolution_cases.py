"""Seeded random convolutions as StableHLO text, with a naive reference. Needs NumPy alone."""

import itertools
import random
import re
from dataclasses import dataclass, field

import numpy as np


def tensor_type(shape, element="f32"):
    return "tensor<" + "".join(f"{size}x" for size in shape) + element + ">"


@dataclass
class Axis:
    size: int
    taps: int
    stride: int = 1
    low: int = 0
    high: int = 0
    input_dilation: int = 1
    filter_dilation: int = 1
    reversed: bool = False

    @property
    def outputs(self):
        padded = max(0, (self.size - 1) * self.input_dilation + 1) + self.low + self.high
        return max(0, (padded - (self.taps - 1) * self.filter_dilation - 1) // self.stride + 1)

    def source(self, output, tap):
        """The input element under a tap, or None for padding and holes."""
        position = output * self.stride + tap * self.filter_dilation - self.low
        index, hole = divmod(position, self.input_dilation)
        return index if not hole and 0 <= index < self.size else None


@dataclass
class Convolution:
    axes: list[Axis]
    batch: int = 1  # of the result
    inputs: int = 2  # features in each group
    outputs: int = 3
    feature_groups: int = 1
    batch_groups: int = 1
    # Each is a permutation of "bf01...", or of "io01..." for the filter. Channels last if empty.
    layouts: list[str] = field(default_factory=list)
    element: str = "f32"
    result_element: str = "f32"

    def __post_init__(self):
        digits = "".join(str(i) for i in range(len(self.axes)))
        self.plain_layouts = [f"b{digits}f", f"{digits}io", f"b{digits}f"]
        self.layouts = self.layouts or self.plain_layouts

    @property
    def shapes(self):
        """Of the input, the filter and the result."""
        filters = self.outputs * self.feature_groups * self.batch_groups
        plain = [
            [self.batch * self.batch_groups, *(a.size for a in self.axes), self.inputs * self.feature_groups],
            [*(a.taps for a in self.axes), self.inputs, filters],
            [self.batch, *(a.outputs for a in self.axes), filters],
        ]
        return [
            [shape[order.index(letter)] for letter in layout]
            for shape, order, layout in zip(plain, self.plain_layouts, self.layouts, strict=True)
        ]

    @property
    def types(self):
        elements = [self.element, self.element, self.result_element]
        return [tensor_type(shape, element) for shape, element in zip(self.shapes, elements, strict=True)]

    def op(self, lhs, rhs):
        def listed(value_of):
            return str([value_of(axis) for axis in self.axes]).lower()

        x, w, y = (f"[{', '.join(layout)}]" for layout in self.layouts)
        return (
            f"stablehlo.convolution({lhs}, {rhs}) dim_numbers = {x}x{w}->{y}, window = {{"
            f"stride = {listed(lambda a: a.stride)}, pad = {listed(lambda a: [a.low, a.high])}, "
            f"lhs_dilate = {listed(lambda a: a.input_dilation)}, "
            f"rhs_dilate = {listed(lambda a: a.filter_dilation)}, reverse = {listed(lambda a: a.reversed)}}} "
            f"{{batch_group_count = {self.batch_groups} : i64, "
            f"feature_group_count = {self.feature_groups} : i64}} : "
            f"({self.types[0]}, {self.types[1]}) -> {self.types[2]}"
        )

    def reference(self, lhs, rhs):
        """The definition, one output position and one tap at a time, in the widest type."""
        wide = np.complex128 if lhs.dtype.kind == "c" else np.float64
        x, w = (
            array.astype(wide).transpose([layout.index(letter) for letter in plain])
            for array, layout, plain in zip((lhs, rhs), self.layouts, self.plain_layouts, strict=False)
        )
        groups = self.feature_groups * self.batch_groups
        x = x.reshape(self.batch_groups, self.batch, *x.shape[1:-1], self.feature_groups, self.inputs)
        x = np.moveaxis(x, -2, 0).reshape(groups, *x.shape[1:-2], self.inputs)
        w = w.reshape(*w.shape[:-1], groups, self.outputs)
        y = np.zeros((self.batch, *(a.outputs for a in self.axes), groups, self.outputs), wide)
        meetings = [
            [
                (output, a.taps - 1 - tap if a.reversed else tap, source)
                for output in range(a.outputs)
                for tap in range(a.taps)
                if (source := a.source(output, tap)) is not None
            ]
            for a in self.axes
        ]
        for meeting in itertools.product(*meetings):
            output, tap, source = ([each[i] for each in meeting] for i in range(3))
            y[:, *output] += np.einsum("gbi,igo->bgo", x[:, :, *source], w[*tap, ...])
        y = y.reshape(*y.shape[:-2], groups * self.outputs)
        return y.transpose([self.plain_layouts[2].index(letter) for letter in self.layouts[2]])


def draw_convolution(rng: random.Random, rank=None, odds=0.4):
    """Each unusual feature turns up with the given odds, so that most cases combine several."""

    def usually(usual, *others):
        return rng.choice(others) if rng.random() < odds else usual

    rank = rng.choice([0, 1, 1, 2, 2, 2, 3, 3, 4]) if rank is None else rank
    axes = [
        Axis(
            size=rng.randint(3, 9 - rank),
            taps=rng.randint(1, 4 if rank < 3 else 3 if rank == 3 else 2),
            stride=usually(1, 2, 3),
            low=usually(0, -2, -1, 1, 1, 2, 4),
            high=usually(0, -1, 1, 1, 3),
            input_dilation=usually(1, 2, 3) if rank < 3 else usually(1, 1, 2),
            filter_dilation=usually(1, 2, 2, 3),
            reversed=usually(False, True),
        )
        for _ in range(rank)
    ]
    groups = usually(1, 2, 3)
    feature_groups, batch_groups = rng.choice([(groups, 1), (1, groups)])
    case = Convolution(axes, *(rng.randint(1, most) for most in (2, 3, 3)), feature_groups, batch_groups)
    case.layouts = [usually(layout, "".join(rng.sample(layout, rank + 2))) for layout in case.layouts]
    return case


def module_of(cases, method=None, rectified=False):
    """One function with two arguments and a result for each case. `method` forces their plans on a CPU.

    If `rectified`, each input goes through a ReLU first.
    """
    if method:
        return f'module attributes {{cpu.method = "{method}"}} {{\n{module_of(cases, None, rectified)}}}\n'
    arguments = ", ".join(f"%x{i}: {case.types[0]}, %w{i}: {case.types[1]}" for i, case in enumerate(cases))
    results = ", ".join(case.types[2] for case in cases)
    body = ""
    for i, case in enumerate(cases):
        if rectified:
            body += f"  %zero{i} = stablehlo.constant dense<0.0> : {case.types[0]}\n"
            body += f"  %r{i} = stablehlo.maximum %x{i}, %zero{i} : {case.types[0]}\n"
        body += f"  %y{i} = {case.op(f'%r{i}' if rectified else f'%x{i}', f'%w{i}')}\n"
    returned = ", ".join(f"%y{i}" for i in range(len(cases)))
    return f"func.func @main({arguments}) -> ({results}) {{\n{body}  return {returned} : {results}\n}}\n"


def method_of(layer):
    """The algorithm and the short cuts of a layer that `inspect` reports, as `cpu.method` spells them."""
    return re.sub(r"(,| or)? [\dx]+\b", "", layer["algorithm"]).replace("matrix product", "direct")
