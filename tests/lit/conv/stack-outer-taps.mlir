// RUN: faltung-opt --stack-outer-taps %s | FileCheck %s
// RUN: faltung-opt --legalize-convolutions=profile=npu %s | FileCheck %s --check-prefix=NPU

// One frame of zeros, the fifth, stands for the padding at both ends.
// CHECK-LABEL: @few_channels
// CHECK: stablehlo.pad %arg0, {{.*}} high = [0, 1, 0, 0, 0]
// CHECK: stablehlo.constant dense<{{.*}}[4], [0], [1]], {{.*}}[1], [2], [3]]]>
// CHECK: stablehlo.convolution{{.*}} (tensor<2x5x5x6xf32>, tensor<3x3x6x8xf32>)
// CHECK-NOT: stablehlo.{{convolution|add}}
// CHECK: return
// NPU-LABEL: @few_channels
// NPU: stablehlo.convolution{{.*}} (tensor<2x6x5x5xf32>, tensor<8x6x3x3xf32>)
// NPU-NOT: stablehlo.add
func.func @few_channels(%x: tensor<1x4x5x5x2xf32>, %w: tensor<3x3x3x2x8xf32>)
    -> tensor<1x2x3x3x8xf32> {
  %y = stablehlo.convolution(%x, %w)
      dim_numbers = [b, 0, 1, 2, f]x[0, 1, 2, i, o]->[b, 0, 1, 2, f],
      window = {stride = [2, 1, 1], pad = [[1, 1], [0, 0], [0, 0]]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<1x4x5x5x2xf32>, tensor<3x3x3x2x8xf32>) -> tensor<1x2x3x3x8xf32>
  return %y : tensor<1x2x3x3x8xf32>
}

// NPU-LABEL: @many_channels
// NPU-COUNT-2: stablehlo.convolution{{.*}} (tensor<3x17x5x5xf32>, tensor<8x17x3x3xf32>)
// NPU: stablehlo.add
func.func @many_channels(%x: tensor<1x4x5x5x17xf32>, %w: tensor<2x3x3x17x8xf32>)
    -> tensor<1x3x3x3x8xf32> {
  %y = stablehlo.convolution(%x, %w)
      dim_numbers = [b, 0, 1, 2, f]x[0, 1, 2, i, o]->[b, 0, 1, 2, f],
      window = {}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<1x4x5x5x17xf32>, tensor<2x3x3x17x8xf32>) -> tensor<1x3x3x3x8xf32>
  return %y : tensor<1x3x3x3x8xf32>
}
