// RUN: faltung-opt %s | faltung-opt | FileCheck %s

// CHECK-LABEL: @round_trip
func.func @round_trip(%m: memref<64x64xf16>, %f: memref<?xi32>, %i: index, %j: index) {
  // CHECK: %[[A:.*]] = tile.create %arg0[%arg2, %arg3] {decompose} : memref<64x64xf16> -> !tile.tile<32x16xf16>
  %a = tile.create %m[%i, %j] {decompose} : memref<64x64xf16> -> !tile.tile<32x16xf16>
  // CHECK: tile.load %[[A]] : !tile.tile<32x16xf16> -> vector<32x16xf16>
  %x = tile.load %a : !tile.tile<32x16xf16> -> vector<32x16xf16>
  // CHECK: %[[B:.*]] = tile.create %arg1[%arg2] strides [8, -1] : memref<?xi32> -> !tile.tile<2x2xi32>
  %b = tile.create %f[%i] strides [8, -1] : memref<?xi32> -> !tile.tile<2x2xi32>
  // CHECK: %[[C:.*]] = tile.create_rows %arg1[%arg2, %arg3] : memref<?xi32> -> !tile.tile<2x2xi32>
  %c = tile.create_rows %f[%i, %j] : memref<?xi32> -> !tile.tile<2x2xi32>
  // CHECK: %[[D:.*]] = tile.advance %[[B]], [%arg2, %arg3] : !tile.tile<2x2xi32>
  %d = tile.advance %b, [%i, %j] : !tile.tile<2x2xi32>
  // CHECK: %[[Y:.*]] = tile.load %[[D]] rows %arg2 columns %arg3 : !tile.tile<2x2xi32> -> vector<2x2xi32>
  %y = tile.load %d rows %i columns %j : !tile.tile<2x2xi32> -> vector<2x2xi32>
  // CHECK: %[[Z:.*]] = tile.mac %[[Y]], %[[Y]], %[[Y]] : vector<2x2xi32>, vector<2x2xi32>, vector<2x2xi32>
  %z = tile.mac %y, %y, %y : vector<2x2xi32>, vector<2x2xi32>, vector<2x2xi32>
  // CHECK: tile.store %[[Z]], %[[C]] columns %arg3 : vector<2x2xi32>, !tile.tile<2x2xi32>
  tile.store %z, %c columns %j : vector<2x2xi32>, !tile.tile<2x2xi32>
  // CHECK: tile.prefetch %[[C]] locality 2 : !tile.tile<2x2xi32>
  tile.prefetch %c locality 2 : !tile.tile<2x2xi32>
  return
}
