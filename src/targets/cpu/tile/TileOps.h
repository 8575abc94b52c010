// The kernel IR. A tile is a place in memory, and its contents are a two-dimensional vector. A
// generator writes tiles of whatever size suits its algorithm:
//
//   %a = tile.create_rows %input[%p0, %p1] {decompose} : memref<800xf32> -> !tile.tile<2x1xf32>
//   %b = tile.create %filter[%c0] strides [32, 1] {decompose}
//       : memref<3200xf32> -> !tile.tile<1x32xf32>
//   %sum = scf.for %k = %c0 to %c100 step %c1 iter_args(%acc = %zero) -> vector<2x32xf32> {
//     %ak = tile.advance %a, [%c0, %k] : !tile.tile<2x1xf32>
//     %bk = tile.advance %b, [%k, %c0] : !tile.tile<1x32xf32>
//     %x = tile.load %ak : !tile.tile<2x1xf32> -> vector<2x1xf32>
//     %w = tile.load %bk : !tile.tile<1x32xf32> -> vector<1x32xf32>
//     %next = tile.mac %x, %w, %acc : vector<2x1xf32>, vector<1x32xf32>, vector<2x32xf32>
//     scf.yield %next : vector<2x32xf32>
//   }
//
// `tile-decompose` turns the accumulator into four registers for AVX-512 and sixteen for NEON, and
// `convert-tile-to-vector` gives each its multiply-add.
#pragma once

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "targets/cpu/tile/TileDialect.h.inc"

#define GET_TYPEDEF_CLASSES
#include "targets/cpu/tile/TileTypes.h.inc"

#define GET_OP_CLASSES
#include "targets/cpu/tile/TileOps.h.inc"
