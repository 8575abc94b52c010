// RUN: faltung-opt %s --split-input-file --verify-diagnostics --kernel-convert-stablehlo --cpu-plan-convolutions \
// RUN:   | FileCheck %s

// Left to itself, the planner also writes from registers here, as in plan-convolutions.mlir.
// CHECK-LABEL: @just_these_short_cuts
// CHECK-NOT: writes_from_registers
// CHECK: kernel.conv {{.*}}reads_in_place
// CHECK-NOT: writes_from_registers
module attributes {cpu.target = "x86-64-v3", cpu.method = "direct, reads in place"} {
  func.func @just_these_short_cuts(%x: tensor<4096x96xf32>, %w: tensor<96x16xf32>) -> tensor<4096x16xf32> {
    %y = stablehlo.dot %x, %w : (tensor<4096x96xf32>, tensor<96x16xf32>) -> tensor<4096x16xf32>
    return %y : tensor<4096x16xf32>
  }
}

// -----

module attributes {cpu.target = "x86-64-v3", cpu.method = "sliding"} {
  func.func @does_not_fit(%x: tensor<64x96xf32>, %w: tensor<96x5xf32>) -> tensor<64x5xf32> {
    // expected-error @below {{cpu.method is 'sliding', but on x86-64-v3 this convolution can only take 'direct', 'direct, reads in place'}}
    %y = stablehlo.dot %x, %w : (tensor<64x96xf32>, tensor<96x5xf32>) -> tensor<64x5xf32>
    return %y : tensor<64x5xf32>
  }
}

// -----

// expected-error @below {{cpu.method must be a string, but is 3 : i64}}
module attributes {cpu.method = 3} {
}
