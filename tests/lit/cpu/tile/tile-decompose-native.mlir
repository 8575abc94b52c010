// RUN: sed s/NAME/x86-64-v2/ %s | faltung-opt --tile-decompose | FileCheck %s -DFLOATS=4 -DDOUBLES=2
// RUN: sed s/NAME/x86-64-v3/ %s | faltung-opt --tile-decompose | FileCheck %s -DFLOATS=8 -DDOUBLES=4
// RUN: sed s/NAME/x86-64-v4/ %s | faltung-opt --tile-decompose | FileCheck %s -DFLOATS=16 -DDOUBLES=8
// RUN: sed s/NAME/aarch64/ %s | faltung-opt --tile-decompose | FileCheck %s -DFLOATS=4 -DDOUBLES=2
// RUN: sed s/NAME/pentium/ %s | not faltung-opt --tile-decompose 2>&1 | FileCheck %s --check-prefix=BAD
// BAD: unknown CPU 'pentium'; choose one of native, x86-64-v2, x86-64-v3, x86-64-v4, znver4, aarch64

module attributes {cpu.target = "NAME"} {
  // The accumulator's type sets the width, whatever is converted to or from it.
  // CHECK-LABEL: @widths
  func.func @widths(%h: memref<64x64xf16>, %d: memref<64x64xf64>, %i: index, %a: vector<2x1xf32>,
                    %c: vector<2x32xf32>) {
    // CHECK: tile.load {{.*}} -> vector<1x[[FLOATS]]xf16>
    // CHECK: tile.mac {{.*}} : vector<1x1xf32>, vector<1x[[FLOATS]]xf32>, vector<1x[[FLOATS]]xf32>
    // CHECK: arith.extf {{.*}} to vector<1x[[FLOATS]]xf64>
    %t = tile.create %h[%i, %i] {decompose} : memref<64x64xf16> -> !tile.tile<1x32xf16>
    %x = tile.load %t : !tile.tile<1x32xf16> -> vector<1x32xf16>
    %b = arith.extf %x : vector<1x32xf16> to vector<1x32xf32>
    %r = tile.mac %a, %b, %c : vector<2x1xf32>, vector<1x32xf32>, vector<2x32xf32>
    %w = arith.extf %r : vector<2x32xf32> to vector<2x32xf64>
    // CHECK: tile.create {{.*}} -> !tile.tile<1x[[DOUBLES]]xf64>
    %u = tile.create %d[%i, %i] {decompose} : memref<64x64xf64> -> !tile.tile<1x32xf64>
    return
  }
}
