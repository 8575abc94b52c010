// RUN: faltung-opt %s --split-input-file --kernel-convert-stablehlo --kernel-fuse --kernel-assign-layouts --mlir-print-local-scope | FileCheck %s

// Only the argument and the result are channels first, and nothing transposes.
// CHECK-LABEL: @channels_first
// CHECK: kernel.conv {{.*}} : tensor<1x10x1x16xf32> input
// CHECK: kernel.map : tensor<5x16xf32>
// CHECK: scf.for
// CHECK: kernel.conv {{.*}} : tensor<1x16x3xf32> input
// CHECK-NOT: kernel.map
func.func @channels_first(%x: tensor<1x16x12xf32>, %w: tensor<16x16x3xf32>) -> tensor<1x16x3xf32> {
  %a = stablehlo.convolution(%x, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x16x12xf32>, tensor<16x16x3xf32>) -> tensor<1x16x10xf32>
  %least = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %pooled = "stablehlo.reduce_window"(%a, %least) <{window_dimensions = array<i64: 1, 1, 2>, window_strides = array<i64: 1, 1, 2>}> ({
  ^bb0(%p: tensor<f32>, %q: tensor<f32>):
    %most = stablehlo.maximum %p, %q : tensor<f32>
    stablehlo.return %most : tensor<f32>
  }) : (tensor<1x16x10xf32>, tensor<f32>) -> tensor<1x16x5xf32>
  %y = stablehlo.convolution(%pooled, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x16x5xf32>, tensor<16x16x3xf32>) -> tensor<1x16x3xf32>
  return %y : tensor<1x16x3xf32>
}

// -----

// The product's columns are reordered so that it writes [position, phase, channel] contiguously.
// CHECK-LABEL: @depth_to_space
// CHECK: kernel.conv {{.*}} to affine_map<(d0, d1, d2) -> (d0, d2 floordiv 16, d2 mod 16)> {is_product} : tensor<5x2x16xf32>
// CHECK: filter
// CHECK: affine.apply affine_map<(d0) -> (d0 floordiv 16 + (d0 mod 16) * 2)>
// CHECK-NOT: kernel.map
func.func @depth_to_space(%x: tensor<5x8xf32>, %w: tensor<8x32xf32>, %v: tensor<16x16x3xf32>) -> tensor<1x16x8xf32> {
  %p = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (tensor<5x8xf32>, tensor<8x32xf32>) -> tensor<5x32xf32>
  %split = stablehlo.reshape %p : (tensor<5x32xf32>) -> tensor<5x16x2xf32>
  %moved = stablehlo.transpose %split, dims = [1, 0, 2] : (tensor<5x16x2xf32>) -> tensor<16x5x2xf32>
  %longer = stablehlo.reshape %moved : (tensor<16x5x2xf32>) -> tensor<1x16x10xf32>
  %y = stablehlo.convolution(%longer, %v) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x16x10xf32>, tensor<16x16x3xf32>) -> tensor<1x16x8xf32>
  return %y : tensor<1x16x8xf32>
}
