// RUN: faltung-opt %s --convert-tile-to-vector --canonicalize --cse --split-input-file \
// RUN:   --verify-diagnostics | FileCheck %s --implicit-check-not=tile. --implicit-check-not=vector\<1x8

module attributes {cpu.target = "x86-64-v3"} {
  // CHECK-LABEL: @rows_of_a_matrix
  func.func @rows_of_a_matrix(%m: memref<4x100xf32>, %i: index, %j: index) {
    // CHECK: %[[FLAT:.*]] = memref.reinterpret_cast %arg0 {{.*}} to memref<400xf32>
    // CHECK: %[[ROW:.*]] = arith.muli %arg1, %c100
    // CHECK: %[[FIRST:.*]] = arith.addi %[[ROW]], %arg2
    // CHECK: %[[SECOND:.*]] = arith.addi %[[FIRST]], %c100
    // CHECK: vector.load %[[FLAT]][%[[FIRST]]] : memref<400xf32>, vector<8xf32>
    // CHECK: vector.load %[[FLAT]][%[[SECOND]]]
    // CHECK-COUNT-2: arith.negf {{.*}} : vector<8xf32>
    // CHECK-COUNT-2: vector.store
    %t = tile.create %m[%i, %j] : memref<4x100xf32> -> !tile.tile<2x8xf32>
    %x = tile.load %t : !tile.tile<2x8xf32> -> vector<2x8xf32>
    %y = arith.negf %x : vector<2x8xf32>
    tile.store %y, %t : vector<2x8xf32>, !tile.tile<2x8xf32>
    return
  }

  // CHECK-LABEL: @strides
  func.func @strides(%m: memref<400xf32>, %o: index) {
    // CHECK: %[[STEPS:.*]] = arith.constant dense<[0, 3, 6, 9, 12, 15, 18, 21]> : vector<8xi32>
    // CHECK: %[[ONE:.*]] = memref.load %arg0[%arg1]
    // CHECK: vector.broadcast %[[ONE]] : f32 to vector<8xf32>
    // CHECK: vector.gather %arg0[%arg1] [%[[STEPS]]]
    // CHECK: vector.scatter %arg0[%arg1] [%[[STEPS]]]
    %a = tile.create %m[%o] strides [0, 0] : memref<400xf32> -> !tile.tile<1x8xf32>
    %b = tile.create %m[%o] strides [0, 3] : memref<400xf32> -> !tile.tile<1x8xf32>
    %x = tile.load %a : !tile.tile<1x8xf32> -> vector<1x8xf32>
    %y = tile.load %b : !tile.tile<1x8xf32> -> vector<1x8xf32>
    %z = arith.addf %x, %y : vector<1x8xf32>
    tile.store %z, %b : vector<1x8xf32>, !tile.tile<1x8xf32>
    return
  }

  // CHECK-LABEL: @bounds
  func.func @bounds(%m: memref<400xf32>, %o: index, %n: index) {
    // CHECK: %[[MASK:.*]] = vector.create_mask %arg2
    // CHECK: %[[X:.*]] = vector.maskedload %arg0[%arg1], %[[MASK]]
    // CHECK-NOT: load
    // CHECK: %[[VALID:.*]] = arith.cmpi sgt, %arg2, %c0
    // CHECK: scf.if %[[VALID]] {
    // CHECK-NEXT: vector.store %[[X]]
    %one = arith.constant 1 : index
    %t = tile.create %m[%o] strides [8, 1] : memref<400xf32> -> !tile.tile<2x8xf32>
    %x = tile.load %t rows %one columns %n : !tile.tile<2x8xf32> -> vector<2x8xf32>
    tile.store %x, %t rows %n : vector<2x8xf32>, !tile.tile<2x8xf32>
    return
  }

