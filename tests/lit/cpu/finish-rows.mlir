// RUN: faltung-opt %s --split-input-file --kernel-convert-stablehlo --kernel-fuse --cpu-plan-convolutions | FileCheck %s

// CHECK-LABEL: @small_filter
// CHECK: kernel.conv {{.*}}writes_from_registers, finishes_rows
module attributes {cpu.target = "x86-64-v3"} {
  func.func @small_filter(%x: tensor<3000x24xf32>, %w: tensor<24x144xf32>) -> tensor<3000x144xf32> {
    %y = stablehlo.dot %x, %w : (tensor<3000x24xf32>, tensor<24x144xf32>) -> tensor<3000x144xf32>
    return %y : tensor<3000x144xf32>
  }
}

// -----

// Here a panel must meet all rows while it is in the first cache.
// CHECK-LABEL: @large_filter
// CHECK: kernel.conv {{.*}}writes_from_registers, streams_filter
module attributes {cpu.target = "x86-64-v3"} {
  func.func @large_filter(%x: tensor<3000x96xf32>, %w: tensor<96x576xf32>) -> tensor<3000x576xf32> {
    %y = stablehlo.dot %x, %w : (tensor<3000x96xf32>, tensor<96x576xf32>) -> tensor<3000x576xf32>
    return %y : tensor<3000x576xf32>
  }
}
