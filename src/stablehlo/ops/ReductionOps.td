include "stablehlo/ops/Base.td"

// Builders leave the regions of these ops empty.

defvar HasWindow = [{
  /// The window of a verified op, with one entry for each axis of the input.
  Window getWindow();
}];

def ReduceOp : StableHLO_Op<"reduce", [RecursiveMemoryEffects, SameVariadicOperandSize, ShapeRule<>]> {
  let arguments = (ins Variadic<Tensor>:$inputs, Variadic<Tensor>:$init_values,
                       DenseI64ArrayAttr:$dimensions);
  let regions = (region SizedRegion<1>:$body);
  let results = (outs Variadic<Tensor>);
  let hasCustomAssemblyFormat = 1;
}

def ReduceWindowOp : StableHLO_Op<"reduce_window",
    [RecursiveMemoryEffects, SameVariadicOperandSize, ShapeRule<>]> {
  let arguments = (ins
    Variadic<Tensor>:$inputs, Variadic<Tensor>:$init_values, DenseI64ArrayAttr:$window_dimensions,
    OptionalAttr<DenseI64ArrayAttr>:$window_strides, OptionalAttr<DenseI64ArrayAttr>:$base_dilations,
    OptionalAttr<DenseI64ArrayAttr>:$window_dilations, OptionalAttr<I64ElementsAttr>:$padding);
  let regions = (region SizedRegion<1>:$body);
  let results = (outs Variadic<Tensor>);
  let extraClassDeclaration = HasWindow;
}

def SelectAndScatterOp : StableHLO_Op<"select_and_scatter", [RecursiveMemoryEffects, ShapeRule<>]> {
  let arguments = (ins
    Tensor:$operand, Tensor:$source, Tensor:$init_value,
    OptionalAttr<DenseI64ArrayAttr>:$window_dimensions,
    OptionalAttr<DenseI64ArrayAttr>:$window_strides, OptionalAttr<I64ElementsAttr>:$padding);
  let regions = (region SizedRegion<1>:$select, SizedRegion<1>:$scatter);
  let results = (outs Tensor:$result);
  let extraClassDeclaration = HasWindow;
}

def SortOp : StableHLO_Op<"sort", [RecursiveMemoryEffects, ShapeRule<>]> {
  let arguments = (ins Variadic<Tensor>:$inputs, DefaultValuedOptionalAttr<I64Attr, "-1">:$dimension,
                       DefaultValuedOptionalAttr<BoolAttr, "false">:$is_stable);
  let regions = (region SizedRegion<1>:$comparator);
  let results = (outs Variadic<Tensor>);
}

def MapOp : StableHLO_Op<"map", [RecursiveMemoryEffects, ShapeRule<>]> {
  let arguments = (ins Variadic<Tensor>:$inputs, DenseI64ArrayAttr:$dimensions);
  let regions = (region SizedRegion<1>:$computation);
  let results = (outs Tensor:$result);
}
