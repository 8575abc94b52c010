// RUN: faltung-opt --ttnn-note-narrowed-types %s -o /dev/null 2>&1 | FileCheck %s --implicit-check-not remark

// CHECK: remark: TTNN has no f64, so such tensors are kept in 32 bits
// CHECK: remark: TTNN has no ui64, so such tensors are kept in 32 bits
func.func @main(%x: tensor<4xf64>) -> (tensor<4xui64>, tensor<4xf32>) {
  %0 = stablehlo.convert %x : (tensor<4xf64>) -> tensor<4xui64>
  %1 = stablehlo.convert %x : (tensor<4xf64>) -> tensor<4xf32>
  return %0, %1 : tensor<4xui64>, tensor<4xf32>
}
