// RUN: faltung-opt %s --split-input-file --kernel-convert-stablehlo --kernel-fuse --kernel-orient-products \
// RUN:   --kernel-assign-layouts --cpu-sum-narrow-products | FileCheck %s

// CHECK-LABEL: @channels_first
// CHECK-NOT: kernel.conv
// CHECK: %[[SUMS:.*]]:2 = kernel.reduce ["addf", "addf"] over [32] {cpu.flops = 524288 : i64} : tensor<1x4096xf32>, tensor<1x4096xf32>
// CHECK: kernel.map : tensor<1x2x4096xf32>
// CHECK: tensor.extract %[[SUMS]]#0
// CHECK: tensor.extract %[[SUMS]]#1
// CHECK: math.absf
func.func @channels_first(%x: tensor<1x32x4096xf32>, %w: tensor<2x32x1xf32>) -> tensor<1x2x4096xf32> {
  %c = stablehlo.convolution(%x, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x32x4096xf32>, tensor<2x32x1xf32>) -> tensor<1x2x4096xf32>
  %y = stablehlo.abs %c : tensor<1x2x4096xf32>
  return %y : tensor<1x2x4096xf32>
}

// -----

// CHECK-LABEL: @few_rows
// CHECK: kernel.reduce ["addf"] over [64]
func.func @few_rows(%x: tensor<1x64xf32>, %y: tensor<64x4096xf32>) -> tensor<1x4096xf32> {
  %z = stablehlo.dot %x, %y : (tensor<1x64xf32>, tensor<64x4096xf32>) -> tensor<1x4096xf32>
  return %z : tensor<1x4096xf32>
}

// -----

// CHECK-LABEL: @channels_last
// CHECK: kernel.conv
func.func @channels_last(%x: tensor<4096x32xf32>, %w: tensor<32x2xf32>) -> tensor<4096x2xf32> {
  %y = stablehlo.dot %x, %w : (tensor<4096x32xf32>, tensor<32x2xf32>) -> tensor<4096x2xf32>
  return %y : tensor<4096x2xf32>
}

// -----

// CHECK-LABEL: @forced
// CHECK: kernel.conv
module attributes {cpu.method = "direct"} {
  func.func @forced(%x: tensor<1x64xf32>, %y: tensor<64x4096xf32>) -> tensor<1x4096xf32> {
    %z = stablehlo.dot %x, %y : (tensor<1x64xf32>, tensor<64x4096xf32>) -> tensor<1x4096xf32>
    return %z : tensor<1x4096xf32>
  }
}
