// RUN: faltung-opt %s --kernel-convert-stablehlo --kernel-fuse --kernel-assign-layouts | FileCheck %s

// CHECK-LABEL: @batches_of_wide_products_lie_matrix_by_matrix
// CHECK: kernel.conv {{.*}} : tensor<2x8x129xf32> input
// CHECK: kernel.conv {{.*}} : tensor<8x2x128xf32> input
func.func @batches_of_wide_products_lie_matrix_by_matrix(%x: tensor<2x8x4xf32>, %u: tensor<2x4x129xf32>, %v: tensor<2x129x128xf32>, %w: tensor<2x128x4xf32>) -> tensor<2x8x4xf32> {
  %a = stablehlo.dot_general %x, %u, batching_dims = [0] x [0], contracting_dims = [2] x [1] : (tensor<2x8x4xf32>, tensor<2x4x129xf32>) -> tensor<2x8x129xf32>
  %b = stablehlo.dot_general %a, %v, batching_dims = [0] x [0], contracting_dims = [2] x [1] : (tensor<2x8x129xf32>, tensor<2x129x128xf32>) -> tensor<2x8x128xf32>
  %y = stablehlo.dot_general %b, %w, batching_dims = [0] x [0], contracting_dims = [2] x [1] : (tensor<2x8x128xf32>, tensor<2x128x4xf32>) -> tensor<2x8x4xf32>
  return %y : tensor<2x8x4xf32>
}

// CHECK-LABEL: @a_wide_layer_would_activate_its_input_twice
// CHECK-NOT: kernel.map
// CHECK: kernel.conv {{.*}} : tensor<8x256xf32> input
// CHECK: math.tanh
// CHECK: kernel.map
// CHECK: math.exp
// CHECK: kernel.conv {{.*}} : tensor<8x257xf32> input
func.func @a_wide_layer_would_activate_its_input_twice(%x: tensor<8x4xf32>, %v: tensor<4x256xf32>, %w: tensor<4x257xf32>) -> (tensor<8x256xf32>, tensor<8x257xf32>) {
  %a = stablehlo.tanh %x : tensor<8x4xf32>
  %y = stablehlo.dot %a, %v : (tensor<8x4xf32>, tensor<4x256xf32>) -> tensor<8x256xf32>
  %b = stablehlo.exponential %x : tensor<8x4xf32>
  %z = stablehlo.dot %b, %w : (tensor<8x4xf32>, tensor<4x257xf32>) -> tensor<8x257xf32>
  return %y, %z : tensor<8x256xf32>, tensor<8x257xf32>
}
