// RUN: faltung-opt %s --split-input-file --cpu-planning-pipeline=cpu=x86-64-v3 | FileCheck %s

// The convolution keeps its filter region, and what is packed is the summary alone.
// CHECK: kernel.pack_filter {{.*}}reads_filter_in_place{{.*}} -> tensor<262144xf32>
// CHECK: kernel.conv {{.*}}transforms_filter_late, reads_filter_in_place
// CHECK: } filter {
// CHECK: tensor.extract %arg1
module attributes {cpu.method = "winograd, transforms filter late"} {
func.func @main(%x: tensor<1x8x8x1024xf32>, %w: tensor<1024x1024x3x3xf32>) -> tensor<1x6x6x1024xf32> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[o, i, 0, 1]->[b, 0, 1, f], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x8x8x1024xf32>, tensor<1024x1024x3x3xf32>) -> tensor<1x6x6x1024xf32>
  return %y : tensor<1x6x6x1024xf32>
}
}

// -----

// Reversed taps do not lie in the order of the plain form.
// CHECK: func.func @main
// CHECK-NOT: reads_filter_in_place
// CHECK-NOT: } filter {
module attributes {cpu.method = "winograd, transforms filter late"} {
func.func @main(%x: tensor<1x8x8x1024xf32>, %w: tensor<1024x1024x3x3xf32>) -> tensor<1x6x6x1024xf32> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[o, i, 0, 1]->[b, 0, 1, f], window = {reverse = [false, true]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x8x8x1024xf32>, tensor<1024x1024x3x3xf32>) -> tensor<1x6x6x1024xf32>
  return %y : tensor<1x6x6x1024xf32>
}
}
