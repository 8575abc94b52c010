// RUN: faltung-opt %s --kernel-convert-stablehlo --kernel-fuse | FileCheck %s

// CHECK-LABEL: @biased
// CHECK-NOT: kernel.{{conv|reduce}}
// CHECK: kernel.attention {{.*}} : (tensor<1x32x8xf32>, tensor<1x32x8xf32>, tensor<1x32x4xf32>) -> tensor<1x32x4xf32>
// CHECK-NEXT: ^bb0(%{{.*}}: index, %[[QUERY:.*]]: index, %[[KEY:.*]]: index, %[[PRODUCT:.*]]: f32):
// CHECK-NEXT: %[[BIAS:.*]] = tensor.extract %arg3[%[[QUERY]], %[[KEY]]]
// CHECK-NEXT: arith.addf %[[PRODUCT]], %[[BIAS]]
// CHECK-NOT: kernel.{{conv|reduce}}
func.func @biased(%q: tensor<32x8xf32>, %k: tensor<32x8xf32>, %v: tensor<32x4xf32>, %bias: tensor<32x32xf32>) -> tensor<32x4xf32> {
  %lowest = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %s = stablehlo.dot_general %q, %k, contracting_dims = [1] x [1] : (tensor<32x8xf32>, tensor<32x8xf32>) -> tensor<32x32xf32>
  %x = stablehlo.add %s, %bias : tensor<32x32xf32>
  %m = stablehlo.reduce(%x init: %lowest) applies stablehlo.maximum across dimensions = [1] : (tensor<32x32xf32>, tensor<f32>) -> tensor<32xf32>
  %ms = stablehlo.broadcast_in_dim %m, dims = [0] : (tensor<32xf32>) -> tensor<32x32xf32>
  %d = stablehlo.subtract %x, %ms : tensor<32x32xf32>
  %e = stablehlo.exponential %d : tensor<32x32xf32>
  %l = stablehlo.reduce(%e init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<32x32xf32>, tensor<f32>) -> tensor<32xf32>
  %ls = stablehlo.broadcast_in_dim %l, dims = [0] : (tensor<32xf32>) -> tensor<32x32xf32>
  %p = stablehlo.divide %e, %ls : tensor<32x32xf32>
  %y = stablehlo.dot_general %p, %v, contracting_dims = [1] x [0] : (tensor<32x32xf32>, tensor<32x4xf32>) -> tensor<32x4xf32>
  return %y : tensor<32x4xf32>
}

// CHECK-LABEL: @softmax_over_queries
// CHECK-NOT: kernel.attention
func.func @softmax_over_queries(%q: tensor<32x8xf32>, %k: tensor<32x8xf32>, %v: tensor<32x4xf32>, %bias: tensor<32x32xf32>) -> tensor<32x4xf32> {
  %lowest = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %s = stablehlo.dot_general %q, %k, contracting_dims = [1] x [1] : (tensor<32x8xf32>, tensor<32x8xf32>) -> tensor<32x32xf32>
  %x = stablehlo.add %s, %bias : tensor<32x32xf32>
  %m = stablehlo.reduce(%x init: %lowest) applies stablehlo.maximum across dimensions = [0] : (tensor<32x32xf32>, tensor<f32>) -> tensor<32xf32>
  %ms = stablehlo.broadcast_in_dim %m, dims = [1] : (tensor<32xf32>) -> tensor<32x32xf32>
  %d = stablehlo.subtract %x, %ms : tensor<32x32xf32>
  %e = stablehlo.exponential %d : tensor<32x32xf32>
  %l = stablehlo.reduce(%e init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<32x32xf32>, tensor<f32>) -> tensor<32xf32>
  %ls = stablehlo.broadcast_in_dim %l, dims = [1] : (tensor<32xf32>) -> tensor<32x32xf32>
  %p = stablehlo.divide %e, %ls : tensor<32x32xf32>
  %y = stablehlo.dot_general %p, %v, contracting_dims = [1] x [0] : (tensor<32x32xf32>, tensor<32x4xf32>) -> tensor<32x4xf32>
  return %y : tensor<32x4xf32>
}

// CHECK-LABEL: @few_queries
// CHECK-NOT: kernel.attention
func.func @few_queries(%q: tensor<15x8xf32>, %k: tensor<32x8xf32>, %v: tensor<32x4xf32>, %bias: tensor<15x32xf32>) -> tensor<15x4xf32> {
  %lowest = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %s = stablehlo.dot_general %q, %k, contracting_dims = [1] x [1] : (tensor<15x8xf32>, tensor<32x8xf32>) -> tensor<15x32xf32>
  %x = stablehlo.add %s, %bias : tensor<15x32xf32>
  %m = stablehlo.reduce(%x init: %lowest) applies stablehlo.maximum across dimensions = [1] : (tensor<15x32xf32>, tensor<f32>) -> tensor<15xf32>
  %ms = stablehlo.broadcast_in_dim %m, dims = [0] : (tensor<15xf32>) -> tensor<15x32xf32>
  %d = stablehlo.subtract %x, %ms : tensor<15x32xf32>
  %e = stablehlo.exponential %d : tensor<15x32xf32>
  %l = stablehlo.reduce(%e init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<15x32xf32>, tensor<f32>) -> tensor<15xf32>
  %ls = stablehlo.broadcast_in_dim %l, dims = [0] : (tensor<15xf32>) -> tensor<15x32xf32>
  %p = stablehlo.divide %e, %ls : tensor<15x32xf32>
  %y = stablehlo.dot_general %p, %v, contracting_dims = [1] x [0] : (tensor<15x32xf32>, tensor<32x4xf32>) -> tensor<15x4xf32>
  return %y : tensor<15x4xf32>
}
