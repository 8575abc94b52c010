// RUN: faltung-opt --split-outer-phases %s | FileCheck %s

// CHECK-LABEL: @inner_axes_stay_dilated
// CHECK: stablehlo.convolution{{.*}} lhs_dilate = [1, 2, 2]{{.*}} -> tensor<1x3x8x8x5xf32>
// CHECK: stablehlo.convolution{{.*}} lhs_dilate = [1, 2, 2]{{.*}} -> tensor<1x3x8x8x5xf32>
// CHECK: stablehlo.concatenate {{.*}} dim = 2 {{.*}} -> tensor<1x3x2x8x8x5xf32>
// CHECK-NEXT: stablehlo.reshape {{.*}} -> tensor<1x6x8x8x5xf32>
// CHECK-NEXT: return
func.func @inner_axes_stay_dilated(%x: tensor<1x3x4x4x7xf32>, %w: tensor<2x2x2x7x5xf32>)
    -> tensor<1x6x8x8x5xf32> {
  %y = stablehlo.convolution(%x, %w)
      dim_numbers = [b, 0, 1, 2, f]x[0, 1, 2, i, o]->[b, 0, 1, 2, f],
      window = {pad = [[1, 1], [1, 1], [1, 1]], lhs_dilate = [2, 2, 2]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<1x3x4x4x7xf32>, tensor<2x2x2x7x5xf32>) -> tensor<1x6x8x8x5xf32>
  return %y : tensor<1x6x8x8x5xf32>
}
