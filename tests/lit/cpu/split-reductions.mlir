// RUN: faltung-opt %s --split-input-file --kernel-convert-stablehlo --kernel-fuse --cpu-split-reductions | FileCheck %s

// CHECK-LABEL: @channels_of_a_group_stay_apart
// CHECK: kernel.reduce ["addf"] over [64, 1, 1] : tensor<64x128xf32>
// CHECK: kernel.reduce ["addf"] over [64, 4] : tensor<32xf32>
func.func @channels_of_a_group_stay_apart(%x: tensor<4096x32x4xf32>) -> tensor<32xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %y = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0, 2] : (tensor<4096x32x4xf32>, tensor<f32>) -> tensor<32xf32>
  return %y : tensor<32xf32>
}

// -----

// CHECK-LABEL: @prime_length
// CHECK: kernel.reduce ["addf"] over [32768] : tensor<4xf32>
// CHECK: scf.if
// CHECK: kernel.reduce ["addf"] over [4] : tensor<f32>
func.func @prime_length(%x: tensor<100003xf32>) -> tensor<f32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %y = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<100003xf32>, tensor<f32>) -> tensor<f32>
  return %y : tensor<f32>
}

// -----

// CHECK-LABEL: @short_rows
// CHECK: kernel.reduce ["addf"] over [384] : tensor<1000xf32>
// CHECK-NOT: kernel.reduce
func.func @short_rows(%x: tensor<1000x384xf32>) -> tensor<1000xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %y = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<1000x384xf32>, tensor<f32>) -> tensor<1000xf32>
  return %y : tensor<1000xf32>
}

// -----

// A few long rows still give each of many threads a task.
// CHECK-LABEL: @few_rows
// CHECK: kernel.reduce ["addf"] over [{{.*}}4096] : tensor<8x16xf32>
func.func @few_rows(%x: tensor<8x65536xf32>) -> tensor<8xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %y = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<8x65536xf32>, tensor<f32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}
