// RUN: faltung-opt --cancel-transposes %s | FileCheck %s

// CHECK-LABEL: @across_bias_and_padding
// CHECK-NOT:   transpose
// CHECK:       %[[BIAS:.*]] = stablehlo.broadcast_in_dim %arg1, dims = [2] {{.*}} -> tensor<2x3x4xf32>
// CHECK-NEXT:  %[[SUM:.*]] = stablehlo.add %arg0, %[[BIAS]]
// CHECK-NEXT:  %[[PADDED:.*]] = stablehlo.pad %[[SUM]], %arg2, low = [0, 1, 0], high = [0, 2, 0]
// CHECK-NEXT:  return %[[PADDED]]
func.func @across_bias_and_padding(%x: tensor<2x3x4xf32>, %b: tensor<4xf32>, %fill: tensor<f32>)
    -> tensor<2x6x4xf32> {
  %0 = stablehlo.transpose %x, dims = [0, 2, 1] : (tensor<2x3x4xf32>) -> tensor<2x4x3xf32>
  %1 = stablehlo.broadcast_in_dim %b, dims = [1] : (tensor<4xf32>) -> tensor<2x4x3xf32>
  %2 = stablehlo.add %0, %1 : tensor<2x4x3xf32>
  %3 = stablehlo.pad %2, %fill, low = [0, 0, 1], high = [0, 0, 2], interior = [0, 0, 0]
      : (tensor<2x4x3xf32>, tensor<f32>) -> tensor<2x4x6xf32>
  %4 = stablehlo.transpose %3, dims = [0, 2, 1] : (tensor<2x4x6xf32>) -> tensor<2x6x4xf32>
  return %4 : tensor<2x6x4xf32>
}

// CHECK-LABEL: @into_a_reduction
// CHECK-NEXT:  %[[E:.*]] = stablehlo.exponential %arg0
// CHECK-NEXT:  stablehlo.reduce(%[[E]] init: %arg1) {{.*}} dimensions = [0]
// CHECK-NEXT:  return
func.func @into_a_reduction(%x: tensor<2x3xf32>, %zero: tensor<f32>) -> tensor<3xf32> {
  %0 = stablehlo.transpose %x, dims = [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %1 = stablehlo.exponential %0 : tensor<3x2xf32>
  %2 = stablehlo.reduce(%1 init: %zero) applies stablehlo.add across dimensions = [1]
      : (tensor<3x2xf32>, tensor<f32>) -> tensor<3xf32>
  return %2 : tensor<3xf32>
}

// CHECK-LABEL: @one_does_not_become_two
// CHECK-NEXT:  stablehlo.transpose %arg0
// CHECK-NOT:   transpose
func.func @one_does_not_become_two(%x: tensor<2x3xf32>) -> (tensor<3x2xf32>, tensor<3x2xf32>) {
  %0 = stablehlo.transpose %x, dims = [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %1 = stablehlo.sine %0 : tensor<3x2xf32>
  %2 = stablehlo.cosine %0 : tensor<3x2xf32>
  return %1, %2 : tensor<3x2xf32>, tensor<3x2xf32>
}

// CHECK-LABEL: @constant
// CHECK-NEXT:  stablehlo.constant dense<{{\[\[}}1, 4], [2, 5], [3, 6]]>
// CHECK-NEXT:  return
func.func @constant() -> tensor<3x2xi16> {
  %0 = stablehlo.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi16>
  %1 = stablehlo.transpose %0, dims = [1, 0] : (tensor<2x3xi16>) -> tensor<3x2xi16>
  return %1 : tensor<3x2xi16>
}

// CHECK-LABEL: @across_a_branch_and_a_gather_of_rows
// CHECK-NOT:   transpose
// CHECK:       offset_dims = [0, 2], collapsed_slice_dims = [1], start_index_map = [1]
// CHECK-SAME:  slice_sizes = array<i64: 2, 1, 4>
// CHECK-NOT:   transpose
// CHECK:       (tensor<i1>) -> tensor<2x3x4xf32>
// CHECK-NOT:   transpose
func.func @across_a_branch_and_a_gather_of_rows(%first: tensor<2x3x4xf32>, %rows: tensor<3xi32>,
                                                %flag: tensor<i1>) -> tensor<2x3x4xf32> {
  %last = stablehlo.while(%x = %first) : tensor<2x3x4xf32> cond {
    stablehlo.return %flag : tensor<i1>
  } do {
    %y = "stablehlo.if"(%flag) ({
      %0 = stablehlo.transpose %x, dims = [0, 2, 1] : (tensor<2x3x4xf32>) -> tensor<2x4x3xf32>
      %1 = stablehlo.tanh %0 : tensor<2x4x3xf32>
      %2 = "stablehlo.gather"(%1, %rows) <{slice_sizes = array<i64: 2, 4, 1>,
          dimension_numbers = #stablehlo.gather<offset_dims = [0, 1], collapsed_slice_dims = [2],
                                                start_index_map = [2], index_vector_dim = 1>}>
          : (tensor<2x4x3xf32>, tensor<3xi32>) -> tensor<2x4x3xf32>
      stablehlo.return %2 : tensor<2x4x3xf32>
    }, {
      %zeros = stablehlo.constant dense<0.0> : tensor<2x4x3xf32>
      stablehlo.return %zeros : tensor<2x4x3xf32>
    }) : (tensor<i1>) -> tensor<2x4x3xf32>
    %next = stablehlo.transpose %y, dims = [0, 2, 1] : (tensor<2x4x3xf32>) -> tensor<2x3x4xf32>
    stablehlo.return %next : tensor<2x3x4xf32>
  }
  return %last : tensor<2x3x4xf32>
}
