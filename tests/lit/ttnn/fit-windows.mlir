// RUN: faltung-opt --convert-stablehlo-to-ttnn %s | FileCheck %s

// CHECK-LABEL: @a_large_image_is_sliced
// CHECK:       ttnn.conv2d {{.*}} num_slices = {{[1-9][0-9]+}}
func.func @a_large_image_is_sliced(%x: tensor<1x1024x1024x128xf32>, %w: tensor<128x128x3x3xf32>) -> tensor<1x1024x1024x128xf32> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[o, i, 0, 1]->[b, 0, 1, f],
      window = {pad = [[1, 1], [1, 1]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<1x1024x1024x128xf32>, tensor<128x128x3x3xf32>) -> tensor<1x1024x1024x128xf32>
  return %y : tensor<1x1024x1024x128xf32>
}

// CHECK-LABEL: @cores_divide_a_large_filter
// CHECK:       ttnn.conv2d {{.*}} sharding = "block"
func.func @cores_divide_a_large_filter(%x: tensor<1x32x32x512xf32>, %w: tensor<512x512x3x3xf32>) -> tensor<1x32x32x512xf32> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[o, i, 0, 1]->[b, 0, 1, f],
      window = {pad = [[1, 1], [1, 1]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<1x32x32x512xf32>, tensor<512x512x3x3xf32>) -> tensor<1x32x32x512xf32>
  return %y : tensor<1x32x32x512xf32>
}

// CHECK-LABEL: @a_large_batch_takes_several_calls
// CHECK:       ttnn.conv2d %{{[0-9]+}}, %arg1
// CHECK:       ttnn.conv2d %{{[0-9]+}}, %arg1
// CHECK:       ttnn.concat
func.func @a_large_batch_takes_several_calls(%x: tensor<56x60x106x768xf32>, %w: tensor<768x768x3x3xf32>) -> tensor<56x60x106x768xf32> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[o, i, 0, 1]->[b, 0, 1, f],
      window = {pad = [[1, 1], [1, 1]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<56x60x106x768xf32>, tensor<768x768x3x3xf32>) -> tensor<56x60x106x768xf32>
  return %y : tensor<56x60x106x768xf32>
}

// CHECK-LABEL: @taps_that_are_far_apart_are_summed
// CHECK:       ttnn.conv2d
// CHECK:       ttnn.conv2d
// CHECK:       ttnn.elementwise "add"
func.func @taps_that_are_far_apart_are_summed(%x: tensor<1x900x900x8xf32>, %w: tensor<8x8x2x2xf32>) -> tensor<1x100x100x8xf32> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[o, i, 0, 1]->[b, 0, 1, f],
      window = {rhs_dilate = [800, 800]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<1x900x900x8xf32>, tensor<8x8x2x2xf32>) -> tensor<1x100x100x8xf32>
  return %y : tensor<1x100x100x8xf32>
}

// CHECK-LABEL: @short_rows_are_widened
// CHECK:       ttnn.conv2d {{.*}} input_width = 6
// CHECK:       ttnn.slice
func.func @short_rows_are_widened(%x: tensor<1x50x3x8xf32>, %w: tensor<8x8x3x3xf32>) -> tensor<1x48x1x8xf32> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[o, i, 0, 1]->[b, 0, 1, f],
      window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<1x50x3x8xf32>, tensor<8x8x3x3xf32>) -> tensor<1x48x1x8xf32>
  return %y : tensor<1x48x1x8xf32>
}

// CHECK-LABEL: @pointwise_and_depthwise
// CHECK-NOT:   conv2d
// CHECK:       ttnn.elementwise "multiply"
func.func @pointwise_and_depthwise(%x: tensor<1x1x6x2xf32>, %w: tensor<2x1x1x1xf32>) -> tensor<1x1x6x2xf32> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[o, i, 0, 1]->[b, 0, 1, f],
      window = {} {batch_group_count = 1 : i64, feature_group_count = 2 : i64}
      : (tensor<1x1x6x2xf32>, tensor<2x1x1x1xf32>) -> tensor<1x1x6x2xf32>
  return %y : tensor<1x1x6x2xf32>
}
