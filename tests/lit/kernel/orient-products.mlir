// RUN: faltung-opt %s --kernel-convert-stablehlo --kernel-fuse --kernel-orient-products | FileCheck %s

// CHECK-LABEL: @weight_on_the_left
// CHECK: kernel.conv #kernel.geometry<[<input = 7, output = 7>], groups = 1, inputChannels = 16, outputChannels = 32>
// CHECK: tensor.extract %arg1
// CHECK: filter
// CHECK: tensor.extract %arg0
func.func @weight_on_the_left(%w: tensor<32x16xf32> {faltung.argument_type = "parameter"}, %x: tensor<16x7xf32>) -> tensor<32x7xf32> {
  %y = stablehlo.dot_general %w, %x, contracting_dims = [1] x [0] : (tensor<32x16xf32>, tensor<16x7xf32>) -> tensor<32x7xf32>
  return %y : tensor<32x7xf32>
}

// CHECK-LABEL: @rows_are_joined
// CHECK: kernel.conv #kernel.geometry<[<input = 30, output = 30>], groups = 1, inputChannels = 16, outputChannels = 8>
func.func @rows_are_joined(%x: tensor<2x3x5x16xf32>, %w: tensor<16x8xf32>) -> tensor<2x3x5x8xf32> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [3] x [0] : (tensor<2x3x5x16xf32>, tensor<16x8xf32>) -> tensor<2x3x5x8xf32>
  return %y : tensor<2x3x5x8xf32>
}

// Joining the rows leaves a result map that cannot be inverted. It is valid all the same.
// CHECK-LABEL: @reshapes_that_do_not_line_up
// CHECK: kernel.conv #kernel.geometry<[<input = 8, output = 8>], groups = 6
// CHECK-SAME: : tensor<4x4x3xf32>
func.func @reshapes_that_do_not_line_up(%x: tensor<6x4x2x5xf32>, %w: tensor<6x5xf32>) -> tensor<4x4x3xf32> {
  %y = stablehlo.dot_general %x, %w, batching_dims = [0] x [0], contracting_dims = [3] x [1] : (tensor<6x4x2x5xf32>, tensor<6x5xf32>) -> tensor<6x4x2xf32>
  %z = stablehlo.reshape %y : (tensor<6x4x2xf32>) -> tensor<4x4x3xf32>
  return %z : tensor<4x4x3xf32>
}
