// RUN: faltung-opt %s --tile-decompose=shape=16,16 | FileCheck %s \
// RUN:   --implicit-check-not=unrealized_conversion_cast --implicit-check-not=decompose

// CHECK-LABEL: @only_marked_tiles
// CHECK-SAME: (%[[M:.*]]: memref<64x64xf16>, %[[I:.*]]: index, %[[J:.*]]: index)
func.func @only_marked_tiles(%m: memref<64x64xf16>, %i: index, %j: index) {
  // CHECK: %[[A0:.*]] = tile.create %[[M]][%[[I]], %[[J]]] : memref<64x64xf16> -> !tile.tile<16x16xf16>
  // CHECK: %[[LOWER:.*]] = arith.addi %[[I]], %c16
  // CHECK: %[[A1:.*]] = tile.create %[[M]][%[[LOWER]], %[[J]]] : memref<64x64xf16> -> !tile.tile<16x16xf16>
  // CHECK: %[[B:.*]] = tile.create %[[M]][%[[I]], %[[J]]] : memref<64x64xf16> -> !tile.tile<32x16xf16>
  // CHECK: tile.load %[[A0]] : !tile.tile<16x16xf16> -> vector<16x16xf16>
  // CHECK: tile.load %[[A1]] : !tile.tile<16x16xf16> -> vector<16x16xf16>
  // CHECK: tile.load %[[B]] : !tile.tile<32x16xf16> -> vector<32x16xf16>
  // CHECK-NEXT: return
  %a = tile.create %m[%i, %j] {decompose} : memref<64x64xf16> -> !tile.tile<32x16xf16>
  %b = tile.create %m[%i, %j] : memref<64x64xf16> -> !tile.tile<32x16xf16>
  %x = tile.load %a : !tile.tile<32x16xf16> -> vector<32x16xf16>
  %y = tile.load %b : !tile.tile<32x16xf16> -> vector<32x16xf16>
  return
}

// CHECK-LABEL: @ragged_along_both_axes
func.func @ragged_along_both_axes(%m: memref<4096xf32>, %o: index) {
  // CHECK: tile.create %arg0[%arg1] strides [100, 2] {{.*}} !tile.tile<16x16xf32>
  // CHECK: arith.addi %arg1, %c32
  // CHECK-NEXT: !tile.tile<16x3xf32>
  // CHECK: arith.addi %arg1, %c1600
  // CHECK-NEXT: !tile.tile<4x16xf32>
  // CHECK: arith.addi %arg1, %c1632
  // CHECK-NEXT: !tile.tile<4x3xf32>
  %t = tile.create %m[%o] strides [100, 2] {decompose} : memref<4096xf32> -> !tile.tile<20x19xf32>
  return
}

// CHECK-LABEL: @rows_advance_and_bounds
func.func @rows_advance_and_bounds(%m: memref<4096xf32>, %p: index, %q: index, %n: index) {
  // CHECK: %[[T0:.*]] = tile.create_rows %arg0[%arg1, %arg2]
  // CHECK: %[[P:.*]] = arith.addi %arg1, %c16
  // CHECK: %[[Q:.*]] = arith.addi %arg2, %c16
  // CHECK: %[[T1:.*]] = tile.create_rows %arg0[%[[P]], %[[Q]]]
  // CHECK: %[[U0:.*]] = tile.advance %[[T0]], [%arg1, %arg2]
  // CHECK: %[[U1:.*]] = tile.advance %[[T1]], [%arg1, %arg2]
  // CHECK: %[[V0:.*]] = tile.load %[[U0]] columns %arg3
  // CHECK: %[[REST:.*]] = arith.addi %arg3, %c-16
  // CHECK: %[[V1:.*]] = tile.load %[[U1]] columns %[[REST]]
  // CHECK: %[[W0:.*]] = arith.negf %[[V0]] : vector<2x16xf32>
  // CHECK: %[[W1:.*]] = arith.negf %[[V1]] : vector<2x16xf32>
  // CHECK: tile.store %[[W0]], %[[T0]] rows %arg3
  // CHECK: tile.store %[[W1]], %[[T1]] rows %arg3
  %t = tile.create_rows %m[%p, %q] {decompose} : memref<4096xf32> -> !tile.tile<2x32xf32>
  %u = tile.advance %t, [%p, %q] : !tile.tile<2x32xf32>
  %v = tile.load %u columns %n : !tile.tile<2x32xf32> -> vector<2x32xf32>
  %w = arith.negf %v : vector<2x32xf32>
  tile.store %w, %t rows %n : vector<2x32xf32>, !tile.tile<2x32xf32>
  return
}

