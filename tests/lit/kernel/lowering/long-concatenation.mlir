// RUN: faltung-opt %s --kernel-convert-stablehlo | FileCheck %s --implicit-check-not=kernel.map

// More than 64 parts are joined in groups, and then the groups are.
// CHECK-COUNT-4: kernel.map{{.*}}tensor<32xf32>
// CHECK: kernel.map{{.*}}tensor<2xf32>
// CHECK: kernel.map{{.*}}tensor<130xf32>
!part = tensor<2xf32>
func.func @main(%x: !part) -> tensor<130xf32> {
  %y = stablehlo.concatenate
      %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x,
      %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x,
      %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x,
      %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x,
      %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x, %x,
      dim = 0 : (
      !part, !part, !part, !part, !part, !part, !part, !part, !part, !part, !part, !part, !part,
      !part, !part, !part, !part, !part, !part, !part, !part, !part, !part, !part, !part, !part,
      !part, !part, !part, !part, !part, !part, !part, !part, !part, !part, !part, !part, !part,
      !part, !part, !part, !part, !part, !part, !part, !part, !part, !part, !part, !part, !part,
      !part, !part, !part, !part, !part, !part, !part, !part, !part, !part, !part, !part, !part) -> tensor<130xf32>
  return %y : tensor<130xf32>
}
