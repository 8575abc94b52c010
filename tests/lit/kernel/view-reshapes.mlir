// RUN: faltung-opt %s --kernel-convert-stablehlo --kernel-view-reshapes | FileCheck %s

// CHECK: kernel.view %arg0 : tensor<6x4xf32> to tensor<3x8xf32>
// CHECK: kernel.view %arg1 : tensor<1x4xf32> to tensor<4x1xf32>
// CHECK: kernel.map : tensor<4x6xf32>
func.func @main(%x: tensor<6x4xf32>, %row: tensor<1x4xf32>) -> (tensor<3x8xf32>, tensor<4x1xf32>, tensor<4x6xf32>) {
  %a = stablehlo.reshape %x : (tensor<6x4xf32>) -> tensor<3x8xf32>
  %b = stablehlo.transpose %row, dims = [1, 0] : (tensor<1x4xf32>) -> tensor<4x1xf32>
  %c = stablehlo.transpose %x, dims = [1, 0] : (tensor<6x4xf32>) -> tensor<4x6xf32>
  return %a, %b, %c : tensor<3x8xf32>, tensor<4x1xf32>, tensor<4x6xf32>
}
