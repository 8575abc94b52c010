// RUN: faltung-opt %s --split-input-file --cpu-planning-pipeline='cpu=x86-64-v3' --cpu-hoist-constants \
// RUN:   --cpu-outline-kernels --cpu-plan-memory --cpu-open-kernels | FileCheck %s

// A million elements give at least 64 tasks, whatever their shape.

// CHECK: name = "map f32[1000000]{{.*}}tasks = {{6[4-9]|[7-9][0-9]|[0-9][0-9][0-9]}}
func.func @main(%x: tensor<1000000xf32>) -> tensor<1000000xf32> {
  %y = stablehlo.negate %x : tensor<1000000xf32>
  return %y : tensor<1000000xf32>
}

// -----

// CHECK: name = "reduce f32[1000000]{{.*}}tasks = {{6[4-9]|[7-9][0-9]|[0-9][0-9][0-9]}}
func.func @main(%x: tensor<1000000xf32>) -> tensor<f32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %y = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<1000000xf32>, tensor<f32>) -> tensor<f32>
  return %y : tensor<f32>
}

// -----

// CHECK: name = "reduce f32[4,250000]{{.*}}tasks = {{6[4-9]|[7-9][0-9]|[0-9][0-9][0-9]}}
func.func @main(%x: tensor<4x250000xf32>) -> tensor<4xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %y = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<4x250000xf32>, tensor<f32>) -> tensor<4xf32>
  return %y : tensor<4xf32>
}

// -----

// CHECK: name = "reduce f32[62500,16]{{.*}}tasks = {{6[4-9]|[7-9][0-9]|[0-9][0-9][0-9]}}
func.func @main(%x: tensor<62500x16xf32>) -> tensor<16xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %y = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<62500x16xf32>, tensor<f32>) -> tensor<16xf32>
  return %y : tensor<16xf32>
}

// -----

// CHECK: name = "reduce f32[32,32000]{{.*}}tasks = {{6[4-9]|[7-9][0-9]|[0-9][0-9][0-9]}}
func.func @main(%x: tensor<32x32000xf32>) -> tensor<32000xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %y = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<32x32000xf32>, tensor<f32>) -> tensor<32000xf32>
  return %y : tensor<32000xf32>
}

// -----

// CHECK: name = "update{{.*}}tasks = {{6[4-9]|[7-9][0-9]|[0-9][0-9][0-9]}}
func.func @main(%x: tensor<64x16000xf32>) -> tensor<64x5xi32> {
  %values, %places = chlo.top_k(%x, k = 5) : tensor<64x16000xf32> -> (tensor<64x5xf32>, tensor<64x5xi32>)
  return %places : tensor<64x5xi32>
}