  // A carried tile keeps its static stride.
  // CHECK-LABEL: @product
  func.func @product(%m: memref<400xf32>, %o: index, %n: index) {
    // CHECK: scf.for {{.*}} -> (index, vector<8xf32>)
    // CHECK: %[[A:.*]] = memref.load
    // CHECK: %[[B:.*]] = vector.load
    // CHECK: %[[SPLAT:.*]] = vector.broadcast %[[A]] : f32 to vector<8xf32>
    // CHECK: vector.fma %[[SPLAT]], %[[B]]
    %zero = arith.constant dense<0.0> : vector<1x8xf32>
    %a = tile.create_rows %m[%o] : memref<400xf32> -> !tile.tile<1x1xf32>
    %b = tile.create %m[%o] strides [8, 1] : memref<400xf32> -> !tile.tile<1x8xf32>
    %r:2 = scf.for %k = %o to %n step %o iter_args(%t = %b, %sum = %zero) -> (!tile.tile<1x8xf32>, vector<1x8xf32>) {
      %x = tile.load %a : !tile.tile<1x1xf32> -> vector<1x1xf32>
      %y = tile.load %t : !tile.tile<1x8xf32> -> vector<1x8xf32>
      %z = tile.mac %x, %y, %sum : vector<1x1xf32>, vector<1x8xf32>, vector<1x8xf32>
      %next = tile.advance %t, [%o, %o] : !tile.tile<1x8xf32>
      scf.yield %next, %z : !tile.tile<1x8xf32>, vector<1x8xf32>
    }
    tile.store %r#1, %b : vector<1x8xf32>, !tile.tile<1x8xf32>
    return
  }

  // CHECK-LABEL: @prefetch
  func.func @prefetch(%m: memref<400xf32>, %o: index) {
    // CHECK: memref.prefetch %arg0[%arg1], read, locality<2>, data
    // CHECK: %[[NEXT:.*]] = arith.addi %arg1, %c16
    // CHECK: memref.prefetch %arg0[%[[NEXT]]]
    // CHECK-NEXT: return
    %t = tile.create %m[%o] strides [0, 1] : memref<400xf32> -> !tile.tile<1x32xf32>
    tile.prefetch %t locality 2 : !tile.tile<1x32xf32>
    return
  }
}

// -----

module attributes {cpu.target = "aarch64"} {
  // CHECK-LABEL: @whole_rows_avoid_masks
  func.func @whole_rows_avoid_masks(%m: memref<400xf32>, %o: index, %n: index, %x: vector<1x4xf32>) {
    // CHECK: %[[WHOLE:.*]] = arith.cmpi sgt, %arg2, %c3
    // CHECK: scf.if %[[WHOLE]]
    // CHECK-NEXT: vector.store
    // CHECK: else
    // CHECK: vector.maskedstore
    %t = tile.create %m[%o] strides [0, 1] : memref<400xf32> -> !tile.tile<1x4xf32>
    tile.store %x, %t columns %n : vector<1x4xf32>, !tile.tile<1x4xf32>
    return
  }
}

// -----

// expected-error @+1 {{cannot lower a tile that comes from 'func.func'}}
func.func @argument(%t: !tile.tile<1x4xf32>) {
  return
}

// -----

// CHECK-LABEL: @pairs
func.func @pairs(%m: memref<400xbf16>, %o: index) -> (vector<1x4xi32>, vector<1x4xi32>) {
  // CHECK: %[[DENSE:.*]] = vector.load %arg0[%arg1] : memref<400xbf16>, vector<8xbf16>
  // CHECK: vector.bitcast %[[DENSE]] : vector<8xbf16> to vector<4xi32>
  %dense = tile.create %m[%o] strides [0, 2] : memref<400xbf16> -> !tile.tile<1x4xbf16>
  %x = tile.load %dense pairs : !tile.tile<1x4xbf16> -> vector<1x4xi32>
  // CHECK: %[[LOW:.*]] = vector.load %arg0[%arg1] : memref<400xbf16>, vector<4xbf16>
  // CHECK: %[[NEXT:.*]] = arith.addi %arg1, %c1
  // CHECK: %[[HIGH:.*]] = vector.load %arg0[%[[NEXT]]]
  // CHECK: vector.interleave %[[LOW]], %[[HIGH]]
  %overlapping = tile.create %m[%o] strides [0, 1] : memref<400xbf16> -> !tile.tile<1x4xbf16>
  %y = tile.load %overlapping pairs : !tile.tile<1x4xbf16> -> vector<1x4xi32>
  return %x, %y : vector<1x4xi32>, vector<1x4xi32>
}
