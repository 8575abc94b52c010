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

def Kernel_PlanAttrInterface : AttrInterface<"PlanAttrInterface"> {
  let cppNamespace = Kernel_Dialect.cppNamespace;
  let description = "How a target computes a convolution. Only that target knows what it holds.";
  let methods = [InterfaceMethod<
    "Reports why a `kernel.conv` or `kernel.pack_filter`, valid in all else, cannot follow this plan.",
    "::mlir::LogicalResult", "verifyUse", (ins "::mlir::Operation *":$op)>];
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

def Kernel_ConvOp : Kernel_Op<"conv", [Pure, AttrSizedOperandSegments]> {
  let summary = "A convolution of any rank, or a batch of matrix products";
  let description = [{
    `sum[y..., g, o]` adds up `input(x..., g, i) * filter(k..., g, i, o)` over the taps `k` and the
    channels `i`, with `x` as `#kernel.axis` defines it, so zero padding applies after the input region.
    Then `output(y..., g, o, sum)` is the element of the result at `result_map(y..., g, o)`, which
    reshapes and transposes. Layouts, reversed windows and batch groups are all said by the regions. In
    a matrix product the rows are axes with a window of one, and the batch is the group.

    **Types.** Products and sums are those of `sum_type`: f32, f64, i32 or i64. The input and the filter
    keep their own types, and the target converts them where it likes. Each is a float no wider than the
    sum, or an integer, which is signed unless `unsigned_input` or `unsigned_filter` is set.
    Frameworks allow a GPU shorter f32 factors by one setting for convolutions and another for what
    `is_product`. A model that asks for more than the default precision `keeps_digits`.

    **A destination.** With one, the result is the destination with a slice replaced, and `result_map`
    gives the place in that slice. The `start` region takes nothing and yields the slice's corner, which
    is then moved so that the slice fits. A destination need not be copied if it has no other use, inside
    the regions included.

    **Totals.** The output region yields one more value for each of `kinds`, which are those of
    `kernel.reduce`. `box` cuts (y..., g, o) into equal boxes. A total combines its values over each
    box, and holds the boxes in row-major order, under any shape. Only a plan may leave the last box along
    an index short.

    This writes 4 frames of bf16 behind 2 kept ones, and sums each frame's groups of 8 channels:

    ```mlir
    %y, %sums = kernel.conv #kernel.geometry<[<input = 6, output = 4, window = 3>, <input = 50, output = 50>],
                                             groups = 1, inputChannels = 16, outputChannels = 32>
        in f32 into %frames : tensor<6x50x32xbf16> to affine_map<(t, x, g, o) -> (t, x, o)>
        totals ["addf"] over [1, 50, 1, 8] : tensor<6x50x32xbf16>, tensor<4x4xf32>
    input {
    ^bb0(%t: index, %x: index, %g: index, %i: index):
      %v = tensor.extract %in[%t, %x, %i] : tensor<6x50x16xbf16>
      kernel.yield %v : bf16
    } filter {
    ^bb0(%kt: index, %kx: index, %g: index, %i: index, %o: index):
      %v = tensor.extract %w[%kt, %i, %o] : tensor<3x16x32xbf16>
      kernel.yield %v : bf16
    } output {
    ^bb0(%t: index, %x: index, %g: index, %o: index, %sum: f32):
      %v = arith.truncf %sum : f32 to bf16
      kernel.yield %v, %sum : bf16, f32
    } start {
      %kept = arith.constant 2 : index
      %zero = arith.constant 0 : index
      kernel.yield %kept, %zero, %zero : index, index, index
    }
    ```

    A target's planning sets `plan`, and moves the filter region into a `kernel.pack_filter` that gives
    `packed`.
  }];
  let arguments = (ins
    Optional<AnyStaticShapeTensor>:$destination, Optional<AnyStaticShapeTensor>:$packed,
    Kernel_GeometryAttr:$geometry, TypeAttrOf<AnyTypeOf<[F32, F64, I32, I64]>>:$sum_type,
    AffineMapAttr:$result_map, UnitAttr:$unsigned_input, UnitAttr:$unsigned_filter,
    UnitAttr:$is_product, UnitAttr:$keeps_digits, OptionalAttr<StrArrayAttr>:$kinds, OptionalAttr<DenseI64ArrayAttr>:$box,
    OptionalAttr<Kernel_PlanAttrInterface>:$plan);
  let results = (outs AnyStaticShapeTensor:$result, Variadic<AnyStaticShapeTensor>:$totals);
  let regions = (region SizedRegion<1>:$input, MaxSizedRegion<1>:$filter, SizedRegion<1>:$output,
                        MaxSizedRegion<1>:$start);
  let assemblyFormat = [{
    qualified($geometry) `in` $sum_type (`packed` $packed^ `:` type($packed))?
    (`into` $destination^ `:` type($destination))? `to` $result_map (`totals` $kinds^ `over` $box)?
    attr-dict `:` type($result) (`,` type($totals)^)?
    `input` $input (`filter` $filter^)? `output` $output (`start` $start^)?
  }];
  let builders = [OpBuilder<(ins "::mlir::RankedTensorType":$type, "GeometryAttr":$geometry,
      "::mlir::Type":$sumType, "::mlir::AffineMap":$resultMap, "ElementBuilder":$input,
      "ElementBuilder":$filter, "ElementBuilder":$output)>];
  let hasRegionVerifier = 1;
  let extraClassDeclaration = [{
    ::mlir::RankedTensorType getType() { return getResult().getType(); }
    /// What the input region yields.
    ::mlir::Type getInputType();
    /// The shape that `result_map` fills: the result's own, unless there is a destination.
    ::llvm::SmallVector<int64_t> getSliceShape();
    /// The position of an element in the result, before `start` moves it, by (y..., g, o).
    ::mlir::AffineExpr getResultAddress();
    ::llvm::SmallVector<::mlir::arith::AtomicRMWKind> getCombiners();
    /// The number of boxes along each of (y..., g, o). Needs totals.
    ::llvm::SmallVector<int64_t> countBoxes();
  }];
}

def Kernel_PackFilterOp : Kernel_Op<"pack_filter", [Pure]> {
  let summary = "A filter, converted, transformed and laid out as a plan reads it";
  let description = [{
    The region and `unsigned_filter` are those of the convolution. The result's type is the plan's choice.
  }];
  let arguments = (ins Kernel_GeometryAttr:$geometry, UnitAttr:$unsigned_filter,
                       Kernel_PlanAttrInterface:$plan);
  let results = (outs AnyStaticShapeTensor:$result);
  let regions = (region SizedRegion<1>:$filter);
  let assemblyFormat = "qualified($geometry) attr-dict `->` type($result) $filter";
}

def Kernel_Matrices
    : RankedTensorOf<[F16, BF16, F32], [HasAnyRankOfPred<[3]>, HasStaticShapePred], "static 3-D tensor">;

def Kernel_AttentionOp : Kernel_Op<"attention", [Pure]> {
  let summary = "Averages values by the softmax of their keys' scores, which are never stored";
  let description = [{
    All tensors are (group, query or key, feature). `score(group, query, key, product)` gives a score
    from the inner product of a query and a key. A query whose scores are all minus infinity gives NaN,
    or with `zeroes_masked_rows` has weights of zero.

    Scores and sums are f32. So are the tensors, unless a target has narrowed all four, and with them the
    weights.
  }];
  let arguments = (ins Kernel_Matrices:$queries, Kernel_Matrices:$keys, Kernel_Matrices:$values,
                       UnitAttr:$zeroes_masked_rows);
  let results = (outs Kernel_Matrices:$result);
  let regions = (region SizedRegion<1>:$score);
  let assemblyFormat = "operands attr-dict `:` functional-type(operands, results) $score";
  let builders = [OpBuilder<(ins "::mlir::RankedTensorType":$type, "::mlir::Value":$queries,
      "::mlir::Value":$keys, "::mlir::Value":$values, "bool":$zeroesMaskedRows,
      "ElementBuilder":$score)>];
}

def Kernel_UpdateOp : Kernel_Op<"update", [Pure]> {
  let summary = "Edits copies of tensors in place: for scatters, sorts and the like";
  let description = [{
    Each result starts as a copy of its `init`. The region then runs once for each point of `grid`, in
    any order and perhaps at once. It takes the point's indices, then each result as a memref of the same
    shape. Beyond what a scalar region holds, it may use `memref.load` and `memref.store` on those, and
    `scf.while`. It yields nothing, and is vectorised only if it has one store, outside any branch or
    loop. An init need not be copied if it has no other use, inside the region included.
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
