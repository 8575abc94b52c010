// RUN: faltung-opt %s --split-input-file --triton-pipeline | FileCheck %s
// RUN: faltung-opt %s --split-input-file --triton-pipeline=math=strict | FileCheck %s --check-prefix=STRICT

// STRICT-NOT: triton.winograd_axis

// CHECK-LABEL: @main
// CHECK: kernel.conv {{.*}}triton.winograd_axis = 1
func.func @main(%x: tensor<1x64x10x10xbf16>, %w: tensor<64x64x3x3xbf16> {faltung.argument_type = "parameter"}) -> tensor<1x64x8x8xbf16> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, f, 0, 1]x[o, i, 0, 1]->[b, f, 0, 1], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x64x10x10xbf16>, tensor<64x64x3x3xbf16>) -> tensor<1x64x8x8xbf16>
  return %y : tensor<1x64x8x8xbf16>
}

// -----

// Five outputs would waste most of a second tile.
// CHECK-LABEL: @main(
// CHECK: kernel.conv {{.*}}triton.winograd_axis = 2
func.func @main(%x: tensor<1x64x7x10xbf16>, %w: tensor<64x64x3x3xbf16> {faltung.argument_type = "parameter"}) -> tensor<1x64x5x8xbf16> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, f, 0, 1]x[o, i, 0, 1]->[b, f, 0, 1], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x64x7x10xbf16>, tensor<64x64x3x3xbf16>) -> tensor<1x64x5x8xbf16>
  return %y : tensor<1x64x5x8xbf16>
}

// -----

// Its errors would show in f16,
// CHECK-LABEL: @main(
// CHECK-NOT: triton.winograd_axis
func.func @main(%x: tensor<1x64x10x10xf16>, %w: tensor<64x64x3x3xf16> {faltung.argument_type = "parameter"}) -> tensor<1x64x8x8xf16> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, f, 0, 1]x[o, i, 0, 1]->[b, f, 0, 1], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x64x10x10xf16>, tensor<64x64x3x3xf16>) -> tensor<1x64x8x8xf16>
  return %y : tensor<1x64x8x8xf16>
}

// -----

// and in sums that are not rounded.
// CHECK-LABEL: @main(
// CHECK-NOT: triton.winograd_axis
func.func @main(%x: tensor<1x64x10x10xbf16>, %w: tensor<64x64x3x3xbf16> {faltung.argument_type = "parameter"}) -> tensor<1x64x8x8xf32> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, f, 0, 1]x[o, i, 0, 1]->[b, f, 0, 1], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x64x10x10xbf16>, tensor<64x64x3x3xbf16>) -> tensor<1x64x8x8xf32>
  return %y : tensor<1x64x8x8xf32>
}

// -----

// A filter that changes cannot be judged ahead.
// CHECK-LABEL: @main(
// CHECK-NOT: triton.winograd_axis
func.func @main(%x: tensor<1x64x10x10xbf16>, %w: tensor<64x64x3x3xbf16>) -> tensor<1x64x8x8xbf16> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, f, 0, 1]x[o, i, 0, 1]->[b, f, 0, 1], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x64x10x10xbf16>, tensor<64x64x3x3xbf16>) -> tensor<1x64x8x8xbf16>
  return %y : tensor<1x64x8x8xbf16>
}
