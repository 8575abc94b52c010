// RUN: faltung-opt --onnx-fold-into-filters %s | FileCheck %s

// CHECK-LABEL: @bias_and_scale
// CHECK: %[[FILTER:.*]] = stablehlo.multiply %arg1, {{.*}} tensor<3x2x1xf32>
// CHECK: %[[BIAS:.*]] = stablehlo.multiply %arg2, %arg2
// CHECK: %[[SUMS:.*]] = stablehlo.convolution(%arg0, %[[FILTER]])
// CHECK-NEXT: %[[SPREAD:.*]] = stablehlo.broadcast_in_dim %[[BIAS]]
// CHECK-NEXT: stablehlo.add %[[SUMS]], %[[SPREAD]]
// CHECK-NEXT: return
func.func @bias_and_scale(%x: tensor<1x2x5xf32>, %w: tensor<3x2x1xf32> {faltung.argument_type = "parameter"},
    %v: tensor<3xf32> {faltung.argument_type = "parameter"}) -> tensor<1x3x5xf32> {
  %s = stablehlo.broadcast_in_dim %v, dims = [1] : (tensor<3xf32>) -> tensor<1x3x5xf32>
  %0 = stablehlo.convolution(%x, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<1x2x5xf32>, tensor<3x2x1xf32>) -> tensor<1x3x5xf32>
  %1 = stablehlo.add %0, %s : tensor<1x3x5xf32>
  %2 = stablehlo.multiply %s, %1 : tensor<1x3x5xf32>
  return %2 : tensor<1x3x5xf32>
}

// CHECK-LABEL: @halves_are_not_rounded_again
// CHECK: stablehlo.convolution(%arg0, %arg1)
// CHECK-NEXT: stablehlo.multiply
func.func @halves_are_not_rounded_again(%x: tensor<1x2x5xf16>, %w: tensor<3x2x1xf16> {faltung.argument_type = "parameter"},
    %v: tensor<3xf16> {faltung.argument_type = "parameter"}) -> tensor<1x3x5xf16> {
  %s = stablehlo.broadcast_in_dim %v, dims = [1] : (tensor<3xf16>) -> tensor<1x3x5xf16>
  %0 = stablehlo.convolution(%x, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<1x2x5xf16>, tensor<3x2x1xf16>) -> tensor<1x3x5xf16>
  %1 = stablehlo.multiply %0, %s : tensor<1x3x5xf16>
  return %1 : tensor<1x3x5xf16>
}
