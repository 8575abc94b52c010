// RUN: faltung-opt %s --kernel-convert-stablehlo --kernel-fuse --cpu-plan-convolutions | FileCheck %s

// The filter is no weight, but the loop does not change it.
// CHECK: kernel.pack_filter
// CHECK: scf.while
// CHECK: scf.if
// CHECK-NEXT: kernel.conv
!rows = tensor<4x8xf32>
func.func @main(%go: tensor<i1>, %x: !rows, %w: tensor<8x8xf32>) -> !rows {
  %r = stablehlo.while(%v = %x) : !rows
  cond {
    stablehlo.return %go : tensor<i1>
  } do {
    %next = "stablehlo.if"(%go) ({
      %y = stablehlo.dot %v, %w : (!rows, tensor<8x8xf32>) -> !rows
      stablehlo.return %y : !rows
    }, {
      stablehlo.return %v : !rows
    }) : (tensor<i1>) -> !rows
    stablehlo.return %next : !rows
  }
  return %r : !rows
}
