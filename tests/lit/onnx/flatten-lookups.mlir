// RUN: faltung-opt --onnx-flatten-lookups %s | FileCheck %s

// CHECK-LABEL: @two_axes_become_one
// CHECK: %[[ROWS:.*]] = stablehlo.reshape %arg0 {{.*}} -> tensor<20x6xf32>
// CHECK: "stablehlo.gather"(%[[ROWS]], {{.*}} start_index_map = [0]
func.func @two_axes_become_one(%x: tensor<4x5x6xf32>, %i: tensor<3x2xi32>) -> tensor<3x6xf32> {
  %0 = "stablehlo.gather"(%x, %i) <{slice_sizes = array<i64: 1, 1, 6>, dimension_numbers = #stablehlo.gather<
      offset_dims = [1], collapsed_slice_dims = [0, 1], start_index_map = [0, 1], index_vector_dim = 1>}>
      : (tensor<4x5x6xf32>, tensor<3x2xi32>) -> tensor<3x6xf32>
  return %0 : tensor<3x6xf32>
}

// CHECK-LABEL: @windows_keep_static_shapes
// CHECK-NOT: dynamic
// CHECK: stablehlo.gather{{.*}} -> tensor<2x5xf32>
// CHECK-NOT: dynamic
// CHECK: stablehlo.gather{{.*}} -> tensor<4x5xf32>
// CHECK: stablehlo.select
// CHECK-NEXT: return
func.func @windows_keep_static_shapes(%x: tensor<4x5xf32>, %i: tensor<i32>, %j: tensor<i32>) -> tensor<4x5xf32> {
  %0 = stablehlo.dynamic_slice %x, %i, %i, sizes = [2, 5] : (tensor<4x5xf32>, tensor<i32>, tensor<i32>) -> tensor<2x5xf32>
  %1 = stablehlo.dynamic_update_slice %x, %0, %j, %j
      : (tensor<4x5xf32>, tensor<2x5xf32>, tensor<i32>, tensor<i32>) -> tensor<4x5xf32>
  return %1 : tensor<4x5xf32>
}
