#ifndef FALTUNG_KERNEL_OPS
#define FALTUNG_KERNEL_OPS

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Kernel_Dialect : Dialect {
  let name = "kernel";
  let cppNamespace = "::faltung::kernel";
  let summary = "Kernels as ops on tensors";
  let description = [{
    Each op is one kernel. Its *scalar regions* say what a single element is, as a function of its
    indices, and read other tensors by `tensor.extract`. A bias and a ReLU after a transpose are:

    ```mlir
    %y = kernel.map : tensor<8x4xf32> {
    ^bb0(%i: index, %j: index):
      %v = tensor.extract %x[%j, %i] : tensor<4x8xf32>
      %b = tensor.extract %bias[%j] : tensor<4xf32>
      %zero = arith.constant 0.0 : f32
      %sum = arith.addf %v, %b : f32
      %relu = arith.maximumf %sum, %zero : f32
      kernel.yield %relu : f32
    }
    ```

    So there is one way to fuse, whatever the ops were: replace a `tensor.extract` by the region that
    defines the element.

    Tensors are dense and row-major, of signless integers, i1, f16, bf16, f32 or f64. A scalar region
    captures tensors only, so its constants are inside it. It holds scalar `arith` and `math` ops,
    `affine.apply`, `tensor.extract`, `scf.if` and `scf.for`. Every read that executes is in bounds,
    and no op traps, whatever its operands. Index arithmetic that is affine is written as
    `affine.apply`, since only that is seen through when loads are vectorised.
  }];
  let dependentDialects = [
    "::mlir::affine::AffineDialect", "::mlir::arith::ArithDialect", "::mlir::math::MathDialect",
    "::mlir::memref::MemRefDialect", "::mlir::scf::SCFDialect", "::mlir::tensor::TensorDialect"
  ];
  let useDefaultAttributePrinterParser = 1;
}

class Kernel_Attr<string name, string spelling> : AttrDef<Kernel_Dialect, name> {
  let mnemonic = spelling;
  let assemblyFormat = "`<` struct(params) `>`";
}

def Kernel_AxisAttr : Kernel_Attr<"Axis", "axis"> {
  let summary = "One axis of a convolution. The batch is an axis with a window of one.";
  let description = [{
    Tap `k` of output `y` reads position `y * stride + k * windowDilation - padding` of the dilated
    input. Whatever is outside the input, or between its elements, is zero. `padding` may be negative.
  }];
  let parameters = (ins
    "int64_t":$input, "int64_t":$output,
    DefaultValuedParameter<"int64_t", "1">:$window,
    DefaultValuedParameter<"int64_t", "1">:$stride,
    DefaultValuedParameter<"int64_t", "0">:$padding,
    DefaultValuedParameter<"int64_t", "1">:$inputDilation,
    DefaultValuedParameter<"int64_t", "1">:$windowDilation);
  let builders = [AttrBuilder<(ins "int64_t":$size), [{
    return $_get($_ctxt, size, size, 1, 1, 0, 1, 1);
  }]>];
  let extraClassDeclaration = [{
    /// Whether each output reads the input at its own position, and no other.
    bool isPointwise() const { return *this == get(getContext(), getInput()); }
  }];
}

def Kernel_GeometryAttr : Kernel_Attr<"Geometry", "geometry"> {
  let summary = "The sizes of a convolution, none of them zero. Channels are counted per group.";
  let parameters = (ins
    "int64_t":$groups, "int64_t":$inputChannels, "int64_t":$outputChannels,
    ArrayRefParameter<"AxisAttr">:$axes);
  let assemblyFormat =
    "`<` `[` $axes `]` `,` struct($groups, $inputChannels, $outputChannels) `>`";
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    /// Whether each of several groups has one channel in and one out.
    bool isDepthwise() const {
      return getGroups() > 1 && getInputChannels() == 1 && getOutputChannels() == 1;
    }
    /// (x..., group, input channel)
    ::llvm::SmallVector<int64_t> getInputExtents() const;
    /// (tap..., group, input channel, output channel)
    ::llvm::SmallVector<int64_t> getFilterExtents() const;
    /// (y..., group, output channel)
    ::llvm::SmallVector<int64_t> getOutputExtents() const;
  }];
}

class Kernel_Op<string mnemonic, list<Trait> traits = []> : Op<Kernel_Dialect, mnemonic, traits> {
  let hasVerifier = 1;
}

def Kernel_MapOp : Kernel_Op<"map", [Pure]> {
  let summary = "A tensor whose every element is given by a scalar region";
  let results = (outs AnyStaticShapeTensor:$result);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = "attr-dict `:` type($result) $body";
  let builders = [OpBuilder<(ins "::mlir::RankedTensorType":$type, "ElementBuilder":$element)>];
}

