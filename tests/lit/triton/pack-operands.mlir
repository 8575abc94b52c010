// RUN: faltung-opt %s --split-input-file --kernel-convert-stablehlo --triton-pack-operands | FileCheck %s

// CHECK-LABEL: @channels_last
// CHECK: %[[PACKED:.*]] = kernel.map : tensor<1x5x1x3x2x4xbf16>
// CHECK-NEXT: ^bb0(%{{.*}}: index, %[[O:.*]]: index, %{{.*}}: index, %[[H:.*]]: index, %[[W:.*]]: index, %[[I:.*]]: index):
// CHECK-NEXT: tensor.extract %arg1[%[[O]], %[[I]], %[[H]], %[[W]]]
// CHECK: filter {
// CHECK: tensor.extract %[[PACKED]]
func.func @channels_last(%x: tensor<1x4x8x8xbf16>, %w: tensor<5x4x3x2xbf16> {faltung.argument_type = "parameter"}) -> tensor<1x5x6x7xf32> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, f, 0, 1]x[o, i, 0, 1]->[b, f, 0, 1], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x4x8x8xbf16>, tensor<5x4x3x2xbf16>) -> tensor<1x5x6x7xf32>
  return %y : tensor<1x5x6x7xf32>
}

// -----

// CHECK-LABEL: @integers_take_the_type_of_their_sums
// CHECK: kernel.map : tensor<1x5x1x1x1x4xi32>
// CHECK: arith.extui
// CHECK: kernel.conv
// CHECK-NOT: unsigned_input
// CHECK: arith.extui {{.*}} : i8 to i32
func.func @integers_take_the_type_of_their_sums(%x: tensor<1x4x8x8xui8>, %w: tensor<5x4x1x1xui8> {faltung.argument_type = "parameter"}) -> tensor<1x5x8x8xi32> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, f, 0, 1]x[o, i, 0, 1]->[b, f, 0, 1], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x4x8x8xui8>, tensor<5x4x1x1xui8>) -> tensor<1x5x8x8xi32>
  return %y : tensor<1x5x8x8xi32>
}
