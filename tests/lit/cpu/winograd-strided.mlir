// RUN: faltung-opt %s --kernel-convert-stablehlo --cpu-plan-convolutions --cpu-hoist-constants --cpu-outline-kernels \
// RUN:   --cpu-plan-memory --cpu-open-kernels --cpu-generate-kernels | FileCheck %s

// CHECK-LABEL: func.func private @conv
// The patch fetches ahead.
// CHECK: tile.prefetch
// A sum has a term for each remainder of the taps, and is stored once after all of them.
// CHECK: %[[DISTANCES:.*]] = memref.view {{.*}} to memref<2xi64>
// CHECK: %[[SUM:.*]] = scf.for %[[TERM:[^ ]*]] = {{.*}} -> (vector<
// CHECK-NEXT: memref.load %[[DISTANCES]][%[[TERM]]]
// CHECK: tile.mac
// CHECK: tile.store %[[SUM]]
module attributes {cpu.target = "x86-64-v3", cpu.method = "winograd"} {
  func.func @main(%x: tensor<1x40001x64xf32>, %w: tensor<3x64x64xf32>) -> tensor<1x20000x64xf32> {
    %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [2]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x40001x64xf32>, tensor<3x64x64xf32>) -> tensor<1x20000x64xf32>
    return %y : tensor<1x20000x64xf32>
  }
}
