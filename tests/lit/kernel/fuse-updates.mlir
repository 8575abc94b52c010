// RUN: faltung-opt %s --kernel-convert-stablehlo --kernel-fuse --kernel-orient-products --kernel-assign-layouts \
// RUN:   --kernel-view-reshapes --kernel-fuse-updates --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @new_rows
// CHECK: kernel.conv {{.*}} into %arg2 : tensor<2x9x8xf32>
// CHECK-SAME: to affine_map<(d0, d1, d2) -> (d0 floordiv 3, d0 mod 3, d2)> {is_product} : tensor<2x9x8xf32>
// CHECK: } output {
// CHECK: math.tanh
// CHECK: } start {
// CHECK: tensor.extract %arg3[]
// CHECK: %[[ROW:.*]] = arith.index_cast
// CHECK: kernel.yield %c0, %[[ROW]], %c0
// CHECK-NOT: kernel.update
func.func @new_rows(%x: tensor<2x3x4xf32>, %w: tensor<4x8xf32>, %kept: tensor<2x9x8xf32>, %at: tensor<i32>) -> tensor<2x9x8xf32> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [2] x [0] : (tensor<2x3x4xf32>, tensor<4x8xf32>) -> tensor<2x3x8xf32>
  %t = stablehlo.tanh %y : tensor<2x3x8xf32>
  %z = stablehlo.dynamic_update_slice %kept, %t, %at, %at, %at : (tensor<2x9x8xf32>, tensor<2x3x8xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<2x9x8xf32>
  return %z : tensor<2x9x8xf32>
}

// The convolution would get another plan, and so other bits.
// CHECK-LABEL: @channels_first
// CHECK: kernel.update
func.func @channels_first(%x: tensor<1x4x5xf32>, %w: tensor<8x4x3xf32>, %kept: tensor<1x8x9xf32>, %at: tensor<i32>) -> tensor<1x8x9xf32> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x4x5xf32>, tensor<8x4x3xf32>) -> tensor<1x8x3xf32>
  %z = stablehlo.dynamic_update_slice %kept, %y, %at, %at, %at : (tensor<1x8x9xf32>, tensor<1x8x3xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<1x8x9xf32>
  return %z : tensor<1x8x9xf32>
}

// CHECK-LABEL: @channels_apart
// CHECK: kernel.update
func.func @channels_apart(%x: tensor<3x4xf32>, %w: tensor<4x8xf32>, %kept: tensor<3x8x9xf32>, %at: tensor<i32>) -> tensor<3x8x9xf32> {
  %y = stablehlo.dot %x, %w : (tensor<3x4xf32>, tensor<4x8xf32>) -> tensor<3x8xf32>
  %r = stablehlo.reshape %y : (tensor<3x8xf32>) -> tensor<3x8x1xf32>
  %z = stablehlo.dynamic_update_slice %kept, %r, %at, %at, %at : (tensor<3x8x9xf32>, tensor<3x8x1xf32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<3x8x9xf32>
  return %z : tensor<3x8x9xf32>
}

// All of the destination would have to be copied.
// CHECK-LABEL: @reads_its_destination
// CHECK: kernel.update
func.func @reads_its_destination(%kept: tensor<9x8xf32>, %w: tensor<8x8xf32>, %at: tensor<i32>) -> tensor<9x8xf32> {
  %x = stablehlo.slice %kept [0:3, 0:8] : (tensor<9x8xf32>) -> tensor<3x8xf32>
  %y = stablehlo.dot %x, %w : (tensor<3x8xf32>, tensor<8x8xf32>) -> tensor<3x8xf32>
  %z = stablehlo.dynamic_update_slice %kept, %y, %at, %at : (tensor<9x8xf32>, tensor<3x8xf32>, tensor<i32>, tensor<i32>) -> tensor<9x8xf32>
  return %z : tensor<9x8xf32>
}

// And here all of the input.
// CHECK-LABEL: @input_is_overwritten_meanwhile
// CHECK-COUNT-2: kernel.update
func.func @input_is_overwritten_meanwhile(%x: tensor<3x8xf32>, %w: tensor<8x8xf32>, %row: tensor<1x8xf32>, %kept: tensor<9x8xf32>, %at: tensor<i32>) -> (tensor<3x8xf32>, tensor<9x8xf32>) {
  %y = stablehlo.dot %x, %w : (tensor<3x8xf32>, tensor<8x8xf32>) -> tensor<3x8xf32>
  %next = stablehlo.dynamic_update_slice %x, %row, %at, %at : (tensor<3x8xf32>, tensor<1x8xf32>, tensor<i32>, tensor<i32>) -> tensor<3x8xf32>
  %z = stablehlo.dynamic_update_slice %kept, %y, %at, %at : (tensor<9x8xf32>, tensor<3x8xf32>, tensor<i32>, tensor<i32>) -> tensor<9x8xf32>
  return %next, %z : tensor<3x8xf32>, tensor<9x8xf32>
}

// CHECK-LABEL: @result_has_another_use
// CHECK: kernel.update
func.func @result_has_another_use(%x: tensor<3x8xf32>, %w: tensor<8x8xf32>, %kept: tensor<9x8xf32>, %at: tensor<i32>) -> (tensor<3x8xf32>, tensor<9x8xf32>) {
  %y = stablehlo.dot %x, %w : (tensor<3x8xf32>, tensor<8x8xf32>) -> tensor<3x8xf32>
  %z = stablehlo.dynamic_update_slice %kept, %y, %at, %at : (tensor<9x8xf32>, tensor<3x8xf32>, tensor<i32>, tensor<i32>) -> tensor<9x8xf32>
  return %y, %z : tensor<3x8xf32>, tensor<9x8xf32>
}

// The product is computed once, when the weights are prepared.
// CHECK-LABEL: @of_weights
// CHECK: kernel.update
func.func @of_weights(%w: tensor<8x8xf32> {faltung.argument_type = "parameter"}, %kept: tensor<9x8xf32>, %at: tensor<i32>) -> tensor<9x8xf32> {
  %y = stablehlo.dot %w, %w : (tensor<8x8xf32>, tensor<8x8xf32>) -> tensor<8x8xf32>
  %z = stablehlo.dynamic_update_slice %kept, %y, %at, %at : (tensor<9x8xf32>, tensor<8x8xf32>, tensor<i32>, tensor<i32>) -> tensor<9x8xf32>
  return %z : tensor<9x8xf32>
}
