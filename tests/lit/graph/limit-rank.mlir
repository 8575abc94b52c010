// RUN: faltung-opt --limit-rank %s | FileCheck %s

// CHECK-LABEL: @frames_stay_between_layers
// CHECK: %[[FIRST:.*]] = stablehlo.convolution
// CHECK-NEXT: %[[LATER:.*]] = stablehlo.slice %[[FIRST]] [2:6, 0:8, 0:5, 0:7]
// CHECK-NEXT: %[[ACTIVE:.*]] = stablehlo.tanh %[[LATER]] : tensor<4x8x5x7xf32>
// CHECK-NEXT: stablehlo.convolution(%[[ACTIVE]], %arg1)
// CHECK-NEXT: return
func.func @frames_stay_between_layers(%x: tensor<6x8x5x7xf32>, %w: tensor<8x8x1x1xf32>) -> tensor<4x8x5x7xf32> {
  %0 = stablehlo.convolution(%x, %w) dim_numbers = [b, f, 0, 1]x[o, i, 0, 1]->[b, f, 0, 1], window = {}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<6x8x5x7xf32>, tensor<8x8x1x1xf32>) -> tensor<6x8x5x7xf32>
  %1 = stablehlo.reshape %0 : (tensor<6x8x5x7xf32>) -> tensor<3x2x8x5x7xf32>
  %2 = stablehlo.transpose %1, dims = [1, 2, 0, 3, 4] : (tensor<3x2x8x5x7xf32>) -> tensor<2x8x3x5x7xf32>
  %3 = stablehlo.slice %2 [0:2, 0:8, 1:3, 0:5, 0:7] : (tensor<2x8x3x5x7xf32>) -> tensor<2x8x2x5x7xf32>
  %4 = stablehlo.tanh %3 : tensor<2x8x2x5x7xf32>
  %5 = stablehlo.transpose %4, dims = [2, 0, 1, 3, 4] : (tensor<2x8x2x5x7xf32>) -> tensor<2x2x8x5x7xf32>
  %6 = stablehlo.reshape %5 : (tensor<2x2x8x5x7xf32>) -> tensor<4x8x5x7xf32>
  %7 = stablehlo.convolution(%6, %w) dim_numbers = [b, f, 0, 1]x[o, i, 0, 1]->[b, f, 0, 1], window = {}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<4x8x5x7xf32>, tensor<8x8x1x1xf32>) -> tensor<4x8x5x7xf32>
  return %7 : tensor<4x8x5x7xf32>
}

// CHECK-LABEL: @an_input_is_gathered
// CHECK-NEXT: stablehlo.reshape %arg0 {{.*}} -> tensor<6x1x5x7xf32>
// CHECK-NEXT: stablehlo.constant dense<[0, 3, 1, 4, 2, 5]>
// CHECK-NEXT: stablehlo.gather
// CHECK-NEXT: stablehlo.reshape {{.*}} -> tensor<3x2x5x7xf32>
// CHECK-NEXT: stablehlo.convolution
func.func @an_input_is_gathered(%x: tensor<1x2x3x5x7xf32>, %w: tensor<8x2x1x1xf32>) -> tensor<3x8x5x7xf32> {
  %0 = stablehlo.transpose %x, dims = [0, 2, 1, 3, 4] : (tensor<1x2x3x5x7xf32>) -> tensor<1x3x2x5x7xf32>
  %1 = stablehlo.reshape %0 : (tensor<1x3x2x5x7xf32>) -> tensor<3x2x5x7xf32>
  %2 = stablehlo.convolution(%1, %w) dim_numbers = [b, f, 0, 1]x[o, i, 0, 1]->[b, f, 0, 1], window = {}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<3x2x5x7xf32>, tensor<8x2x1x1xf32>) -> tensor<3x8x5x7xf32>
  return %2 : tensor<3x8x5x7xf32>
}

// CHECK-LABEL: @a_transpose_takes_steps
// CHECK-NEXT: stablehlo.reshape %arg0
// CHECK-NEXT: stablehlo.transpose {{.*}} -> tensor<{{([0-9]+x){4}f32}}>
// CHECK-NEXT: stablehlo.reshape
// CHECK-NEXT: stablehlo.transpose {{.*}} -> tensor<{{([0-9]+x){4}f32}}>
// CHECK-NEXT: stablehlo.reshape
// CHECK-NEXT: stablehlo.transpose {{.*}} -> tensor<7x6x5x12xf32>
// CHECK-NEXT: stablehlo.reshape {{.*}} -> tensor<7x6x5x4x3xf32>
// CHECK-NEXT: return
func.func @a_transpose_takes_steps(%x: tensor<3x4x5x6x7xf32>) -> tensor<7x6x5x4x3xf32> {
  %0 = stablehlo.transpose %x, dims = [4, 3, 2, 1, 0] : (tensor<3x4x5x6x7xf32>) -> tensor<7x6x5x4x3xf32>
  return %0 : tensor<7x6x5x4x3xf32>
}

// CHECK-LABEL: @a_reduction_merges_axes
// CHECK: stablehlo.reduce{{.*}} across dimensions = [1, 3] : (tensor<2x12x5x42xf32>, tensor<f32>)
func.func @a_reduction_merges_axes(%x: tensor<2x3x4x5x6x7xf32>, %zero: tensor<f32>) -> tensor<2x5xf32> {
  %0 = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [1, 2, 4, 5]
      : (tensor<2x3x4x5x6x7xf32>, tensor<f32>) -> tensor<2x5xf32>
  return %0 : tensor<2x5xf32>
}
