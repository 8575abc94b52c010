// RUN: faltung-opt %s --split-input-file --kernel-convert-stablehlo --kernel-fuse --kernel-assign-layouts | FileCheck %s

// A gather of single elements is not done over and over.
// CHECK-LABEL: @gathered_elements
// CHECK: kernel.map : tensor<20x50xf32>
// CHECK: kernel.map : tensor<20x4x50xf32>
func.func @gathered_elements(%x: tensor<20x30xf32>, %i: tensor<50xi32>) -> tensor<20x4x50xf32> {
  %taken = "stablehlo.torch_index_select"(%x, %i) {dim = 1 : i64, batch_dims = 0 : i64} : (tensor<20x30xf32>, tensor<50xi32>) -> tensor<20x50xf32>
  %y = stablehlo.broadcast_in_dim %taken, dims = [0, 2] : (tensor<20x50xf32>) -> tensor<20x4x50xf32>
  return %y : tensor<20x4x50xf32>
}

// -----

// Channels stay last through a gather along another axis.
// CHECK-LABEL: @layout_through_a_table
// CHECK: kernel.map : tensor<50x16xf32>
// CHECK: kernel.map : tensor<16x50x8xf32>
func.func @layout_through_a_table(%x: tensor<30x16xf32>, %i: tensor<50xi32>) -> tensor<16x50x8xf32> {
  %first = stablehlo.transpose %x, dims = [1, 0] : (tensor<30x16xf32>) -> tensor<16x30xf32>
  %taken = "stablehlo.torch_index_select"(%first, %i) {dim = 1 : i64, batch_dims = 0 : i64} : (tensor<16x30xf32>, tensor<50xi32>) -> tensor<16x50xf32>
  %y = stablehlo.broadcast_in_dim %taken, dims = [0, 1] : (tensor<16x50xf32>) -> tensor<16x50x8xf32>
  return %y : tensor<16x50x8xf32>
}

// -----

// A stack that is only read part by part is never made, however often it is read.
// CHECK-LABEL: @stack_of_coordinates
// CHECK-NEXT: kernel.map : tensor<50x16xf32>
// CHECK-NOT: {{kernel.map|scf.if}}
// CHECK: return
func.func @stack_of_coordinates(%x: tensor<30x30x16xf32>, %i: tensor<50x1xi32>, %j: tensor<50x1xi32>) -> tensor<50x16xf32> {
  %both = stablehlo.concatenate %i, %j, dim = 1 : (tensor<50x1xi32>, tensor<50x1xi32>) -> tensor<50x2xi32>
  %y = "stablehlo.gather"(%x, %both) {dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0, 1], start_index_map = [0, 1], index_vector_dim = 1>, slice_sizes = array<i64: 1, 1, 16>}
      : (tensor<30x30x16xf32>, tensor<50x2xi32>) -> tensor<50x16xf32>
  return %y : tensor<50x16xf32>
}

// -----

// What is repeated and then padded is still computed only once.
// CHECK-LABEL: @repeated_and_padded
// CHECK: kernel.map : tensor<50xf32>
// CHECK: math.exp
// CHECK: kernel.map : tensor<402xf32>
func.func @repeated_and_padded(%x: tensor<50xf32>) -> tensor<402xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %e = stablehlo.exponential %x : tensor<50xf32>
  %wide = stablehlo.broadcast_in_dim %e, dims = [0] : (tensor<50xf32>) -> tensor<50x8xf32>
  %flat = stablehlo.reshape %wide : (tensor<50x8xf32>) -> tensor<400xf32>
  %y = stablehlo.pad %flat, %zero, low = [1], high = [1], interior = [0] : (tensor<400xf32>, tensor<f32>) -> tensor<402xf32>
  return %y : tensor<402xf32>
}
