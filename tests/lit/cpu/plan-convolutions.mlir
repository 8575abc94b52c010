// RUN: faltung-opt %s --kernel-convert-stablehlo --cpu-plan-convolutions | FileCheck %s --check-prefixes=CHECK,FAST
// RUN: faltung-opt %s --kernel-convert-stablehlo --cpu-plan-strict-convolutions | FileCheck %s --check-prefixes=CHECK,STRICT

module attributes {cpu.target = "x86-64-v3"} {
// CHECK-LABEL: @wide
// CHECK: %[[PACKED:.*]] = kernel.pack_filter
// CHECK: kernel.conv {{.*}} packed %[[PACKED]]
// FAST-SAME: #cpu.plan<winograd
// STRICT-SAME: #cpu.plan<direct
// CHECK-SAME: lanes = 8
func.func @wide(%x: tensor<1x66x66x64xf32>, %w: tensor<3x3x64x64xf32>) -> tensor<1x64x64x64xf32> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x66x66x64xf32>, tensor<3x3x64x64xf32>) -> tensor<1x64x64x64xf32>
  return %y : tensor<1x64x64x64xf32>
}

// CHECK-LABEL: @integers_are_exact
// CHECK: kernel.conv {{.*}}#cpu.plan<direct
func.func @integers_are_exact(%x: tensor<1x66x66x64xi32>, %w: tensor<3x3x64x64xi32>) -> tensor<1x64x64x64xi32> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x66x66x64xi32>, tensor<3x3x64x64xi32>) -> tensor<1x64x64x64xi32>
  return %y : tensor<1x64x64x64xi32>
}

// CHECK-LABEL: @depthwise
// CHECK: kernel.conv {{.*}}#cpu.plan<sliding
func.func @depthwise(%x: tensor<1x66x64xf32>, %w: tensor<3x1x64xf32>) -> tensor<1x64x64xf32> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {} {batch_group_count = 1 : i64, feature_group_count = 64 : i64} : (tensor<1x66x64xf32>, tensor<3x1x64xf32>) -> tensor<1x64x64xf32>
  return %y : tensor<1x64x64xf32>
}

// CHECK-LABEL: @depthwise_channels_first
// CHECK: kernel.conv {{.*}}#cpu.plan<depthwise
func.func @depthwise_channels_first(%x: tensor<1x64x66xf32>, %w: tensor<3x1x64xf32>) -> tensor<1x64x64xf32> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, f, 0]x[0, i, o]->[b, f, 0], window = {} {batch_group_count = 1 : i64, feature_group_count = 64 : i64} : (tensor<1x64x66xf32>, tensor<3x1x64xf32>) -> tensor<1x64x64xf32>
  return %y : tensor<1x64x64xf32>
}

// CHECK-LABEL: @narrow_product
// CHECK: kernel.conv {{.*}}reads_in_place{{.*}}writes_from_registers
func.func @narrow_product(%x: tensor<4096x96xf32>, %w: tensor<96x16xf32>) -> tensor<4096x16xf32> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (tensor<4096x96xf32>, tensor<96x16xf32>) -> tensor<4096x16xf32>
  return %y : tensor<4096x16xf32>
}

// CHECK-LABEL: @padding_needs_a_patch
// CHECK-NOT: reads_in_place
func.func @padding_needs_a_patch(%x: tensor<1x4096x96xf32>, %w: tensor<1x96x16xf32>) -> tensor<1x4097x16xf32> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {pad = [[0, 1]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x4096x96xf32>, tensor<1x96x16xf32>) -> tensor<1x4097x16xf32>
  return %y : tensor<1x4097x16xf32>
}

// CHECK-LABEL: @one_output_channel
// CHECK: kernel.conv {{.*}}#cpu.plan<"inner-product"
func.func @one_output_channel(%x: tensor<4096x256xf32>, %w: tensor<256x1xf32>) -> tensor<4096x1xf32> {
  %y = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (tensor<4096x256xf32>, tensor<256x1xf32>) -> tensor<4096x1xf32>
  return %y : tensor<4096x1xf32>
}
}
