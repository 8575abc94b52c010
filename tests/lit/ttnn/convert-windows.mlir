// RUN: faltung-opt --convert-stablehlo-to-ttnn %s | FileCheck %s

// CHECK-LABEL: @conv2d
// CHECK:       %[[X:.*]] = ttnn.reshape %arg0 {{.*}} -> tensor<1x1x60x4xbf16>
// CHECK-NEXT:  ttnn.conv2d %[[X]], %arg1 {act_block_h = {{.*}} batch_size = 2 : i64, dilation = array<i64: 1, 2>, groups = 2
// CHECK-SAME:  padding = array<i64: 1, 0, 2, 3>, stride = array<i64: 2, 1>} {{.*}} -> tensor<1x1x28x6xf32>
func.func @conv2d(%x: tensor<2x5x6x4xbf16>, %w: tensor<6x2x3x3xbf16>) -> tensor<2x2x7x6xf32> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[o, i, 0, 1]->[b, 0, 1, f],
      window = {stride = [2, 1], pad = [[1, 0], [2, 3]], rhs_dilate = [1, 2]}
      {batch_group_count = 1 : i64, feature_group_count = 2 : i64}
      : (tensor<2x5x6x4xbf16>, tensor<6x2x3x3xbf16>) -> tensor<2x2x7x6xf32>
  return %y : tensor<2x2x7x6xf32>
}

// The rows fit the library's padding. The columns have more than a full convolution.
// CHECK-LABEL: @transposed
// CHECK:       ttnn.conv_transpose2d {{.*}} output_padding = array<i64: 1, 0>,
// CHECK-SAME:  padding = array<i64: 1, 1, 0, 0>, stride = array<i64: 2, 2>} {{.*}} -> tensor<1x1x72x6xf32>
// CHECK:       ttnn.pad {{.*}}high = array<i64: 0, 0, 0, 0>, low = array<i64: 0, 0, 1, 0>
func.func @transposed(%x: tensor<1x4x4x2xf32>, %w: tensor<2x6x3x3xf32>) -> tensor<1x8x10x6xf32> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[i, o, 0, 1]->[b, 0, 1, f],
      window = {pad = [[1, 2], [3, 2]], lhs_dilate = [2, 2]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<1x4x4x2xf32>, tensor<2x6x3x3xf32>) -> tensor<1x8x10x6xf32>
  return %y : tensor<1x8x10x6xf32>
}

// CHECK-LABEL: @conv3d_pads_its_channels
// CHECK:       ttnn.prepare_conv3d_weights {{.*}} (tensor<32x64x3x3x3xf32>) -> tensor<1728x32xf32>
// CHECK-NEXT:  ttnn.conv3d {{.*}} padding = array<i64: 1, 0, 0>{{.*}} (tensor<1x4x4x4x64xf32>,
// CHECK:       ttnn.slice {{.*}} (tensor<1x1x16x32xf32>) -> tensor<1x1x16x3xf32>
func.func @conv3d_pads_its_channels(%x: tensor<1x4x4x4x40xf32>, %w: tensor<3x40x3x3x3xf32>) -> tensor<1x4x2x2x3xf32> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, 2, f]x[o, i, 0, 1, 2]->[b, 0, 1, 2, f],
      window = {pad = [[1, 1], [0, 0], [0, 0]]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<1x4x4x4x40xf32>, tensor<3x40x3x3x3xf32>) -> tensor<1x4x2x2x3xf32>
  return %y : tensor<1x4x2x2x3xf32>
}

// Half a window of padding stays with the library, and more is added before.
// CHECK-LABEL: @max_pooling
// CHECK:       ttnn.pad {{.*}}low = array<i64: 0, 0, 2, 0>, value = 0xFFF0000000000000
// CHECK:       ttnn.max_pool2d {{.*}} padding = array<i64: 1, 0, 0, 0>
// CHECK-NOT:   "maximum"
func.func @max_pooling(%x: tensor<1x4x4x2xbf16>) -> tensor<1x3x4x2xbf16> {
  %init = stablehlo.constant dense<0xFF80> : tensor<bf16>
  %y = "stablehlo.reduce_window"(%x, %init) <{window_dimensions = array<i64: 1, 3, 3, 1>,
      padding = dense<[[0, 0], [1, 0], [2, 0], [0, 0]]> : tensor<4x2xi64>}> ({
  ^bb0(%a: tensor<bf16>, %b: tensor<bf16>):
    %c = stablehlo.maximum %a, %b : tensor<bf16>
    stablehlo.return %c : tensor<bf16>
  }) : (tensor<1x4x4x2xbf16>, tensor<bf16>) -> tensor<1x3x4x2xbf16>
  return %y : tensor<1x3x4x2xbf16>
}

// CHECK-LABEL: @min_pooling_from_five
// CHECK:       ttnn.elementwise "neg"
// CHECK:       ttnn.max_pool2d
// CHECK:       ttnn.elementwise "neg"
// CHECK-NEXT:  ttnn.elementwise "minimum" {{.*}} {scalar = 5.0
func.func @min_pooling_from_five(%x: tensor<1x4x4x2xbf16>) -> tensor<1x3x3x2xbf16> {
  %init = stablehlo.constant dense<5.0> : tensor<bf16>
  %y = "stablehlo.reduce_window"(%x, %init) <{window_dimensions = array<i64: 1, 2, 2, 1>}> ({
  ^bb0(%a: tensor<bf16>, %b: tensor<bf16>):
    %c = stablehlo.minimum %a, %b : tensor<bf16>
    stablehlo.return %c : tensor<bf16>
  }) : (tensor<1x4x4x2xbf16>, tensor<bf16>) -> tensor<1x3x3x2xbf16>
  return %y : tensor<1x3x3x2xbf16>
}

// CHECK-LABEL: @sum_pooling
// CHECK:       ttnn.avg_pool2d {{.*}} divisor_override = 1
func.func @sum_pooling(%x: tensor<1x4x4x2xbf16>) -> tensor<1x3x3x2xbf16> {
  %init = stablehlo.constant dense<0.0> : tensor<bf16>
  %y = "stablehlo.reduce_window"(%x, %init) <{window_dimensions = array<i64: 1, 2, 2, 1>}> ({
  ^bb0(%a: tensor<bf16>, %b: tensor<bf16>):
    %c = stablehlo.add %a, %b : tensor<bf16>
    stablehlo.return %c : tensor<bf16>
  }) : (tensor<1x4x4x2xbf16>, tensor<bf16>) -> tensor<1x3x3x2xbf16>
  return %y : tensor<1x3x3x2xbf16>
}