// The store alone asks for the split, which reaches back to the product and cuts its shared axis.
// CHECK-LABEL: @mac
func.func @mac(%m: memref<64x64xf32>, %i: index, %a: vector<4x20xf32>, %b: vector<20x32xf32>) {
  // CHECK: %[[A0:.*]] = vector.extract_strided_slice %arg2 {offsets = [0, 0], sizes = [4, 16]
  // CHECK: %[[B00:.*]] = vector.extract_strided_slice %arg3 {offsets = [0, 0], sizes = [16, 16]
  // CHECK: %[[S0:.*]] = tile.mac %[[A0]], %[[B00]], %cst
  // CHECK: %[[B01:.*]] = vector.extract_strided_slice %arg3 {offsets = [0, 16], sizes = [16, 16]
  // CHECK: %[[S1:.*]] = tile.mac %[[A0]], %[[B01]], %cst
  // CHECK: %[[A1:.*]] = vector.extract_strided_slice %arg2 {offsets = [0, 16], sizes = [4, 4]
  // CHECK: %[[B10:.*]] = vector.extract_strided_slice %arg3 {offsets = [16, 0], sizes = [4, 16]
  // CHECK: %[[R0:.*]] = tile.mac %[[A1]], %[[B10]], %[[S0]]
  // CHECK: %[[B11:.*]] = vector.extract_strided_slice %arg3 {offsets = [16, 16], sizes = [4, 16]
  // CHECK: %[[R1:.*]] = tile.mac %[[A1]], %[[B11]], %[[S1]]
  // CHECK: tile.store %[[R0]]
  // CHECK: tile.store %[[R1]]
  %zero = arith.constant dense<0.0> : vector<4x32xf32>
  %t = tile.create %m[%i, %i] {decompose} : memref<64x64xf32> -> !tile.tile<4x32xf32>
  %r = tile.mac %a, %b, %zero : vector<4x20xf32>, vector<20x32xf32>, vector<4x32xf32>
  tile.store %r, %t : vector<4x32xf32>, !tile.tile<4x32xf32>
  return
}

// CHECK-LABEL: @whole_and_split_meet
func.func @whole_and_split_meet(%m: memref<64x64xf32>, %i: index) -> vector<32x16xf32> {
  // CHECK: %[[X0:.*]] = tile.load {{.*}} -> vector<16x16xf32>
  // CHECK: %[[X1:.*]] = tile.load {{.*}} -> vector<16x16xf32>
  // CHECK: %[[Y:.*]] = tile.load {{.*}} -> vector<32x16xf32>
  // CHECK: %[[Y0:.*]] = vector.extract_strided_slice %[[Y]] {offsets = [0, 0]
  // CHECK: %[[Y1:.*]] = vector.extract_strided_slice %[[Y]] {offsets = [16, 0]
  // CHECK: %[[Z0:.*]] = arith.addf %[[X0]], %[[Y0]]
  // CHECK: %[[Z1:.*]] = arith.addf %[[X1]], %[[Y1]]
  // CHECK: %[[HALF:.*]] = vector.insert_strided_slice %[[Z0]], %{{.*}} {offsets = [0, 0]
  // CHECK: %[[Z:.*]] = vector.insert_strided_slice %[[Z1]], %[[HALF]] {offsets = [16, 0]
  // CHECK: return %[[Z]]
  %a = tile.create %m[%i, %i] {decompose} : memref<64x64xf32> -> !tile.tile<32x16xf32>
  %b = tile.create %m[%i, %i] : memref<64x64xf32> -> !tile.tile<32x16xf32>
  %x = tile.load %a : !tile.tile<32x16xf32> -> vector<32x16xf32>
  %y = tile.load %b : !tile.tile<32x16xf32> -> vector<32x16xf32>
  %z = arith.addf %x, %y : vector<32x16xf32>
  return %z : vector<32x16xf32>
}

// CHECK-LABEL: @broadcasts
func.func @broadcasts(%m: memref<64x64xf32>, %i: index, %scale: vector<32xf32>) {
  // CHECK: %[[L0:.*]] = tile.load {{.*}} -> vector<1x16xf32>
  // CHECK: %[[L1:.*]] = tile.load {{.*}} -> vector<1x16xf32>
  // CHECK: vector.broadcast %[[L0]] : vector<1x16xf32> to vector<4x16xf32>
  // CHECK: vector.broadcast %[[L1]] : vector<1x16xf32> to vector<4x16xf32>
  // CHECK: %[[HIGH:.*]] = vector.extract_strided_slice %arg2 {offsets = [16], sizes = [16]
  // CHECK: vector.broadcast %[[HIGH]] : vector<16xf32> to vector<4x16xf32>
  // CHECK-NOT: vector<4x32xf32>
  %a = tile.create %m[%i, %i] {decompose} : memref<64x64xf32> -> !tile.tile<1x32xf32>
  %row = tile.load %a : !tile.tile<1x32xf32> -> vector<1x32xf32>
  %x = vector.broadcast %row : vector<1x32xf32> to vector<4x32xf32>
  %y = vector.broadcast %scale : vector<32xf32> to vector<4x32xf32>
  %z = arith.mulf %x, %y : vector<4x32xf32>
  return
}

// Four pieces of 16 bytes lie in each cache line.
// CHECK-LABEL: @prefetch
func.func @prefetch(%m: memref<4096xi8>, %o: index) {
  // CHECK-COUNT-2: tile.prefetch
  // CHECK-NEXT: return
  %t = tile.create %m[%o] strides [0, 1] {decompose} : memref<4096xi8> -> !tile.tile<1x128xi8>
  tile.prefetch %t locality 3 : !tile.tile<1x128xi8>
  return
}
