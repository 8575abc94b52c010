// RUN: faltung-opt --onnx-sink-biases %s | FileCheck %s

// CHECK-LABEL: @one_term_takes_it
// CHECK: %[[SUMS:.*]] = stablehlo.convolution
// CHECK: %[[OTHER:.*]] = stablehlo.tanh
// CHECK: %[[BIASED:.*]] = stablehlo.add %[[SUMS]], %
// CHECK-NEXT: %[[ALL:.*]] = stablehlo.add %[[OTHER]], %[[BIASED]]
// CHECK-NEXT: return %[[ALL]]
func.func @one_term_takes_it(%x: tensor<1x2x5xf32>, %w: tensor<3x2x1xf32> {faltung.argument_type = "parameter"},
    %v: tensor<3xf32> {faltung.argument_type = "parameter"}) -> tensor<1x3x5xf32> {
  %s = stablehlo.broadcast_in_dim %v, dims = [1] : (tensor<3xf32>) -> tensor<1x3x5xf32>
  %0 = stablehlo.convolution(%x, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<1x2x5xf32>, tensor<3x2x1xf32>) -> tensor<1x3x5xf32>
  %1 = stablehlo.tanh %s : tensor<1x3x5xf32>
  %2 = stablehlo.add %1, %0 : tensor<1x3x5xf32>
  %3 = stablehlo.add %2, %s : tensor<1x3x5xf32>
  return %3 : tensor<1x3x5xf32>
}

// CHECK-LABEL: @a_shared_term_does_not
// CHECK: stablehlo.convolution
// CHECK-NEXT: stablehlo.add %1, %1
// CHECK-NEXT: stablehlo.add %2, %0
func.func @a_shared_term_does_not(%x: tensor<1x2x5xf32>, %w: tensor<3x2x1xf32> {faltung.argument_type = "parameter"},
    %v: tensor<3xf32> {faltung.argument_type = "parameter"}) -> tensor<1x3x5xf32> {
  %s = stablehlo.broadcast_in_dim %v, dims = [1] : (tensor<3xf32>) -> tensor<1x3x5xf32>
  %0 = stablehlo.convolution(%x, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<1x2x5xf32>, tensor<3x2x1xf32>) -> tensor<1x3x5xf32>
  %1 = stablehlo.add %0, %0 : tensor<1x3x5xf32>
  %2 = stablehlo.add %1, %s : tensor<1x3x5xf32>
  return %2 : tensor<1x3x5xf32>
}
