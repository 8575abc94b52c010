// RUN: faltung-opt %s --split-input-file --kernel-convert-stablehlo --kernel-fuse --cpu-plan-convolutions > %t
// RUN: FileCheck %s --check-prefix=PLAN < %t
// RUN: faltung-opt %t --split-input-file --cpu-hoist-constants --cpu-outline-kernels --cpu-plan-memory \
// RUN:   --cpu-open-kernels --cpu-generate-kernels | FileCheck %s

// On Zen, a register tile first fetches pieces of the next input and of the results.
// PLAN: kernel.conv {{.*}}streams_input, streams_results, looks_ahead
// CHECK-LABEL: func.func private @conv
// CHECK: tile.prefetch %{{.*}} locality 2 : !tile.tile<1x32xf32>
// CHECK-NOT: tile.mac
// CHECK: tile.prefetch %{{.*}} write locality 2 : !tile.tile<1x32xf32>
// CHECK: tile.mac
// CHECK-NOT: write locality
module attributes {cpu.target = "znver4", cpu.method = "winograd"} {
  func.func @main(%x: tensor<1x20002x64xf32>, %w: tensor<3x64x64xf32>) -> tensor<1x20000x64xf32> {
    %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x20002x64xf32>, tensor<3x64x64xf32>) -> tensor<1x20000x64xf32>
    return %y : tensor<1x20000x64xf32>
  }
}

// -----

// Not where the filter comes from main memory.
// PLAN: kernel.conv {{.*}}streams_input
// PLAN-NOT: looks_ahead
// CHECK-LABEL: func.func private @conv
// CHECK-NOT: to memref<4xi64>
module attributes {cpu.target = "znver4", cpu.method = "winograd"} {
  func.func @main(%x: tensor<1x2002x1024xf32>, %w: tensor<3x1024x1024xf32>) -> tensor<1x2000x1024xf32> {
    %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x2002x1024xf32>, tensor<3x1024x1024xf32>) -> tensor<1x2000x1024xf32>
    return %y : tensor<1x2000x1024xf32>
  }
}
