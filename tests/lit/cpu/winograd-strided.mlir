// RUN: faltung-opt %s --kernel-convert-stablehlo --cpu-plan-convolutions --cpu-hoist-constants --cpu-outline-kernels \
// RUN:   --cpu-plan-memory --cpu-open-kernels --cpu-generate-kernels | FileCheck %s
// RUN: faltung-opt %s --kernel-convert-stablehlo --cpu-plan-convolutions | FileCheck %s --check-prefix=PACK

// The 15 points have 9 planes of weights, since the middle tap has one for all. The plain filter's 3
// follow, and then its summary.
// PACK: kernel.pack_filter {{.*}} tile = [1, 7], {{.*}} -> tensor<[[#mul(9 + 3, 4096) + 128]]xf32>

// CHECK-LABEL: func.func private @conv
// The patch fetches ahead.
// CHECK: tile.prefetch
// A sum has a term for each remainder of the taps, and is stored once after all of them.
// CHECK: %[[TERMS:.*]] = memref.view {{.*}} to memref<6xi64>
// CHECK: %[[SUM:.*]] = scf.for {{.*}} -> (vector<
// CHECK-COUNT-3: memref.load %[[TERMS]]
// CHECK: tile.mac
// CHECK: tile.store %[[SUM]]
module attributes {cpu.target = "x86-64-v3", cpu.method = "winograd"} {
  func.func @main(%x: tensor<1x40001x64xf32>, %w: tensor<3x64x64xf32>) -> tensor<1x20000x64xf32> {
    %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [2]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x40001x64xf32>, tensor<3x64x64xf32>) -> tensor<1x20000x64xf32>
    return %y : tensor<1x20000x64xf32>
  }
}
