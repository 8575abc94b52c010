// RUN: faltung-opt --ttnn-fuse-ops %s | FileCheck %s

// CHECK-LABEL: @bias
// CHECK-NEXT:  %[[Y:.*]] = ttnn.linear %arg0, %arg1, %arg2
// CHECK-NEXT:  return %[[Y]]
func.func @bias(%x: tensor<4x3xf32>, %w: tensor<3x4xf32>, %b: tensor<1x4xf32>) -> tensor<4x4xf32> {
  %0 = ttnn.linear %x, %w : (tensor<4x3xf32>, tensor<3x4xf32>) -> tensor<4x4xf32>
  %1 = ttnn.elementwise "add" %b, %0 : (tensor<1x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
  return %1 : tensor<4x4xf32>
}

// CHECK-LABEL: @product_is_needed_without_it
// CHECK:       ttnn.elementwise "add"
func.func @product_is_needed_without_it(%x: tensor<4x3xf32>, %w: tensor<3x4xf32>, %b: tensor<1x4xf32>)
    -> (tensor<4x4xf32>, tensor<4x4xf32>) {
  %0 = ttnn.linear %x, %w : (tensor<4x3xf32>, tensor<3x4xf32>) -> tensor<4x4xf32>
  %1 = ttnn.elementwise "add" %0, %b : (tensor<4x4xf32>, tensor<1x4xf32>) -> tensor<4x4xf32>
  return %0, %1 : tensor<4x4xf32>, tensor<4x4xf32>
}

// CHECK-LABEL: @average
// CHECK-NEXT:  ttnn.avg_pool2d {{.*}} divisor_override = 4
// CHECK-NEXT:  return
func.func @average(%x: tensor<1x1x16x2xbf16>) -> tensor<1x1x4x2xbf16> {
  %0 = ttnn.avg_pool2d %x {batch_size = 1, input_h = 4, input_w = 4, kernel_size = array<i64: 2, 2>,
      stride = array<i64: 2, 2>, padding = array<i64: 0, 0, 0, 0>, divisor_override = 1}
      : (tensor<1x1x16x2xbf16>) -> tensor<1x1x4x2xbf16>
  %1 = ttnn.elementwise "divide" %0 {scalar = 4.0} : (tensor<1x1x4x2xbf16>) -> tensor<1x1x4x2xbf16>
  return %1 : tensor<1x1x4x2xbf16>
}

// CHECK-LABEL: @factors_of_a_norm
// CHECK-NEXT:  %[[Y:.*]] = ttnn.layer_norm %arg0, %arg1, %arg1
// CHECK-NEXT:  return %[[Y]]
func.func @factors_of_a_norm(%x: tensor<1x1x4x3xf32>, %w: tensor<1x3xf32>) -> tensor<1x1x4x3xf32> {
  %row = ttnn.reshape %w : (tensor<1x3xf32>) -> tensor<1x1x1x3xf32>
  %0 = ttnn.layer_norm %x {epsilon = 1.0e-5 : f32} : (tensor<1x1x4x3xf32>) -> tensor<1x1x4x3xf32>
  %1 = ttnn.elementwise "multiply" %0, %row : (tensor<1x1x4x3xf32>, tensor<1x1x1x3xf32>) -> tensor<1x1x4x3xf32>
  %2 = ttnn.elementwise "add" %1, %row : (tensor<1x1x4x3xf32>, tensor<1x1x1x3xf32>) -> tensor<1x1x4x3xf32>
  return %2 : tensor<1x1x4x3xf32>
}
