// RUN: faltung-opt %s --tile-decompose=shape=16,16 | FileCheck %s \
// RUN:   --implicit-check-not=unrealized_conversion_cast --implicit-check-not=decompose

!matrix = memref<64x64xf32>
!tile = !tile.tile<32x16xf32>
!vector = vector<32x16xf32>

// Two accumulators start from one constant, and only one of them is split.
// CHECK-LABEL: @nested_loops
func.func @nested_loops(%m: !matrix, %i: index, %n: index) {
  // CHECK: %[[OUTER:.*]]:5 = scf.for {{.*}} -> (!tile.tile<16x16xf32>, !tile.tile<16x16xf32>, vector<16x16xf32>, vector<16x16xf32>, vector<32x16xf32>)
  // CHECK: %[[INNER:.*]]:3 = scf.for {{.*}} -> (vector<16x16xf32>, vector<16x16xf32>, vector<32x16xf32>)
  // CHECK-COUNT-2: arith.addf {{.*}} : vector<16x16xf32>
  // CHECK: arith.mulf {{.*}} : vector<32x16xf32>
  // CHECK: scf.yield {{.*}}, %[[INNER]]#0, %[[INNER]]#1, %[[INNER]]#2
  // CHECK-NOT: strided_slice
  // CHECK: tile.store %[[OUTER]]#2
  // CHECK: tile.store %[[OUTER]]#3
  // CHECK: tile.store %[[OUTER]]#4
  %one = arith.constant dense<1.0> : !vector
  %a = tile.create %m[%i, %i] {decompose} : !matrix -> !tile
  %b = tile.create %m[%i, %i] : !matrix -> !tile
  %outer:3 = scf.for %j = %i to %n step %i iter_args(%t = %a, %s = %one, %p = %one) -> (!tile, !vector, !vector) {
    %inner:2 = scf.for %k = %i to %n step %i iter_args(%s2 = %s, %p2 = %p) -> (!vector, !vector) {
      %x = tile.load %t : !tile -> !vector
      %y = tile.load %b : !tile -> !vector
      %s3 = arith.addf %s2, %x : !vector
      %p3 = arith.mulf %p2, %y : !vector
      scf.yield %s3, %p3 : !vector, !vector
    }
    %next = tile.advance %t, [%i, %i] : !tile
    scf.yield %next, %inner#0, %inner#1 : !tile, !vector, !vector
  }
  tile.store %outer#1, %a : !vector, !tile
  tile.store %outer#2, %b : !vector, !tile
  return
}

// CHECK-LABEL: @branches_agree_on_vectors
func.func @branches_agree_on_vectors(%m: !matrix, %i: index, %c: i1, %whole: !vector) -> !vector {
  // CHECK: %[[R:.*]]:2 = scf.if %arg2 -> (vector<16x16xf32>, vector<16x16xf32>)
  // CHECK: else
  // CHECK-COUNT-2: vector.extract_strided_slice %arg3
  // CHECK: vector.insert_strided_slice %[[R]]#0
  // CHECK: vector.insert_strided_slice %[[R]]#1
  %a = tile.create %m[%i, %i] {decompose} : !matrix -> !tile
  %r = scf.if %c -> !vector {
    %x = tile.load %a : !tile -> !vector
    scf.yield %x : !vector
  } else {
    scf.yield %whole : !vector
  }
  return %r : !vector
}

// An unmarked tile is split if it meets a marked one.
// CHECK-LABEL: @branches_agree_on_tiles
func.func @branches_agree_on_tiles(%m: !matrix, %i: index, %c: i1) {
  // CHECK-COUNT-4: tile.create {{.*}} -> !tile.tile<16x16xf32>
  // CHECK: scf.if %arg2 -> (!tile.tile<16x16xf32>, !tile.tile<16x16xf32>)
  %a = tile.create %m[%i, %i] {decompose} : !matrix -> !tile
  %b = tile.create %m[%i, %i] : !matrix -> !tile
  %r = scf.if %c -> !tile {
    scf.yield %a : !tile
  } else {
    scf.yield %b : !tile
  }
  return
}

// The split arrives by the back edge, and the condition reorders its values.
// CHECK-LABEL: @while
func.func @while(%m: !matrix, %i: index, %c: i1, %start: !vector) {
  // CHECK-COUNT-2: vector.extract_strided_slice %arg3
  // CHECK: scf.while {{.*}} : (vector<16x16xf32>, vector<16x16xf32>, vector<32x16xf32>) -> (vector<32x16xf32>, vector<16x16xf32>, vector<16x16xf32>)
  // CHECK: ^bb0(%[[WHOLE:.*]]: vector<32x16xf32>, %{{.*}}: vector<16x16xf32>, %{{.*}}: vector<16x16xf32>)
  // CHECK: scf.yield %{{.*}}, %{{.*}}, %[[WHOLE]]
  %a = tile.create %m[%i, %i] {decompose} : !matrix -> !tile
  %r:2 = scf.while (%x = %start, %y = %start) : (!vector, !vector) -> (!vector, !vector) {
    scf.condition(%c) %y, %x : !vector, !vector
  } do {
  ^bb0(%y: !vector, %x: !vector):
    %new = tile.load %a : !tile -> !vector
    scf.yield %new, %y : !vector, !vector
  }
  return
}

// CHECK-LABEL: @unstructured
func.func @unstructured(%m: !matrix, %i: index, %c: i1, %start: !vector) {
  // CHECK: cf.br ^bb1({{.*}} : vector<16x16xf32>, vector<16x16xf32>, vector<32x16xf32>)
  // CHECK: ^bb1(%[[X0:.*]]: vector<16x16xf32>, %[[X1:.*]]: vector<16x16xf32>, %[[Y:.*]]: vector<32x16xf32>)
  // CHECK: %[[N0:.*]] = arith.negf %[[X0]]
  // CHECK: %[[N1:.*]] = arith.negf %[[X1]]
  // CHECK: cf.cond_br %arg2, ^bb1(%[[N0]], %[[N1]], %[[Y]] : {{.*}}), ^bb2(%[[X0]], %[[X1]] : {{.*}})
  // CHECK: ^bb2(%[[Z0:.*]]: vector<16x16xf32>, %[[Z1:.*]]: vector<16x16xf32>)
  // CHECK: tile.store %[[Z0]]
  // CHECK: tile.store %[[Z1]]
  %a = tile.create %m[%i, %i] {decompose} : !matrix -> !tile
  cf.br ^loop(%start, %start : !vector, !vector)
^loop(%x: !vector, %y: !vector):
  %n = arith.negf %x : !vector
  cf.cond_br %c, ^loop(%n, %y : !vector, !vector), ^exit(%x : !vector)
^exit(%z: !vector):
  tile.store %z, %a : !vector, !tile
  return
}
