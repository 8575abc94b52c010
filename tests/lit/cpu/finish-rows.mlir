// RUN: faltung-opt %s --split-input-file --kernel-convert-stablehlo --kernel-fuse --cpu-plan-convolutions | FileCheck %s
// RUN: faltung-opt %s --split-input-file --kernel-convert-stablehlo --kernel-fuse --cpu-plan-convolutions --cpu-hoist-constants \
// RUN:   --cpu-outline-kernels --cpu-plan-memory --cpu-open-kernels --cpu-generate-kernels | FileCheck %s --check-prefix=CODE --strict-whitespace

// CHECK-LABEL: @small_filter
// CHECK: kernel.conv {{.*}}writes_from_registers, finishes_rows
// The loop over the six panels is inside that over the register tiles, whose number is open.
// CODE-LABEL: func.func private @conv
// CODE: {{^}}      scf.for {{.*}} to %c6{{(_[0-9]+)?}} step
// CODE-NOT: scf.for
// CODE: scf.for {{.*}} -> (vector<4x24xf32>)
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
// CODE-LABEL: func.func private @conv
// CODE: {{^}}    scf.for {{.*}} to %c24{{(_[0-9]+)?}} step
// CODE: {{^}}      scf.for {{.*}} to %{{[0-9]+}} step
// CODE-NOT: scf.for
// CODE: scf.for {{.*}} -> (vector<4x24xf32>)
module attributes {cpu.target = "x86-64-v3"} {
  func.func @large_filter(%x: tensor<3000x96xf32>, %w: tensor<96x576xf32>) -> tensor<3000x576xf32> {
    %y = stablehlo.dot %x, %w : (tensor<3000x96xf32>, tensor<96x576xf32>) -> tensor<3000x576xf32>
    return %y : tensor<3000x576xf32>
  }
}
