// RUN: faltung-opt %s --fold-padding | FileCheck %s

// CHECK-LABEL: func @nested_pads
// CHECK: stablehlo.convolution(%arg0, %arg1) {{.*}}stride = [2, 1], pad = {{\[}}[4, -1], [0, 5]], rhs_dilate = [1, 2]}
func.func @nested_pads(%x: tensor<1x4x4x2xf32>, %w: tensor<3x3x2x1xf32>) -> tensor<1x3x5x1xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %negative = stablehlo.constant dense<-0.0> : tensor<f32>
  %a = stablehlo.pad %x, %zero, low = [0, 1, 0, 0], high = [0, 1, 2, 0], interior = [0, 0, 0, 0] : (tensor<1x4x4x2xf32>, tensor<f32>) -> tensor<1x6x6x2xf32>
  %b = stablehlo.pad %a, %negative, low = [0, 2, 0, 0], high = [0, 0, 3, 0], interior = [0, 0, 0, 0] : (tensor<1x6x6x2xf32>, tensor<f32>) -> tensor<1x8x9x2xf32>
  %y = stablehlo.convolution(%b, %w) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {stride = [2, 1], pad = [[1, -2], [0, 0]], rhs_dilate = [1, 2]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x8x9x2xf32>, tensor<3x3x2x1xf32>) -> tensor<1x3x5x1xf32>
  return %y : tensor<1x3x5x1xf32>
}

// CHECK-LABEL: func @converted_zero_and_another_user
// CHECK: %[[PADDED:.*]] = stablehlo.pad %arg0
// CHECK: %[[Y:.*]] = stablehlo.convolution(%arg0, %arg1) {{.*}}pad = {{\[}}[2, 0]]
// CHECK: return %[[Y]], %[[PADDED]]
func.func @converted_zero_and_another_user(%x: tensor<1x1x4xf32>, %w: tensor<1x1x3xf32>) -> (tensor<1x1x4xf32>, tensor<1x1x6xf32>) {
  %integer = stablehlo.constant dense<0> : tensor<i32>
  %zero = stablehlo.convert %integer : (tensor<i32>) -> tensor<f32>
  %p = stablehlo.pad %x, %zero, low = [0, 0, 2], high = [0, 0, 0], interior = [0, 0, 0] : (tensor<1x1x4xf32>, tensor<f32>) -> tensor<1x1x6xf32>
  %y = stablehlo.convolution(%p, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x1x6xf32>, tensor<1x1x3xf32>) -> tensor<1x1x4xf32>
  return %y, %p : tensor<1x1x4xf32>, tensor<1x1x6xf32>
}

// CHECK-LABEL: func @pads_that_stay
// CHECK-COUNT-8: stablehlo.convolution(%{{[0-9]+}},
func.func @pads_that_stay(%x: tensor<1x1x4xf32>, %empty: tensor<1x1x0xf32>, %fill: tensor<f32>, %w: tensor<1x1x3xf32>, %wide: tensor<1x2x3xf32>) {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %one = stablehlo.constant dense<1.0> : tensor<f32>
  %with_ones = stablehlo.pad %x, %one, low = [0, 0, 1], high = [0, 0, 0], interior = [0, 0, 0] : (tensor<1x1x4xf32>, tensor<f32>) -> tensor<1x1x5xf32>
  %y_with_ones = stablehlo.convolution(%with_ones, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x1x5xf32>, tensor<1x1x3xf32>) -> tensor<1x1x3xf32>
  %with_unknown = stablehlo.pad %x, %fill, low = [0, 0, 1], high = [0, 0, 0], interior = [0, 0, 0] : (tensor<1x1x4xf32>, tensor<f32>) -> tensor<1x1x5xf32>
  %y_with_unknown = stablehlo.convolution(%with_unknown, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x1x5xf32>, tensor<1x1x3xf32>) -> tensor<1x1x3xf32>
  %negative = stablehlo.pad %x, %zero, low = [0, 0, -1], high = [0, 0, 2], interior = [0, 0, 0] : (tensor<1x1x4xf32>, tensor<f32>) -> tensor<1x1x5xf32>
  %y_negative = stablehlo.convolution(%negative, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {pad = [[1, 0]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x1x5xf32>, tensor<1x1x3xf32>) -> tensor<1x1x4xf32>
  %interior = stablehlo.pad %x, %zero, low = [0, 0, 1], high = [0, 0, 0], interior = [0, 0, 1] : (tensor<1x1x4xf32>, tensor<f32>) -> tensor<1x1x8xf32>
  %y_interior = stablehlo.convolution(%interior, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x1x8xf32>, tensor<1x1x3xf32>) -> tensor<1x1x6xf32>
  %then_dilated = stablehlo.pad %x, %zero, low = [0, 0, 1], high = [0, 0, 0], interior = [0, 0, 0] : (tensor<1x1x4xf32>, tensor<f32>) -> tensor<1x1x5xf32>
  %y_then_dilated = stablehlo.convolution(%then_dilated, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {lhs_dilate = [2]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x1x5xf32>, tensor<1x1x3xf32>) -> tensor<1x1x7xf32>
  %batch = stablehlo.pad %x, %zero, low = [1, 0, 1], high = [0, 0, 0], interior = [0, 0, 0] : (tensor<1x1x4xf32>, tensor<f32>) -> tensor<2x1x5xf32>
  %y_batch = stablehlo.convolution(%batch, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<2x1x5xf32>, tensor<1x1x3xf32>) -> tensor<2x1x3xf32>
  %features = stablehlo.pad %x, %zero, low = [0, 0, 1], high = [0, 1, 0], interior = [0, 0, 0] : (tensor<1x1x4xf32>, tensor<f32>) -> tensor<1x2x5xf32>
  %y_features = stablehlo.convolution(%features, %wide) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x2x5xf32>, tensor<1x2x3xf32>) -> tensor<1x1x3xf32>
  %of_nothing = stablehlo.pad %empty, %zero, low = [0, 0, 5], high = [0, 0, 0], interior = [0, 0, 0] : (tensor<1x1x0xf32>, tensor<f32>) -> tensor<1x1x5xf32>
  %y_of_nothing = stablehlo.convolution(%of_nothing, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x1x5xf32>, tensor<1x1x3xf32>) -> tensor<1x1x3xf32>
  return
}
