// RUN: faltung-opt --ttnn-guard-integers %s | FileCheck %s

// CHECK-LABEL: @may_wrap
// CHECK:       stablehlo.multiply {{.*}} : tensor<4xi64>
// CHECK:       stablehlo.multiply {{.*}} : tensor<4xf32>
// CHECK:       ttnn.guard {{.*}} {subject = "multiply"}
func.func @may_wrap(%x: tensor<4xi64>) -> tensor<4xi64> {
  %y = stablehlo.multiply %x, %x : tensor<4xi64>
  return %y : tensor<4xi64>
}

// CHECK-LABEL: @is_bounded
// CHECK-NOT:   ttnn.guard
func.func @is_bounded(%x: tensor<4xi16>) -> tensor<4xi64> {
  %wide = stablehlo.convert %x : (tensor<4xi16>) -> tensor<4xi64>
  %y = stablehlo.multiply %wide, %wide : tensor<4xi64>
  return %y : tensor<4xi64>
}
