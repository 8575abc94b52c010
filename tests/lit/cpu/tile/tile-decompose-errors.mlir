// RUN: faltung-opt %s --tile-decompose=shape=16,16 --split-input-file --verify-diagnostics
// RUN: echo | not faltung-opt --tile-decompose=shape=16 2>&1 | FileCheck %s
// RUN: echo | not faltung-opt --tile-decompose=shape=0,4 2>&1 | FileCheck %s
// CHECK: tile-decompose needs shape=ROWS,COLUMNS, two positive numbers

func.func private @use(!tile.tile<32x16xf32>)

func.func @escapes(%m: memref<64x64xf32>, %i: index) {
  %a = tile.create %m[%i, %i] {decompose} : memref<64x64xf32> -> !tile.tile<32x16xf32>
  %b = tile.create %m[%i, %i] : memref<64x64xf32> -> !tile.tile<32x16xf32>
  // expected-error @+1 {{cannot split a tile that is used by 'func.call'; only tile ops, selects, scf and cf can carry one}}
  call @use(%a) : (!tile.tile<32x16xf32>) -> ()
  call @use(%b) : (!tile.tile<32x16xf32>) -> ()
  return
}

// -----

// expected-error @+1 {{cannot split a tile that comes from 'func.func'}}
func.func @meets_an_argument(%m: memref<64x64xf32>, %i: index, %c: i1, %b: !tile.tile<32x16xf32>) {
  %a = tile.create %m[%i, %i] {decompose} : memref<64x64xf32> -> !tile.tile<32x16xf32>
  %r = arith.select %c, %a, %b : !tile.tile<32x16xf32>
  return
}
