// RUN: faltung-opt %s --kernel-convert-stablehlo --kernel-fuse --cpu-plan-convolutions | FileCheck %s
// RUN: faltung-opt %s --kernel-convert-stablehlo --kernel-fuse --cpu-plan-convolutions --cpu-hoist-constants \
// RUN:   --cpu-outline-kernels --cpu-plan-memory --cpu-open-kernels --cpu-generate-kernels | FileCheck %s --check-prefix=CODE

// CHECK: kernel.pack_filter {{.*}}pairs_channels{{.*}}xbf16>
// CHECK: kernel.conv {{.*}}reads_in_place{{.*}}pairs_channels

// Two channels of the filter share a column.
// CODE: vector.interleave {{.*}} : vector<16xbf16> -> vector<32xbf16>
// Only weights that are finite and not subnormal allow flushing.
// CODE: arith.cmpf olt, {{.*}} : bf16
// CODE: scf.if
// CODE: tile.load %{{.*}} pairs : {{.*}}xbf16> -> vector<1x{{.*}}xi32>
// CODE: tile.mac_pairs {{.*}} may_flush
// CODE: tile.mac_pairs %{{[^ ]*}}, %{{[^ ]*}}, %{{[^ ]*}} :
module attributes {cpu.target = "znver4"} {
  func.func @main(%x: tensor<784x256xbf16>, %w: tensor<256x128xbf16>) -> tensor<784x128xf32> {
    %y = stablehlo.dot %x, %w : (tensor<784x256xbf16>, tensor<256x128xbf16>) -> tensor<784x128xf32>
    return %y : tensor<784x128xf32>
  }
}
