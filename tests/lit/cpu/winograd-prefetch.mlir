// RUN: faltung-opt %s --split-input-file --kernel-convert-stablehlo --cpu-plan-convolutions --cpu-hoist-constants \
// RUN:   --cpu-outline-kernels --cpu-plan-memory --cpu-open-kernels --cpu-generate-kernels | FileCheck %s

// Results that outgrow the second cache are fetched before their tile is transformed.
// CHECK-LABEL: func.func private @conv
// CHECK: tile.prefetch {{.*}} write
module attributes {cpu.target = "x86-64-v3", cpu.method = "winograd"} {
  func.func @main(%x: tensor<1x20002x32xf32>, %w: tensor<3x32x32xf32>) -> tensor<1x20000x32xf32> {
    %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x20002x32xf32>, tensor<3x32x32xf32>) -> tensor<1x20000x32xf32>
    return %y : tensor<1x20000x32xf32>
  }
}

// -----

// CHECK-LABEL: func.func private @conv
// CHECK-NOT: tile.prefetch {{.*}} write
module attributes {cpu.target = "x86-64-v3", cpu.method = "winograd"} {
  func.func @main(%x: tensor<1x202x32xf32>, %w: tensor<3x32x32xf32>) -> tensor<1x200x32xf32> {
    %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x202x32xf32>, tensor<3x32x32xf32>) -> tensor<1x200x32xf32>
    return %y : tensor<1x200x32xf32>
  }
}
