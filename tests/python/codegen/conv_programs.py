"""`kernel.conv` written by hand, in forms that StableHLO cannot ask for, and what it must give."""

from dataclasses import dataclass

import numpy as np
from convolution_cases import Convolution, tensor_type

# The sum, the sum of squares in f64, the largest value, and whether any is above 1.
TOTALS = {"f32": "addf", "f64": "addf", "i32": "maxs", "i1": "ori"}
TOTAL_VALUES = """
    %wide = arith.extf %sum : f32 to f64
    %square = arith.mulf %wide, %wide : f64
    %whole = arith.fptosi %sum : f32 to i32
    %one = arith.constant 1.0 : f32
    %above = arith.cmpf ogt, %sum, %one : f32"""


@dataclass
class Layer:
    """A convolution that writes into a slice at a start that is an argument, and has totals."""

    case: Convolution
    box: list[int]  # over (batch, position..., group, output channel)
    margin: list[int]  # how much larger the destination is than the slice
    start: list[int]

    @property
    def extents(self):
        case = self.case
        return [case.batch, *(axis.outputs for axis in case.axes), case.feature_groups, case.outputs]

    @property
    def boxes(self):
        return [extent // size for extent, size in zip(self.extents, self.box, strict=True)]

    @property
    def destination(self):
        return [size + more for size, more in zip(self.case.shapes[2], self.margin, strict=True)]

    @property
    def argument_types(self):
        return [*self.case.types[:2], tensor_type(self.destination), tensor_type([len(self.start)], "i64")]

    @property
    def result_types(self):
        return [tensor_type(self.destination), *(tensor_type([np.prod(self.boxes)], t) for t in TOTALS)]

    def op(self, n):
        """Takes %xN, %wN, %dN and %startN, and defines %yN."""
        case, (x, w, d, start) = self.case, self.argument_types
        axes = "".join(
            f", <input = {a.size}, output = {a.outputs}, window = {a.taps}, stride = {a.stride}, "
            f"padding = {a.low}, inputDilation = {a.input_dilation}, windowDilation = {a.filter_dilation}>"
            for a in case.axes
        )
        positions = ["b", *map(str, range(len(case.axes)))]

        def block(*more):
            return ", ".join(f"%i{name}: index" for name in [*positions, "g", *more])

        def read(tensor, type, layout, feature, size):
            indices = ", ".join(f"%i{letter}" for letter in layout)
            return f"""%i{feature} = affine.apply affine_map<(g, c) -> (g * {size} + c)>(%ig, %ic)
    %v = tensor.extract {tensor}[{indices}] : {type}
    kernel.yield %v : f32"""

        place = [f"g * {case.outputs} + c" if letter == "f" else f"p{letter}" for letter in case.layouts[2]]
        corner = "".join(
            f"""
    %k{k} = arith.constant {k} : index
    %s{k} = tensor.extract %start{n}[%k{k}] : {start}
    %c{k} = arith.index_cast %s{k} : i64 to index"""
            for k in range(len(place))
        )
        kinds = ", ".join(f'"{kind}"' for kind in TOTALS.values())
        return f"""
  %y{n}:5 = kernel.conv #kernel.geometry<[<input = {case.batch}, output = {case.batch}>{axes}],
      groups = {case.feature_groups}, inputChannels = {case.inputs}, outputChannels = {case.outputs}>
      in f32 into %d{n} : {d}
      to affine_map<({", ".join(f"p{name}" for name in positions)}, g, c) -> ({", ".join(place)})>
      totals [{kinds}] over {self.box} : {", ".join(self.result_types)}
  input {{
  ^bb0({block("c")}):
    {read(f"%x{n}", x, case.layouts[0], "f", case.inputs)}
  }} filter {{
  ^bb0({block("i", "c")}):
    {read(f"%w{n}", w, case.layouts[1], "o", case.outputs)}
  }} output {{
  ^bb0({block("c")}, %sum: f32):{TOTAL_VALUES}
    kernel.yield %sum, %sum, %square, %whole, %above : f32, {", ".join(TOTALS)}
  }} start {{{corner}
    kernel.yield {", ".join(f"%c{k}" for k in range(len(place)))} : {", ".join(["index"] * len(place))}
  }}"""

    def draw_arguments(self, numbers):
        shapes = [*self.case.shapes[:2], self.destination]
        x, w, d = (numbers.standard_normal(shape, np.float32) for shape in shapes)
        return [x, w, d, np.array(self.start, np.int64)]

    @property
    def slice(self):
        corner = np.clip(self.start, 0, self.margin)
        return tuple(slice(at, at + size) for at, size in zip(corner, self.case.shapes[2], strict=True))

    def totals_of(self, y):
        """From the values of the slice."""
        case = self.case
        y = y.transpose([case.layouts[2].index(letter) for letter in case.plain_layouts[2]])
        y = y.reshape([size for pair in zip(self.boxes, self.box, strict=True) for size in pair])
        inside, wide = tuple(range(1, y.ndim, 2)), y.astype(np.float64)
        totals = [wide.sum(inside).astype(np.float32), (wide * wide).sum(inside)]
        return [t.ravel() for t in [*totals, y.astype(np.int32).max(inside), (y > 1).any(inside)]]


def module_of(layers, **attributes):
    arguments = ", ".join(
        f"%{name}{n}: {type}"
        for n, layer in enumerate(layers)
        for name, type in zip(["x", "w", "d", "start"], layer.argument_types, strict=True)
    )
    types = ", ".join(type for layer in layers for type in layer.result_types)
    results = ", ".join(f"%y{n}#{k}" for n in range(len(layers)) for k in range(1 + len(TOTALS)))
    listed = ", ".join(f'cpu.{name} = "{value}"' for name, value in attributes.items())
    return f"""module attributes {{{listed}}} {{
func.func @main({arguments}) -> ({types}) {{{"".join(layer.op(n) for n, layer in enumerate(layers))}
  return {results} : {types}
}}
}}"""
