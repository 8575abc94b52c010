#ifndef FALTUNG_TILE_OPS
#define FALTUNG_TILE_OPS

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Tile_Dialect : Dialect {
  let name = "tile";
  let cppNamespace = "::faltung::tile";
  let summary = "Two-dimensional blocks of memory and registers, of any size";
  let useDefaultTypePrinterParser = 1;
}

def Tile_TileType : TypeDef<Tile_Dialect, "Tile"> {
  let mnemonic = "tile";
  let summary = "the place in memory of a block of rows and columns";
  let parameters = (ins "int64_t":$rows, "int64_t":$columns, "::mlir::Type":$elementType);
  let builders = [
    TypeBuilderWithInferredContext<(ins "int64_t":$rows, "int64_t":$columns,
                                        "::mlir::Type":$elementType), [{
      return $_get(elementType.getContext(), rows, columns, elementType);
    }]>
  ];
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    /// What a load of this tile gives.
    ::mlir::VectorType getVectorType(bool asPairs = false) const {
      return ::mlir::VectorType::get({getRows(), getColumns()},
                                     asPairs ? ::mlir::IntegerType::get(getContext(), 32)
                                             : getElementType());
    }
  }];
}

class Tile_Op<string mnemonic, list<Trait> traits = []> : Op<Tile_Dialect, mnemonic, traits>;

defvar Tile_Strides = ConfinedAttr<DenseI64ArrayAttr, [DenseArrayCount<2>]>;
defvar Tile_Vector = FixedVectorOfAnyRank<[AnyFloat, AnySignlessInteger]>;

def Tile_CreateOp : Tile_Op<"create", [Pure]> {
  let summary = "A tile of a matrix, or of a flat buffer with strides";
  let description = [{
    ```mlir
    %a = tile.create %m[%i, %j] {decompose} : memref<64x64xf16> -> !tile.tile<32x16xf16>
    %b = tile.create %f[%offset] strides [256, 1] : memref<4096xf32> -> !tile.tile<6x64xf32>
    ```

    Element (r, c) of `%b` is `%f[%offset + 256 * r + c]`. A column stride of 1 gives plain vector
    accesses, 0 repeats one element, and others gather and scatter. `decompose` asks
    `tile-decompose` to split the tile. A tile may lie outside its buffer; only the elements that
    are accessed must be inside.
  }];
  let arguments = (ins AnyMemRef:$source, Variadic<Index>:$indices,
                       OptionalAttr<Tile_Strides>:$strides, UnitAttr:$decompose);
  let results = (outs Tile_TileType:$result);
  let builders = [
    OpBuilder<(ins "::mlir::Value":$flatSource, "::mlir::Value":$offset, "int64_t":$rows,
                   "int64_t":$columns, "int64_t":$rowStride, "int64_t":$columnStride,
                   "bool":$decompose)>
  ];
  let assemblyFormat = [{
    $source `[` $indices `]` (`strides` $strides^)? attr-dict `:` type($source) `->`
    qualified(type($result))
  }];
  let hasVerifier = 1;
}

def Tile_CreateRowsOp : Tile_Op<"create_rows", [Pure]> {
  let summary = "A tile of a flat buffer whose rows start anywhere";
  let description = [{
    ```mlir
    %t = tile.create_rows %f[%o0, %o1, %o2] : memref<4096xf32> -> !tile.tile<3x8xf32>
    ```

    Element (r, c) is `%f[offsets[r] + c * strides[1]]`. The row stride only says how far
    `tile.advance` moves every row for each row of its step. Both strides are 1 by default.
  }];
  let arguments = (ins AnyMemRef:$source, Variadic<Index>:$offsets,
                       DefaultValuedAttr<Tile_Strides, "{1, 1}">:$strides, UnitAttr:$decompose);
  let results = (outs Tile_TileType:$result);
  let builders = [
    OpBuilder<(ins "::mlir::Value":$source, "::mlir::ValueRange":$offsets, "int64_t":$columns,
                   "int64_t":$columnStride, "bool":$decompose)>
  ];
  let assemblyFormat = [{
    $source `[` $offsets `]` (`strides` $strides^)? attr-dict `:` type($source) `->`
    qualified(type($result))
  }];
  let hasVerifier = 1;
}

def Tile_AdvanceOp : Tile_Op<"advance", [Pure, AllTypesMatch<["tile", "result"]>]> {
  let summary = "The same tile, moved by a number of rows and columns";
  let arguments = (ins Tile_TileType:$tile, Index:$rows, Index:$columns);
  let results = (outs Tile_TileType:$result);
  let assemblyFormat = [{
    $tile `,` `[` $rows `,` $columns `]` attr-dict `:` qualified(type($tile))
  }];
}

