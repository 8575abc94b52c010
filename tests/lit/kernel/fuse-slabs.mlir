// RUN: faltung-opt %s --kernel-convert-stablehlo --kernel-fuse --kernel-fuse-moments --kernel-fuse \
// RUN:   --kernel-assign-layouts --mlir-print-local-scope | FileCheck %s

!whole = tensor<9x8xf32>
!rows = tensor<3x8xf32>
!at = tensor<i64>

// CHECK-LABEL: @no_read_passes_an_update
// CHECK-NEXT: %[[OLD:.*]] = kernel.map : tensor<3x8xf32>
// CHECK: kernel.update %arg0
// CHECK: kernel.map
// CHECK: tensor.extract %[[OLD]]
func.func @no_read_passes_an_update(%x: !whole, %new: !rows, %at: !at) -> (!whole, !rows) {
  %old = stablehlo.dynamic_slice %x, %at, %at, sizes = [3, 8] : (!whole, !at, !at) -> !rows
  %y = stablehlo.dynamic_update_slice %x, %new, %at, %at : (!whole, !rows, !at, !at) -> !whole
  %sum = stablehlo.add %old, %new : !rows
  return %y, %sum : !whole, !rows
}

// CHECK-LABEL: @no_convolution_passes_an_update
// CHECK-NEXT: kernel.conv
// CHECK: kernel.update %arg0
// CHECK: kernel.map
func.func @no_convolution_passes_an_update(%x: !whole, %w: tensor<8x8xf32>, %new: !rows, %at: !at) -> (!whole, !rows) {
  %old = stablehlo.dynamic_slice %x, %at, %at, sizes = [3, 8] : (!whole, !at, !at) -> !rows
  %product = stablehlo.dot %old, %w : (!rows, tensor<8x8xf32>) -> !rows
  %y = stablehlo.dynamic_update_slice %x, %new, %at, %at : (!whole, !rows, !at, !at) -> !whole
  %sum = stablehlo.add %product, %new : !rows
  return %y, %sum : !whole, !rows
}

// The rows take no kernel, however many read them, and what is stored follows the ring's layout.
// CHECK-LABEL: @rows_of_a_ring
// CHECK-NEXT: kernel.map : tensor<3x8xf32>
// CHECK: arith.remsi
// CHECK: math.tanh
// CHECK-NOT: kernel.map
// CHECK: kernel.reduce
// CHECK-NOT: kernel.map
// CHECK: arith.remsi
func.func @rows_of_a_ring(%ring: !whole, %t: !at) -> (tensor<f32>, tensor<f32>) {
  %first = stablehlo.broadcast_in_dim %t, dims = [] : (!at) -> tensor<3xi64>
  %steps = stablehlo.iota dim = 0 : tensor<3xi64>
  %size = stablehlo.constant dense<9> : tensor<3xi64>
  %positions = stablehlo.add %first, %steps : tensor<3xi64>
  %places = stablehlo.remainder %positions, %size : tensor<3xi64>
  %rows = "stablehlo.gather"(%ring, %places) <{dimension_numbers = #stablehlo.gather<offset_dims = [0], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 8>}> : (!whole, tensor<3xi64>) -> tensor<8x3xf32>
  %stored = stablehlo.tanh %rows : tensor<8x3xf32>
  %product = stablehlo.multiply %stored, %rows : tensor<8x3xf32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %a = stablehlo.reduce(%stored init: %zero) applies stablehlo.add across dimensions = [0, 1] : (tensor<8x3xf32>, tensor<f32>) -> tensor<f32>
  %b = stablehlo.reduce(%product init: %zero) applies stablehlo.add across dimensions = [0, 1] : (tensor<8x3xf32>, tensor<f32>) -> tensor<f32>
  return %a, %b : tensor<f32>, tensor<f32>
}

// CHECK-LABEL: @moments_of_a_history_and_a_slab
// CHECK-NEXT: kernel.reduce ["addf", "addf"]
// CHECK-NOT: kernel.reduce
// CHECK: return
func.func @moments_of_a_history_and_a_slab(%history: tensor<1x8xf32>, %slab: tensor<2x8xf32>) -> tensor<3xf32> {
  %x = stablehlo.concatenate %history, %slab, dim = 0 : (tensor<1x8xf32>, tensor<2x8xf32>) -> !rows
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %sum = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [1] : (!rows, tensor<f32>) -> tensor<3xf32>
  %center = stablehlo.broadcast_in_dim %sum, dims = [0] : (tensor<3xf32>) -> !rows
  %again = stablehlo.concatenate %history, %slab, dim = 0 : (tensor<1x8xf32>, tensor<2x8xf32>) -> !rows
  %centered = stablehlo.subtract %again, %center : !rows
  %square = stablehlo.multiply %centered, %centered : !rows
  %squares = stablehlo.reduce(%square init: %zero) applies stablehlo.add across dimensions = [1] : (!rows, tensor<f32>) -> tensor<3xf32>
  return %squares : tensor<3xf32>
}

// The layout is given, as for a branch's result, and the columns are still put in its order.
// CHECK-LABEL: @given_depth_to_space
// CHECK-NEXT: kernel.conv {{.*}} to affine_map<(d0, d1, d2) -> (d0, d2 floordiv 16, d2 mod 16)>
func.func @given_depth_to_space(%x: tensor<5x8xf32>, %w: tensor<8x32xf32>) -> tensor<5x2x16xf32> {
  %p = stablehlo.dot %x, %w : (tensor<5x8xf32>, tensor<8x32xf32>) -> tensor<5x32xf32>
  %split = stablehlo.reshape %p : (tensor<5x32xf32>) -> tensor<5x16x2xf32>
  %moved = stablehlo.transpose %split, dims = [0, 2, 1] : (tensor<5x16x2xf32>) -> tensor<5x2x16xf32>
  return %moved : tensor<5x2x16xf32>
}
