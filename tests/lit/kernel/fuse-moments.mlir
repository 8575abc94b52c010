// RUN: faltung-opt %s --split-input-file --kernel-convert-stablehlo --kernel-fuse --kernel-fuse-moments | FileCheck %s

// CHECK-LABEL: @variance
// CHECK: kernel.reduce ["addf", "addf"] over [64] : tensor<4xf64>, tensor<4xf64>
// CHECK-NOT: kernel.reduce
func.func @variance(%x: tensor<4x64xf32>) -> tensor<4xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %count = stablehlo.constant dense<64.0> : tensor<4xf32>
  %sum = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<4x64xf32>, tensor<f32>) -> tensor<4xf32>
  %mean = stablehlo.divide %sum, %count : tensor<4xf32>
  %wide = stablehlo.broadcast_in_dim %mean, dims = [0] : (tensor<4xf32>) -> tensor<4x64xf32>
  %centered = stablehlo.subtract %x, %wide : tensor<4x64xf32>
  %squares = stablehlo.multiply %centered, %centered : tensor<4x64xf32>
  %y = stablehlo.reduce(%squares init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<4x64xf32>, tensor<f32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

// CHECK-LABEL: @center_changes_along_the_sum
// CHECK-COUNT-2: kernel.reduce ["addf"] over [64] : tensor<4xf32>
func.func @center_changes_along_the_sum(%x: tensor<4x64xf32>, %m: tensor<4x64xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %sum = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<4x64xf32>, tensor<f32>) -> tensor<4xf32>
  %centered = stablehlo.subtract %x, %m : tensor<4x64xf32>
  %squares = stablehlo.multiply %centered, %centered : tensor<4x64xf32>
  %y = stablehlo.reduce(%squares init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<4x64xf32>, tensor<f32>) -> tensor<4xf32>
  return %sum, %y : tensor<4xf32>, tensor<4xf32>
}
