// RUN: faltung-opt --frames-to-batch %s | FileCheck %s

// CHECK-LABEL: @frames_are_outermost
// CHECK: stablehlo.slice %arg0 [0:2, 0:3, 0:5, 0:5, 0:7]
// CHECK-NEXT: stablehlo.transpose {{.*}} dims = [1, 0, 2, 3, 4]
// CHECK: stablehlo.convolution{{.*}} -> tensor<6x3x3x8xf32>
// CHECK-NEXT: stablehlo.reshape {{.*}} -> tensor<3x2x3x3x8xf32>
// CHECK: stablehlo.pad {{.*}} low = [1, 0, 0, 0, 0]
// CHECK: stablehlo.convolution{{.*}} -> tensor<8x3x3x8xf32>
// CHECK: stablehlo.add {{.*}} tensor<4x2x3x3x8xf32>
// CHECK-NEXT: stablehlo.transpose {{.*}} dims = [1, 0, 2, 3, 4]
// CHECK-NEXT: return
func.func @frames_are_outermost(%x: tensor<2x4x5x5x7xf32>, %w: tensor<2x3x3x7x8xf32>)
    -> tensor<2x4x3x3x8xf32> {
  %y = stablehlo.convolution(%x, %w)
      dim_numbers = [b, 0, 1, 2, f]x[0, 1, 2, i, o]->[b, 0, 1, 2, f],
      window = {pad = [[1, 0], [0, 0], [0, 0]]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<2x4x5x5x7xf32>, tensor<2x3x3x7x8xf32>) -> tensor<2x4x3x3x8xf32>
  return %y : tensor<2x4x3x3x8xf32>
}
