// RUN: faltung-opt %s --push-slices 2> %t | FileCheck %s
// RUN: FileCheck %s --check-prefix STEPS < %t

// The example of Passage.h.
// CHECK-LABEL: func @padding_only_at_the_ends
// CHECK-NEXT: %[[FIRST:.*]] = stablehlo.slice %arg0 [0:1, 0:1, 0:4]
// CHECK-NEXT: stablehlo.convolution(%[[FIRST]], %arg1) {{.*}}window = {stride = [2], pad = {{\[}}[1, 0]]}
// CHECK-NEXT: %[[REST:.*]] = stablehlo.slice %arg0 [0:1, 0:1, 3:10]
// CHECK-NEXT: stablehlo.convolution(%[[REST]], %arg1) {{.*}}window = {stride = [2]}
// CHECK-NEXT: return
func.func @padding_only_at_the_ends(%x: tensor<1x1x10xf32>, %w: tensor<1x1x3xf32>) -> (tensor<1x1x2xf32>, tensor<1x1x3xf32>) {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {stride = [2], pad = [[1, 1]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x1x10xf32>, tensor<1x1x3xf32>) -> tensor<1x1x5xf32>
  %first = stablehlo.slice %y [0:1, 0:1, 0:2] : (tensor<1x1x5xf32>) -> tensor<1x1x2xf32>
  %rest = stablehlo.slice %y [0:1, 0:1, 2:5] : (tensor<1x1x5xf32>) -> tensor<1x1x3xf32>
  return %first, %rest : tensor<1x1x2xf32>, tensor<1x1x3xf32>
}

// CHECK-LABEL: func @frames_in_the_batch
// CHECK-NEXT: stablehlo.slice %arg0 [0:2, 3:6, 0:4]
// CHECK-NEXT: stablehlo.reshape {{.*}} -> tensor<6x4xf32>
// CHECK-NEXT: stablehlo.tanh {{.*}} : tensor<6x4xf32>
// CHECK-NEXT: stablehlo.reshape {{.*}} -> tensor<2x3x4xf32>
// CHECK-NEXT: return
// STEPS: note: passes stablehlo.tanh: [3, 6) of dimension 0, runs = 2
// STEPS: note: argument 0: [3, 6) of dimension 1, runs = 1
func.func @frames_in_the_batch(%x: tensor<2x8x4xf32>) -> tensor<2x3x4xf32> {
  %frames = stablehlo.reshape %x : (tensor<2x8x4xf32>) -> tensor<16x4xf32>
  %y = stablehlo.tanh %frames : tensor<16x4xf32>
  %clips = stablehlo.reshape %y : (tensor<16x4xf32>) -> tensor<2x8x4xf32>
  %piece = stablehlo.slice %clips [0:2, 3:6, 0:4] : (tensor<2x8x4xf32>) -> tensor<2x3x4xf32>
  return %piece : tensor<2x3x4xf32>
}

// STEPS: note: stops at stablehlo.reverse: [3, 6) of dimension 0, runs = 2
func.func @runs_that_meet(%x: tensor<16xf32>) -> tensor<2x3xf32> {
  %y = stablehlo.reverse %x, dims = [0] : tensor<16xf32>
  %clips = stablehlo.reshape %y : (tensor<16xf32>) -> tensor<2x8xf32>
  %piece = stablehlo.slice %clips [0:2, 3:6] : (tensor<2x8xf32>) -> tensor<2x3xf32>
  return %piece : tensor<2x3xf32>
}

// CHECK-LABEL: func @no_taps
// CHECK: stablehlo.convolution(%arg0, %arg1) {{.*}} -> tensor<1x1x5xf32>
// STEPS: note: stops at stablehlo.convolution
func.func @no_taps(%x: tensor<1x1x4xf32>, %w: tensor<1x1x0xf32>) -> tensor<1x1x2xf32> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x1x4xf32>, tensor<1x1x0xf32>) -> tensor<1x1x5xf32>
  %piece = stablehlo.slice %y [0:1, 0:1, 0:2] : (tensor<1x1x5xf32>) -> tensor<1x1x2xf32>
  return %piece : tensor<1x1x2xf32>
}

// bf16 has no 257, and would round once for the start and once for the sum.
// CHECK-LABEL: func @iota_counts_in_integers
// CHECK-DAG: %[[COUNT:.*]] = stablehlo.iota dim = 0 : tensor<4xi32>
// CHECK-DAG: %[[START:.*]] = stablehlo.constant dense<257> : tensor<4xi32>
// CHECK: %[[SUM:.*]] = stablehlo.add %[[COUNT]], %[[START]]
// CHECK-NEXT: stablehlo.convert %[[SUM]] : (tensor<4xi32>) -> tensor<4xbf16>
func.func @iota_counts_in_integers() -> tensor<4xbf16> {
  %all = stablehlo.iota dim = 0 : tensor<600xbf16>
  %piece = stablehlo.slice %all [257:261] : (tensor<600xbf16>) -> tensor<4xbf16>
  return %piece : tensor<4xbf16>
}
