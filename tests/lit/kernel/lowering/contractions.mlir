// RUN: faltung-opt %s --kernel-convert-stablehlo --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: func @grouped_and_reversed
// CHECK: kernel.conv #kernel.geometry<[<input = 2, output = 2>, <input = 9, output = 4, window = 3, stride = 2, padding = 1>], groups = 2, inputChannels = 3, outputChannels = 5>
// CHECK-SAME: in i32 to affine_map<(d0, d1, d2, d3) -> (d0, d2 * 5 + d3, d1)>
// CHECK: affine.apply affine_map<(d0, d1) -> (d0 * 3 + d1)>
// CHECK: kernel.yield %{{.*}} : i8
// CHECK: } filter {
// CHECK: affine.apply affine_map<(d0) -> (-d0 + 2)>
// CHECK: } output {
// CHECK: arith.trunci %{{.*}} : i32 to i16
func.func @grouped_and_reversed(%x: tensor<2x6x9xi8>, %w: tensor<10x3x3xi8>) -> tensor<2x10x4xi16> {
  %0 = stablehlo.convolution(%x, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {stride = [2], pad = [[1, 0]], reverse = [true]} {batch_group_count = 1 : i64, feature_group_count = 2 : i64} : (tensor<2x6x9xi8>, tensor<10x3x3xi8>) -> tensor<2x10x4xi16>
  return %0 : tensor<2x10x4xi16>
}

// CHECK-LABEL: func @batched_product
// CHECK: kernel.conv #kernel.geometry<[<input = 5, output = 5>], groups = 6, inputChannels = 7, outputChannels = 8>
// CHECK-SAME: in f32 to affine_map<(d0, d1, d2) -> (d1 floordiv 3, d1 mod 3, d0, d2)>
// CHECK-COUNT-2: kernel.yield %extracted : bf16
// CHECK: arith.truncf %{{.*}} : f32 to bf16
func.func @batched_product(%x: tensor<2x3x5x7xbf16>, %y: tensor<2x3x7x8xbf16>) -> tensor<2x3x5x8xbf16> {
  %0 = stablehlo.dot_general %x, %y, batching_dims = [0, 1] x [0, 1], contracting_dims = [3] x [2] : (tensor<2x3x5x7xbf16>, tensor<2x3x7x8xbf16>) -> tensor<2x3x5x8xbf16>
  return %0 : tensor<2x3x5x8xbf16>
}

// CHECK-LABEL: func @signedness
// CHECK: kernel.conv {{.*}} in i32 {{.*}} {is_product, unsigned_input} :
// CHECK: kernel.conv {{.*}} in i32 {{.*}} {is_product, unsigned_filter, unsigned_input} :
func.func @signedness(%u: tensor<4xui8>, %s: tensor<4xi8>, %b: tensor<4xi1>) -> (tensor<i32>, tensor<i1>) {
  %0 = stablehlo.dot %u, %s : (tensor<4xui8>, tensor<4xi8>) -> tensor<i32>
  %1 = stablehlo.dot %b, %b : (tensor<4xi1>, tensor<4xi1>) -> tensor<i1>
  return %0, %1 : tensor<i32>, tensor<i1>
}

// CHECK-LABEL: func @inner_product
// CHECK: kernel.conv #kernel.geometry<[<input = 1, output = 1>], groups = 1, inputChannels = 7, outputChannels = 1>
func.func @inner_product(%x: tensor<7xf32>) -> tensor<f32> {
  %0 = stablehlo.dot %x, %x : (tensor<7xf32>, tensor<7xf32>) -> tensor<f32>
  return %0 : tensor<f32>
}

// CHECK-LABEL: func @empty_sum
// CHECK: kernel.map : tensor<2x3xf32>
// CHECK: arith.constant 0.000000e+00
// CHECK-NOT: kernel.conv
func.func @empty_sum(%x: tensor<2x0xf32>, %y: tensor<0x3xf32>) -> tensor<2x3xf32> {
  %0 = stablehlo.dot %x, %y : (tensor<2x0xf32>, tensor<0x3xf32>) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}
