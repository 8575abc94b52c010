// RUN: faltung-opt %s --split-input-file --kernel-convert-stablehlo --kernel-fuse --cpu-plan-convolutions | FileCheck %s

// A tile's points depend on the stride, so the packing knows it.
// CHECK-LABEL: @strided
// CHECK: kernel.pack_filter {{.*}}window = 3, stride = 2>
// CHECK: kernel.conv {{.*}}#cpu.plan<winograd
module attributes {cpu.target = "x86-64-v3"} {
func.func @strided(%x: tensor<1x257x257x64xf32>, %w: tensor<3x3x64x64xf32>) -> tensor<1x128x128x64xf32> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {stride = [2, 2]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x257x257x64xf32>, tensor<3x3x64x64xf32>) -> tensor<1x128x128x64xf32>
  return %y : tensor<1x128x128x64xf32>
}
}

// -----

// All phases of a dilated window have one filter. Only nesting gives so long a tile.
// CHECK-LABEL: @long_and_dilated
// CHECK: kernel.pack_filter {{.*}}window = 11>]
// CHECK: kernel.conv {{.*}}#cpu.plan<winograd, tile = [1, {{[12][0-9]}}]
module attributes {cpu.target = "x86-64-v3"} {
func.func @long_and_dilated(%x: tensor<1x20050x64xf32>, %w: tensor<11x64x64xf32>) -> tensor<1x20000x64xf32> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {rhs_dilate = [5]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x20050x64xf32>, tensor<11x64x64xf32>) -> tensor<1x20000x64xf32>
  return %y : tensor<1x20000x64xf32>
}
}

// -----

// CHECK-LABEL: @transposed
// CHECK: kernel.pack_filter {{.*}}window = 8, inputDilation = 4>]
// CHECK: kernel.conv {{.*}}#cpu.plan<winograd
module attributes {cpu.target = "x86-64-v3"} {
func.func @transposed(%x: tensor<1x5000x256xf32>, %w: tensor<8x256x128xf32>) -> tensor<1x20000x128xf32> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {pad = [[5, 5]], lhs_dilate = [4]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x5000x256xf32>, tensor<8x256x128xf32>) -> tensor<1x20000x128xf32>
  return %y : tensor<1x20000x128xf32>
}
}

// -----

// The first axis has its pairs where the tiles need them. The second has no padding, and the third has threes.
// CHECK-LABEL: @upsampled
// CHECK: kernel.conv {{.*}}#cpu.plan<winograd, {{.*}} pattern = [1, 2, 1, 1]
module attributes {cpu.target = "x86-64-v3"} {
func.func @upsampled(%x: tensor<1x16x16x16x64xf32>, %w: tensor<3x3x3x64x64xf32>) -> tensor<1x32x30x48x64xf32> {
  %wide = stablehlo.broadcast_in_dim %x, dims = [0, 1, 3, 5, 7] : (tensor<1x16x16x16x64xf32>) -> tensor<1x16x2x16x2x16x3x64xf32>
  %up = stablehlo.reshape %wide : (tensor<1x16x2x16x2x16x3x64xf32>) -> tensor<1x32x32x48x64xf32>
  %y = stablehlo.convolution(%up, %w) dim_numbers = [b, 0, 1, 2, f]x[0, 1, 2, i, o]->[b, 0, 1, 2, f], window = {pad = [[1, 1], [0, 0], [1, 1]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x32x32x48x64xf32>, tensor<3x3x3x64x64xf32>) -> tensor<1x32x30x48x64xf32>
  return %y : tensor<1x32x30x48x64xf32>
}
}

// -----

// Only the first axis has nothing but padding beside its two elements.
// CHECK-LABEL: @padded_pair
// CHECK: kernel.conv {{.*}}#cpu.plan<winograd, tile = [1, 2, {{.*}} pattern = [1, 3, 1, 1]
module attributes {cpu.target = "x86-64-v3"} {
func.func @padded_pair(%x: tensor<1x2x3x400x64xf32>, %w: tensor<3x3x3x64x64xf32>) -> tensor<1x2x2x400x64xf32> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, 2, f]x[0, 1, 2, i, o]->[b, 0, 1, 2, f], window = {pad = [[1, 1], [1, 0], [1, 1]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x2x3x400x64xf32>, tensor<3x3x3x64x64xf32>) -> tensor<1x2x2x400x64xf32>
  return %y : tensor<1x2x2x400x64xf32>
}
}
