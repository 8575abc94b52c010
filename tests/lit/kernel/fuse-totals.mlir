// RUN: faltung-opt %s --split-input-file --kernel-convert-stablehlo --kernel-fuse --kernel-fuse-moments --kernel-fuse \
// RUN:   --kernel-assign-layouts --kernel-fuse-totals | FileCheck %s

// Each frame and channel has its totals. What is left combines the channels of a group.
// CHECK-LABEL: @group_norm
// CHECK: %[[Y:.*]], %[[TOTALS:.*]]:2 = kernel.conv {{.*}} totals ["addf", "addf"] over [1, 100, 1, 1]
// CHECK-SAME: tensor<3x1x1x32xf64>, tensor<3x1x1x32xf64>
// CHECK: output {
// CHECK: %[[WIDE:.*]] = arith.extf %[[SUM:.*]] : f32 to f64
// CHECK: %[[SQUARE:.*]] = arith.mulf %[[WIDE]], %[[WIDE]]
// CHECK: kernel.yield %[[SUM]], %[[WIDE]], %[[SQUARE]]
// CHECK: kernel.reduce ["addf", "addf"] over [8] : tensor<3x4xf64>, tensor<3x4xf64>
// CHECK-NOT: %[[Y]]
// CHECK: tensor.extract %[[TOTALS]]#0
// CHECK-NOT: %[[Y]]
// CHECK: return
func.func @group_norm(%x: tensor<3x16x102xf32>, %w: tensor<32x16x3xf32>) -> tensor<3x4xf32> {
  %c = stablehlo.convolution(%x, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<3x16x102xf32>, tensor<32x16x3xf32>) -> tensor<3x32x100xf32>
  %y = stablehlo.reshape %c : (tensor<3x32x100xf32>) -> tensor<3x4x800xf32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %count = stablehlo.constant dense<800.0> : tensor<3x4xf32>
  %sum = stablehlo.reduce(%y init: %zero) applies stablehlo.add across dimensions = [2] : (tensor<3x4x800xf32>, tensor<f32>) -> tensor<3x4xf32>
  %mean = stablehlo.divide %sum, %count : tensor<3x4xf32>
  %wide = stablehlo.broadcast_in_dim %mean, dims = [0, 1] : (tensor<3x4xf32>) -> tensor<3x4x800xf32>
  %centered = stablehlo.subtract %y, %wide : tensor<3x4x800xf32>
  %squares = stablehlo.multiply %centered, %centered : tensor<3x4x800xf32>
  %spread = stablehlo.reduce(%squares init: %zero) applies stablehlo.add across dimensions = [2] : (tensor<3x4x800xf32>, tensor<f32>) -> tensor<3x4xf32>
  return %spread : tensor<3x4xf32>
}

// -----

// CHECK-LABEL: @nothing_is_left
// CHECK: kernel.conv {{.*}} totals ["maximumf"] over [100, 1, 1]
// CHECK-NOT: kernel.reduce
func.func @nothing_is_left(%x: tensor<100x16xf32>, %w: tensor<16x32xf32>) -> tensor<32xf32> {
  %y = stablehlo.dot %x, %w : (tensor<100x16xf32>, tensor<16x32xf32>) -> tensor<100x32xf32>
  %low = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %most = stablehlo.reduce(%y init: %low) applies stablehlo.maximum across dimensions = [0] : (tensor<100x32xf32>, tensor<f32>) -> tensor<32xf32>
  return %most : tensor<32xf32>
}

// -----

// Each of these would need totals for every position.
// CHECK-LABEL: @over_channels_or_part_of_an_axis
// CHECK-NOT: totals
// CHECK-COUNT-2: kernel.reduce
func.func @over_channels_or_part_of_an_axis(%x: tensor<300x16xf32>, %w: tensor<16x32xf32>) -> (tensor<300xf32>, tensor<3x32xf32>) {
  %y = stablehlo.dot %x, %w : (tensor<300x16xf32>, tensor<16x32xf32>) -> tensor<300x32xf32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %rows = stablehlo.reduce(%y init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<300x32xf32>, tensor<f32>) -> tensor<300xf32>
  %cut = stablehlo.reshape %y : (tensor<300x32xf32>) -> tensor<3x100x32xf32>
  %parts = stablehlo.reduce(%cut init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<3x100x32xf32>, tensor<f32>) -> tensor<3x32xf32>
  return %rows, %parts : tensor<300xf32>, tensor<3x32xf32>
}

// -----

// The vectors of a channels-first result hold positions.
// CHECK-LABEL: @given_layout
// CHECK-NOT: totals
// CHECK: kernel.reduce
func.func @given_layout(%x: tensor<1x16x102xf32>, %w: tensor<32x16x3xf32>) -> (tensor<1x32x100xf32>, tensor<1x32xf32>) {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x16x102xf32>, tensor<32x16x3xf32>) -> tensor<1x32x100xf32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %sum = stablehlo.reduce(%y init: %zero) applies stablehlo.add across dimensions = [2] : (tensor<1x32x100xf32>, tensor<f32>) -> tensor<1x32xf32>
  return %y, %sum : tensor<1x32x100xf32>, tensor<1x32xf32>
}
