// RUN: faltung-opt %s --kernel-convert-stablehlo --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: func @gather_clamps
// CHECK: ^bb0(%[[I:.*]]: index, %[[J:.*]]: index):
// CHECK: tensor.extract %{{.*}}[%[[I]]] : tensor<3xi32>
// CHECK: arith.maxsi %{{.*}}, %c0_i64
// CHECK: arith.minsi %{{.*}}, %c9_i64
// CHECK-NEXT: %[[ROW:.*]] = arith.index_cast
// CHECK-NEXT: tensor.extract %{{.*}}[%[[ROW]], %[[J]]] : tensor<10x4xf32>
func.func @gather_clamps(%x: tensor<10x4xf32>, %rows: tensor<3xi32>) -> tensor<3x4xf32> {
  %0 = "stablehlo.gather"(%x, %rows) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 4>}> : (tensor<10x4xf32>, tensor<3xi32>) -> tensor<3x4xf32>
  return %0 : tensor<3x4xf32>
}

// CHECK-LABEL: func @dynamic_update_slice
// CHECK: kernel.update %{{.*}} over [2, 4]
// CHECK: arith.minsi %{{.*}}, %c8_i64
// CHECK: memref.store
func.func @dynamic_update_slice(%x: tensor<10x4xf32>, %new: tensor<2x4xf32>, %i: tensor<i32>) -> tensor<10x4xf32> {
  %0 = stablehlo.dynamic_update_slice %x, %new, %i, %i : (tensor<10x4xf32>, tensor<2x4xf32>, tensor<i32>, tensor<i32>) -> tensor<10x4xf32>
  return %0 : tensor<10x4xf32>
}

// Updates of one row may meet, so only the axis of five is parallel.
// CHECK-LABEL: func @scatter
// CHECK: kernel.update %{{.*}} over [5]
// CHECK: scf.for %{{.*}} to %c3
// CHECK: scf.for %{{.*}} to %c4
// CHECK: %[[FITS:.*]] = arith.cmpi ule, %{{.*}}, %c9
// CHECK: scf.if %[[FITS]]
// CHECK-NEXT: memref.load
// CHECK: arith.addf
// CHECK-NEXT: memref.store
func.func @scatter(%x: tensor<10x5x4xf32>, %rows: tensor<3xi32>, %new: tensor<3x5x4xf32>) -> tensor<10x5x4xf32> {
  %0 = "stablehlo.scatter"(%x, %rows, %new) <{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1, 2], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %sum = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %sum : tensor<f32>
  }) : (tensor<10x5x4xf32>, tensor<3xi32>, tensor<3x5x4xf32>) -> tensor<10x5x4xf32>
  return %0 : tensor<10x5x4xf32>
}