def Kernel_ReduceOp : Kernel_Op<"reduce", [Pure]> {
  let summary = "Combines elements in any order, starting from each kind's identity";
  let description = [{
    The region takes the results' indices, then one index for each of `extents`, and yields a value for
    each result. Results have one shape. `kinds` holds the names of `arith::AtomicRMWKind`: `addf`,
    `addi`, `mulf`, `muli`, `maximumf`, `minimumf`, `maxs`, `maxu`, `mins`, `minu`, `andi`, `ori` or
    `xori`. Any other reduction is a `kernel.map` with a loop.
  }];
  let arguments = (ins StrArrayAttr:$kinds, DenseI64ArrayAttr:$extents);
  let results = (outs Variadic<AnyStaticShapeTensor>:$results);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = "$kinds `over` $extents attr-dict `:` type($results) $body";
  let builders = [OpBuilder<(ins "::mlir::TypeRange":$types,
      "::llvm::ArrayRef<::mlir::arith::AtomicRMWKind>":$kinds, "::llvm::ArrayRef<int64_t>":$extents,
      "ElementsBuilder":$elements)>];
  let extraClassDeclaration = [{
    ::llvm::SmallVector<::mlir::arith::AtomicRMWKind> getCombiners();
    ::llvm::ArrayRef<int64_t> getShape();
  }];
}

def Kernel_ConvOp : Kernel_Op<"conv", [Pure]> {
  let summary = "A convolution of any rank, or a batch of matrix products";
  let description = [{
    `sum[y..., g, o]` adds up `input(x..., g, i) * filter(k..., g, i, o)` over the taps `k` and the
    channels `i`, with `x` as `#kernel.axis` defines it, so zero padding applies after the input region.
    Both regions yield the type of the sum: f32, f64, i32 or i64. Then `output(y..., g, o, sum)` is the
    element of the result at `result_map(y..., g, o)`, which must be a bijection.

    Layouts, reversed windows, batch groups and casts are all said by the regions. In a matrix product
    the rows are axes with a window of one, and the batch is the group.

    Planning sets `plan`, and moves the filter region into a `kernel.pack_filter` that gives `packed`.
  }];
  let arguments = (ins Optional<AnyStaticShapeTensor>:$packed, Kernel_GeometryAttr:$geometry,
                       AffineMapAttr:$result_map, OptionalAttr<DictionaryAttr>:$plan);
  let results = (outs AnyStaticShapeTensor:$result);
  let regions = (region SizedRegion<1>:$input, MaxSizedRegion<1>:$filter, SizedRegion<1>:$output);
  let assemblyFormat = [{
    qualified($geometry) (`packed` $packed^ `:` type($packed))? `to` $result_map attr-dict
    `:` type($result) `input` $input (`filter` $filter^)? `output` $output
  }];
  let builders = [OpBuilder<(ins "::mlir::RankedTensorType":$type, "GeometryAttr":$geometry,
      "::mlir::AffineMap":$resultMap, "ElementBuilder":$input, "ElementBuilder":$filter,
      "ElementBuilder":$output)>];
  let extraClassDeclaration = [{
    ::mlir::Type getSumType();
  }];
}

def Kernel_PackFilterOp : Kernel_Op<"pack_filter", [Pure]> {
  let summary = "A filter, transformed and laid out in the order that a plan reads it";
  let arguments = (ins Kernel_GeometryAttr:$geometry, DictionaryAttr:$plan);
  let results = (outs AnyStaticShapeTensor:$result);
  let regions = (region SizedRegion<1>:$filter);
  let assemblyFormat = "qualified($geometry) attr-dict `->` type($result) $filter";
}

def Kernel_UpdateOp : Kernel_Op<"update", [Pure]> {
  let summary = "Edits copies of tensors in place: for scatters, sorts and the like";
  let description = [{
    Each result starts as a copy of its `init`. The region then runs once for each point of `grid`, in
    any order and perhaps at once. It takes the point's indices, then each result as a memref of the same
    shape. Beyond what a scalar region holds, it may use `memref.load` and `memref.store` on those, and
    `scf.while`. It yields nothing, and is not vectorised. An init need not be copied if it has no other
    use, inside the region included.
  }];
  let arguments = (ins Variadic<AnyStaticShapeTensor>:$inits, DenseI64ArrayAttr:$grid);
  let results = (outs Variadic<AnyStaticShapeTensor>:$results);
  let regions = (region SizedRegion<1>:$body);
  let assemblyFormat = "$inits `over` $grid attr-dict `:` functional-type($inits, $results) $body";
  let builders = [OpBuilder<(ins "::mlir::ValueRange":$inits, "::llvm::ArrayRef<int64_t>":$grid,
                                 "UpdateBuilder":$update)>];
}

def Kernel_ViewOp : Kernel_Op<"view", [Pure]> {
  let summary = "The same bytes under another shape or element type. It is no kernel.";
  let arguments = (ins AnyStaticShapeTensor:$source);
  let results = (outs AnyStaticShapeTensor:$result);
  let assemblyFormat = "$source attr-dict `:` type($source) `to` type($result)";
}

def Kernel_YieldOp : Op<Kernel_Dialect, "yield", [Pure, Terminator]> {
  let summary = "Ends a scalar region";
  let arguments = (ins Variadic<AnyType>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

#endif
