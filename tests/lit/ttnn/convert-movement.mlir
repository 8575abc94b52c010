// RUN: faltung-opt --convert-stablehlo-to-ttnn %s | FileCheck %s

// CHECK-LABEL: @axes_that_move_together_merge
// CHECK:       ttnn.permute {{.*}} {dims = array<i64: 1, 0>} : (tensor<6x20xf32>) -> tensor<20x6xf32>
func.func @axes_that_move_together_merge(%x: tensor<2x1x3x4x5xf32>) -> tensor<1x4x5x2x3xf32> {
  %0 = stablehlo.transpose %x, dims = [1, 3, 4, 0, 2] : (tensor<2x1x3x4x5xf32>) -> tensor<1x4x5x2x3xf32>
  return %0 : tensor<1x4x5x2x3xf32>
}

// CHECK-LABEL: @pad_of_rank_five
// CHECK:       ttnn.slice {{.*}} (tensor<1x2x60x6xf32>) -> tensor<1x1x60x6xf32>
// CHECK:       ttnn.pad {{.*}}low = array<i64: 0, 2, 0, 0>, value = 7.0{{.*}} -> tensor<1x5x20x6xf32>
func.func @pad_of_rank_five(%x: tensor<2x3x4x5x6xf32>) -> tensor<1x5x4x5x6xf32> {
  %c = stablehlo.constant dense<7.0> : tensor<f32>
  %0 = stablehlo.pad %x, %c, low = [-1, 2, 0, 0, 0], high = [0, 0, 0, 0, 0], interior = [0, 0, 0, 0, 0]
      : (tensor<2x3x4x5x6xf32>, tensor<f32>) -> tensor<1x5x4x5x6xf32>
  return %0 : tensor<1x5x4x5x6xf32>
}

// CHECK-LABEL: @concatenate_broadcast_and_reverse
// CHECK:       ttnn.repeat {{.*}} {repeat_dims = array<i64: 2, 1>}
// CHECK:       ttnn.flip %arg0 {dims = array<i64: 1>}
// CHECK:       ttnn.concat {{.*}} {dim = 2 : i64} {{.*}} -> tensor<1x1x3x4xf32>
func.func @concatenate_broadcast_and_reverse(%x: tensor<1x4xf32>) -> tensor<3x4xf32> {
  %0 = stablehlo.broadcast_in_dim %x, dims = [0, 1] : (tensor<1x4xf32>) -> tensor<2x4xf32>
  %1 = stablehlo.reverse %x, dims = [1] : tensor<1x4xf32>
  %2 = stablehlo.concatenate %0, %1, dim = 0 : (tensor<2x4xf32>, tensor<1x4xf32>) -> tensor<3x4xf32>
  return %2 : tensor<3x4xf32>
}

// CHECK-LABEL: @embedding
// CHECK:       ttnn.elementwise "minimum" {{.*}} {scalar = 9.0
// CHECK-NEXT:  ttnn.elementwise "maximum" {{.*}} {scalar = 0.0
// CHECK:       ttnn.embedding {{.*}} (tensor<1x3xui32>, tensor<10x8xbf16>)
func.func @embedding(%table: tensor<10x8xbf16>, %i: tensor<3xi32>) -> tensor<3x8xbf16> {
  %y = "stablehlo.gather"(%table, %i) <{slice_sizes = array<i64: 1, 8>,
      dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0],
                                            start_index_map = [0], index_vector_dim = 1>}>
      : (tensor<10x8xbf16>, tensor<3xi32>) -> tensor<3x8xbf16>
  return %y : tensor<3x8xbf16>
}

// CHECK-LABEL:   @wider_types_are_looked_up_by_bytes
// CHECK-COUNT-4: ttnn.embedding
func.func @wider_types_are_looked_up_by_bytes(%table: tensor<10x8xf32>, %i: tensor<3xi32>) -> tensor<3x8xf32> {
  %y = "stablehlo.gather"(%table, %i) <{slice_sizes = array<i64: 1, 8>,
      dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0],
                                            start_index_map = [0], index_vector_dim = 1>}>
      : (tensor<10x8xf32>, tensor<3xi32>) -> tensor<3x8xf32>
  return %y : tensor<3x8xf32>
}

// CHECK-LABEL: @a_start_that_is_data
// CHECK:       %[[START:.*]] = ttnn.to_index
// CHECK:       ttnn.slice_rows %{{.*}}, %[[START]]
func.func @a_start_that_is_data(%x: tensor<4xf32>, %at: tensor<i32>) -> tensor<2xf32> {
  %y = stablehlo.dynamic_slice %x, %at, sizes = [2] : (tensor<4xf32>, tensor<i32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// CHECK-LABEL: @a_fill_that_pad_would_round
// CHECK-NOT:   ttnn.pad
// CHECK:       ttnn.concat
func.func @a_fill_that_pad_would_round(%x: tensor<4xi32>) -> tensor<5xi32> {
  %c = stablehlo.constant dense<16777217> : tensor<i32>
  %y = stablehlo.pad %x, %c, low = [1], high = [0], interior = [0] : (tensor<4xi32>, tensor<i32>) -> tensor<5xi32>
  return %y : tensor<5xi32>
}