def Tile_LoadOp : Tile_Op<"load", [AttrSizedOperandSegments, MemoryEffects<[MemRead]>]> {
  let summary = "Reads a tile";
  let description = [{
    ```mlir
    %v = tile.load %t rows %r columns %c : !tile.tile<6x16xf32> -> vector<6x16xf32>
    ```

    Each bound is optional, and may be negative or beyond the tile. Elements at or past a bound are
    zero, and their memory is not touched.

    With `pairs`, a tile of bf16 gives i32. Each has its element in the low half, and the next one in
    memory in the high half.
  }];
  let arguments = (ins Tile_TileType:$tile, Optional<Index>:$validRows,
                       Optional<Index>:$validColumns, UnitAttr:$pairs);
  let results = (outs Tile_Vector:$result);
  let builders = [
    OpBuilder<(ins "::mlir::Value":$tile, CArg<"::mlir::Value", "{}">:$validRows,
                   CArg<"::mlir::Value", "{}">:$validColumns, CArg<"bool", "false">:$pairs), [{
      build($_builder, $_state, ::llvm::cast<TileType>(tile.getType()).getVectorType(pairs), tile,
            validRows, validColumns, pairs);
    }]>
  ];
  let assemblyFormat = [{
    $tile (`pairs` $pairs^)? (`rows` $validRows^)? (`columns` $validColumns^)? attr-dict `:`
    qualified(type($tile)) `->` type($result)
  }];
  let hasVerifier = 1;
}

def Tile_StoreOp : Tile_Op<"store", [AttrSizedOperandSegments, MemoryEffects<[MemWrite]>]> {
  let summary = "Writes a tile";
  let description = [{
    ```mlir
    tile.store %v, %t columns %c : vector<6x16xf32>, !tile.tile<6x16xf32>
    ```

    Elements at or past a bound are not written. Where elements share an address, one of them is
    stored.
  }];
  let arguments = (ins Tile_Vector:$value, Tile_TileType:$tile, Optional<Index>:$validRows,
                       Optional<Index>:$validColumns);
  let builders = [
    OpBuilder<(ins "::mlir::Value":$value, "::mlir::Value":$tile), [{
      build($_builder, $_state, value, tile, ::mlir::Value(), ::mlir::Value());
    }]>
  ];
  let assemblyFormat = [{
    $value `,` $tile (`rows` $validRows^)? (`columns` $validColumns^)? attr-dict `:` type($value)
    `,` qualified(type($tile))
  }];
  let hasVerifier = 1;
}

def Tile_PrefetchOp : Tile_Op<"prefetch"> {
  let summary = "Asks for each cache line of a tile; never faults";
  let description = [{
    ```mlir
    tile.prefetch %t locality 2 : !tile.tile<1x64xf32>
    ```

    The locality is from 0 (used once) to 3 (the nearest cache). With `write`, other cores give up their
    copies.
  }];
  let arguments = (ins Tile_TileType:$tile,
                       ConfinedAttr<I32Attr, [IntMinValue<0>, IntMaxValue<3>]>:$locality,
                       UnitAttr:$write);
  let assemblyFormat = "$tile (`write` $write^)? `locality` $locality attr-dict `:` qualified(type($tile))";
}

def Tile_MacOp : Tile_Op<"mac", [Pure, AllTypesMatch<["accumulator", "result"]>]> {
  let summary = "Adds a matrix product to an accumulator";
  let description = [{
    ```mlir
    %r = tile.mac %a, %b, %acc : vector<6x1xf32>, vector<1x64xf32>, vector<6x64xf32>
    ```

    Each element adds its products in the order of the shared axis, with fused multiply-adds where
    the CPU has them. Integers wrap. All three element types are the same.
  }];
  let arguments = (ins Tile_Vector:$lhs, Tile_Vector:$rhs, Tile_Vector:$accumulator);
  let results = (outs Tile_Vector:$result);
  let assemblyFormat = [{
    $lhs `,` $rhs `,` $accumulator attr-dict `:` type($lhs) `,` type($rhs) `,` type($accumulator)
  }];
  let hasVerifier = 1;
}

def Tile_MacPairsOp : Tile_Op<"mac_pairs", [Pure, Elementwise, AllTypesMatch<["lhs", "rhs"]>,
                                            AllTypesMatch<["accumulator", "result"]>]> {
  let summary = "Adds the products of pairs of bf16 to each element of an accumulator";
  let description = [{
    ```mlir
    %r = tile.mac_pairs %a, %b, %acc may_flush : vector<6x64xi32>, vector<6x64xf32>
    ```

    It adds the product of the high halves, and then that of the low ones. With `may_flush`, a
    subnormal factor or sum may count as zero.
  }];
  let arguments = (ins FixedVectorOfAnyRank<[I32]>:$lhs, FixedVectorOfAnyRank<[I32]>:$rhs,
                       FixedVectorOfAnyRank<[F32]>:$accumulator, UnitAttr:$may_flush);
  let results = (outs FixedVectorOfAnyRank<[F32]>:$result);
  let assemblyFormat = [{
    $lhs `,` $rhs `,` $accumulator (`may_flush` $may_flush^)? attr-dict `:` type($lhs) `,`
    type($accumulator)
  }];
}

#endif
