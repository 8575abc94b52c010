// RUN: faltung-opt --ttnn-call-layers %s | FileCheck %s

// CHECK-LABEL: @rms_norm
// CHECK-NEXT:  stablehlo.reshape %arg0
// CHECK-NEXT:  ttnn.rms_norm {{.*}} {epsilon = 1.250000e-01 : f32} : (tensor<1x1x3x8xf32>)
func.func @rms_norm(%x: tensor<3x8xf32>) -> tensor<3x8xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %count = stablehlo.constant dense<8.0> : tensor<3xf32>
  %epsilon = stablehlo.constant dense<0.125> : tensor<3xf32>
  %0 = stablehlo.multiply %x, %x : tensor<3x8xf32>
  %1 = stablehlo.reduce(%0 init: %zero) applies stablehlo.add across dimensions = [1]
      : (tensor<3x8xf32>, tensor<f32>) -> tensor<3xf32>
  %2 = stablehlo.divide %1, %count : tensor<3xf32>
  %3 = stablehlo.add %2, %epsilon : tensor<3xf32>
  %4 = stablehlo.rsqrt %3 : tensor<3xf32>
  %5 = stablehlo.broadcast_in_dim %4, dims = [0] : (tensor<3xf32>) -> tensor<3x8xf32>
  %6 = stablehlo.multiply %x, %5 : tensor<3x8xf32>
  return %6 : tensor<3x8xf32>
}

// CHECK-LABEL: @group_norm
// CHECK:       stablehlo.transpose %arg0, dims = [0, 2, 1]
// CHECK:       ttnn.group_norm {{.*}}core_grid = array<i64: 2, 3>{{.*}}num_groups = 4 {{.*}}(tensor<1x1x96x64xf32>)
// CHECK:       stablehlo.transpose
func.func @group_norm(%x: tensor<1x64x96xf32>) -> tensor<4x1536xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %count = stablehlo.constant dense<1536.0> : tensor<4xf32>
  %epsilon = stablehlo.constant dense<0.125> : tensor<4xf32>
  %g = stablehlo.reshape %x : (tensor<1x64x96xf32>) -> tensor<4x1536xf32>
  %0 = stablehlo.reduce(%g init: %zero) applies stablehlo.add across dimensions = [1]
      : (tensor<4x1536xf32>, tensor<f32>) -> tensor<4xf32>
  %1 = stablehlo.divide %0, %count : tensor<4xf32>
  %2 = stablehlo.broadcast_in_dim %1, dims = [0] : (tensor<4xf32>) -> tensor<4x1536xf32>
  %3 = stablehlo.subtract %g, %2 : tensor<4x1536xf32>
  %4 = stablehlo.multiply %3, %3 : tensor<4x1536xf32>
  %5 = stablehlo.reduce(%4 init: %zero) applies stablehlo.add across dimensions = [1]
      : (tensor<4x1536xf32>, tensor<f32>) -> tensor<4xf32>
  %6 = stablehlo.divide %5, %count : tensor<4xf32>
  %7 = stablehlo.add %6, %epsilon : tensor<4xf32>
  %8 = stablehlo.sqrt %7 : tensor<4xf32>
  %9 = stablehlo.broadcast_in_dim %8, dims = [0] : (tensor<4xf32>) -> tensor<4x1536xf32>
  %y = stablehlo.divide %3, %9 : tensor<4x1536xf32>
  return %y : tensor<4x1536xf32>
}

