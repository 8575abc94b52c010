// RUN: faltung-opt %s --split-input-file --kernel-convert-stablehlo --kernel-fuse --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @chain_with_diamond
// CHECK: kernel.map
// CHECK: tensor.extract
// CHECK-NOT: tensor.extract
// CHECK: math.exp
// CHECK-NOT: math.exp
// CHECK-NOT: kernel.map
// CHECK: return
func.func @chain_with_diamond(%x: tensor<8x16xf32>) -> tensor<8x16xf32> {
  %e = stablehlo.exponential %x : tensor<8x16xf32>
  %n = stablehlo.negate %e : tensor<8x16xf32>
  %y = stablehlo.multiply %n, %e : tensor<8x16xf32>
  return %y : tensor<8x16xf32>
}

// -----

// CHECK-LABEL: @bias_residual_and_transpose
// CHECK-NOT: kernel.map
// CHECK: kernel.conv {{.*}} to affine_map<(d0, d1, d2) -> (d2, d0)> {is_product} : tensor<32x8xf32>
// CHECK: output
// CHECK-COUNT-2: arith.addf
// CHECK: math.tanh
// CHECK-NOT: kernel.map
// CHECK: return
func.func @bias_residual_and_transpose(%x: tensor<8x16xf32>, %w: tensor<16x32xf32>, %b: tensor<32xf32>, %r: tensor<8x32xf32>) -> tensor<32x8xf32> {
  %p = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (tensor<8x16xf32>, tensor<16x32xf32>) -> tensor<8x32xf32>
  %wide = stablehlo.broadcast_in_dim %b, dims = [1] : (tensor<32xf32>) -> tensor<8x32xf32>
  %biased = stablehlo.add %p, %wide : tensor<8x32xf32>
  %sum = stablehlo.add %biased, %r : tensor<8x32xf32>
  %y = stablehlo.tanh %sum : tensor<8x32xf32>
  %t = stablehlo.transpose %y, dims = [1, 0] : (tensor<8x32xf32>) -> tensor<32x8xf32>
  return %t : tensor<32x8xf32>
}

// -----

// The three pieces of the padding become one read, so the activation is computed in one place.
// CHECK-LABEL: @edge_padding_of_an_activation
// CHECK-NOT: kernel.map
// CHECK: kernel.conv {{.*}} input
// CHECK-NOT: scf.if
// CHECK: arith.select {{.*}} : index
// CHECK: math.tanh
// CHECK-NOT: math.tanh
// CHECK: filter
func.func @edge_padding_of_an_activation(%x: tensor<1x8x4xf32>, %w: tensor<3x4x4xf32>) -> tensor<1x8x4xf32> {
  %a = stablehlo.tanh %x : tensor<1x8x4xf32>
  %first = stablehlo.slice %a [0:1, 0:1, 0:4] : (tensor<1x8x4xf32>) -> tensor<1x1x4xf32>
  %last = stablehlo.slice %a [0:1, 7:8, 0:4] : (tensor<1x8x4xf32>) -> tensor<1x1x4xf32>
  %padded = stablehlo.concatenate %first, %a, %last, dim = 1 : (tensor<1x1x4xf32>, tensor<1x8x4xf32>, tensor<1x1x4xf32>) -> tensor<1x10x4xf32>
  %y = stablehlo.convolution(%padded, %w) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x10x4xf32>, tensor<3x4x4xf32>) -> tensor<1x8x4xf32>
  return %y : tensor<1x8x4xf32>
}

// -----

// CHECK-LABEL: @expensive_work_is_not_repeated
// CHECK: kernel.map : tensor<16xf32>
// CHECK: math.exp
// CHECK: kernel.map : tensor<64x16xf32>
// CHECK-NOT: math.exp
func.func @expensive_work_is_not_repeated(%x: tensor<64x16xf32>, %s: tensor<16xf32>) -> tensor<64x16xf32> {
  %e = stablehlo.exponential %s : tensor<16xf32>
  %wide = stablehlo.broadcast_in_dim %e, dims = [1] : (tensor<16xf32>) -> tensor<64x16xf32>
  %y = stablehlo.add %x, %wide : tensor<64x16xf32>
  return %y : tensor<64x16xf32>
}

// -----

// CHECK-LABEL: @work_on_weights_stays_apart
// CHECK: kernel.map
// CHECK: math.exp
// CHECK: kernel.map
// CHECK: arith.addf
func.func @work_on_weights_stays_apart(%x: tensor<16xf32>, %w: tensor<16xf32> {faltung.argument_type = "parameter"}) -> tensor<16xf32> {
  %e = stablehlo.exponential %w : tensor<16xf32>
  %y = stablehlo.add %x, %e : tensor<16xf32>
  return %y : tensor<16xf32>
}

// -----

// CHECK-LABEL: @reshapes_cancel
// CHECK: ^bb0(%[[I:.*]]: index, %[[J:.*]]: index):
// CHECK-NEXT: tensor.extract %arg0[%[[I]], %[[J]]]
func.func @reshapes_cancel(%x: tensor<6x20xf32>) -> tensor<6x20xf32> {
  %a = stablehlo.reshape %x : (tensor<6x20xf32>) -> tensor<2x12x5xf32>
  %b = stablehlo.abs %a : tensor<2x12x5xf32>
  %y = stablehlo.reshape %b : (tensor<2x12x5xf32>) -> tensor<6x20xf32>
  return %y : tensor<6x20xf32>
}
