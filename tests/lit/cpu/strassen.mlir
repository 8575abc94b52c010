// RUN: faltung-opt %s --kernel-convert-stablehlo --kernel-fuse --cpu-plan-convolutions | FileCheck %s
// RUN: faltung-opt %s --kernel-convert-stablehlo --kernel-fuse --cpu-plan-convolutions --cpu-hoist-constants \
// RUN:   --cpu-outline-kernels --cpu-plan-memory --cpu-open-kernels --cpu-generate-kernels | FileCheck %s --check-prefix=CODE

// Eight planes of 128 by 16 for each of the four pairs of panels, and a note for each pair.
// CHECK: kernel.pack_filter {{.*}}#cpu.plan<strassen, {{.*}}input_block = 128, output_block = 32, columns = 16, lanes = 8>} -> tensor<65540xf32>
// CHECK: kernel.conv {{.*}}#cpu.plan<strassen, {{.*}}input_block = 128,

// The filter has four differences.
// CODE-LABEL: func.func {{.*}}pack
// CODE-COUNT-4: arith.subf {{.*}} : vector<8xf32>
// CODE: arith.uitofp

// The input has a sum and three differences, a cache line at a time.
// CODE-LABEL: func.func {{.*}}conv
// CODE: arith.addf {{.*}} : vector<16xf32>
// CODE-COUNT-3: arith.subf {{.*}} : vector<16xf32>
// One loop takes seven products, or thirteen if some tiles may not be mixed.
// CODE: %[[SEVEN:.*]] = arith.constant 7 : i64
// CODE: arith.select {{.*}}%[[SEVEN]]
// CODE: tile.mac
module attributes {cpu.target = "x86-64-v3", cpu.method = "strassen"} {
  func.func @main(%x: tensor<784x256xf32>, %w: tensor<256x128xf32>) -> tensor<784x128xf32> {
    %y = stablehlo.dot %x, %w : (tensor<784x256xf32>, tensor<256x128xf32>) -> tensor<784x128xf32>
    return %y : tensor<784x128xf32>
  }
}