// CHECK-LABEL: @attention
// CHECK:       ttnn.scaled_dot_product_attention {{.*}} is_causal = false, scale = 5.000000e-01
// CHECK-SAME:  (tensor<1x1x5x32xbf16>, tensor<1x1x7x32xbf16>, tensor<1x1x7x32xbf16>)
func.func @attention(%q: tensor<5x8xbf16>, %k: tensor<7x8xbf16>) -> tensor<5x8xbf16> {
  %zero = stablehlo.constant dense<0.0> : tensor<bf16>
  %least = stablehlo.constant dense<0xFF80> : tensor<bf16>
  %two = stablehlo.constant dense<2.0> : tensor<5x7xbf16>
  %0 = stablehlo.dot_general %q, %k, contracting_dims = [1] x [1] : (tensor<5x8xbf16>, tensor<7x8xbf16>) -> tensor<5x7xbf16>
  %1 = stablehlo.divide %0, %two : tensor<5x7xbf16>
  %2 = stablehlo.reduce(%1 init: %least) applies stablehlo.maximum across dimensions = [1]
      : (tensor<5x7xbf16>, tensor<bf16>) -> tensor<5xbf16>
  %3 = stablehlo.broadcast_in_dim %2, dims = [0] : (tensor<5xbf16>) -> tensor<5x7xbf16>
  %4 = stablehlo.subtract %1, %3 : tensor<5x7xbf16>
  %5 = stablehlo.exponential %4 : tensor<5x7xbf16>
  %6 = stablehlo.reduce(%5 init: %zero) applies stablehlo.add across dimensions = [1]
      : (tensor<5x7xbf16>, tensor<bf16>) -> tensor<5xbf16>
  %7 = stablehlo.broadcast_in_dim %6, dims = [0] : (tensor<5xbf16>) -> tensor<5x7xbf16>
  %8 = stablehlo.divide %5, %7 : tensor<5x7xbf16>
  %y = stablehlo.dot_general %8, %k, contracting_dims = [1] x [0] : (tensor<5x7xbf16>, tensor<7x8xbf16>) -> tensor<5x8xbf16>
  return %y : tensor<5x8xbf16>
}

// CHECK-LABEL: @upsampling
// CHECK:       ttnn.upsample {{.*}} {scale_factor = array<i64: 2, 3>} : (tensor<1x4x6x5xf32>)
func.func @upsampling(%x: tensor<1x5x4x6xf32>) -> tensor<1x5x8x18xf32> {
  %0 = stablehlo.broadcast_in_dim %x, dims = [0, 1, 2, 4] : (tensor<1x5x4x6xf32>) -> tensor<1x5x4x2x6x3xf32>
  %y = stablehlo.reshape %0 : (tensor<1x5x4x2x6x3xf32>) -> tensor<1x5x8x18xf32>
  return %y : tensor<1x5x8x18xf32>
}

// CHECK-LABEL: @tiling_is_no_upsampling
// CHECK-NOT:   ttnn.upsample
func.func @tiling_is_no_upsampling(%x: tensor<1x5x4xf32>) -> tensor<1x5x8xf32> {
  %0 = stablehlo.broadcast_in_dim %x, dims = [0, 1, 3] : (tensor<1x5x4xf32>) -> tensor<1x5x2x4xf32>
  %y = stablehlo.reshape %0 : (tensor<1x5x2x4xf32>) -> tensor<1x5x8xf32>
  return %y : tensor<1x5x8xf32>
}

// CHECK-LABEL: @argmax
// CHECK-NOT:   9223372036854775807
// CHECK:       ttnn.argmax {{.*}} (tensor<1x1x3x14xf32>) -> tensor<1x1x3x1xui32>
func.func @argmax(%x: tensor<14x3xf32>) -> tensor<3xi64> {
  %least = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %most = stablehlo.constant dense<9223372036854775807> : tensor<i64>
  %none = stablehlo.broadcast_in_dim %most, dims = [] : (tensor<i64>) -> tensor<14x3xi64>
  %0 = stablehlo.reduce(%x init: %least) applies stablehlo.maximum across dimensions = [0]
      : (tensor<14x3xf32>, tensor<f32>) -> tensor<3xf32>
  %1 = stablehlo.broadcast_in_dim %0, dims = [1] : (tensor<3xf32>) -> tensor<14x3xf32>
  %2 = stablehlo.compare EQ, %x, %1 : (tensor<14x3xf32>, tensor<14x3xf32>) -> tensor<14x3xi1>
  %3 = stablehlo.compare NE, %x, %x : (tensor<14x3xf32>, tensor<14x3xf32>) -> tensor<14x3xi1>
  %4 = stablehlo.or %2, %3 : tensor<14x3xi1>
  %5 = stablehlo.iota dim = 0 : tensor<14x3xi64>
  %6 = stablehlo.select %4, %5, %none : tensor<14x3xi1>, tensor<14x3xi64>
  %y = stablehlo.reduce(%6 init: %most) applies stablehlo.minimum across dimensions = [0]
      : (tensor<14x3xi64>, tensor<i64>) -> tensor<3xi64>
  return %y : tensor<3xi64>
}
