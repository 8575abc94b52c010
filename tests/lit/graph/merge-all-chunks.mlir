// RUN: faltung-opt %s --simplify --merge-all-chunks | FileCheck %s
// RUN: faltung-opt %s --simplify --merge-chunks --simplify | FileCheck %s --check-prefix=FITS

// A model that fits keeps these chunks.
// FITS-COUNT-6: stablehlo.concatenate

// CHECK-LABEL: func @overlapping
// CHECK-NEXT: stablehlo.convolution(%arg0, %arg1) {{.*}} window = {}
// CHECK-NEXT: return
func.func @overlapping(%x: tensor<1x1x11xf32>, %w: tensor<1x1x3xf32>) -> tensor<1x1x9xf32> {
  %a0 = stablehlo.slice %x [0:1, 0:1, 0:8] : (tensor<1x1x11xf32>) -> tensor<1x1x8xf32>
  %a1 = stablehlo.convolution(%a0, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x1x8xf32>, tensor<1x1x3xf32>) -> tensor<1x1x6xf32>
  %b0 = stablehlo.slice %x [0:1, 0:1, 6:11] : (tensor<1x1x11xf32>) -> tensor<1x1x5xf32>
  %b1 = stablehlo.convolution(%b0, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x1x5xf32>, tensor<1x1x3xf32>) -> tensor<1x1x3xf32>
  %0 = stablehlo.concatenate %a1, %b1, dim = 2 : (tensor<1x1x6xf32>, tensor<1x1x3xf32>) -> tensor<1x1x9xf32>
  return %0 : tensor<1x1x9xf32>
}

// CHECK-LABEL: func @strided_and_padded_at_the_ends
// CHECK-NEXT: stablehlo.convolution(%arg0, %arg1) {{.*}} window = {stride = [2], pad = {{\[\[}}1, 1]]}
// CHECK-NEXT: return
func.func @strided_and_padded_at_the_ends(%x: tensor<1x1x11xf32>, %w: tensor<1x1x3xf32>) -> tensor<1x1x6xf32> {
  %a0 = stablehlo.slice %x [0:1, 0:1, 0:6] : (tensor<1x1x11xf32>) -> tensor<1x1x6xf32>
  %a1 = stablehlo.convolution(%a0, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {stride = [2], pad = [[1, 0]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x1x6xf32>, tensor<1x1x3xf32>) -> tensor<1x1x3xf32>
  %b0 = stablehlo.slice %x [0:1, 0:1, 5:11] : (tensor<1x1x11xf32>) -> tensor<1x1x6xf32>
  %b1 = stablehlo.convolution(%b0, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {stride = [2], pad = [[0, 1]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x1x6xf32>, tensor<1x1x3xf32>) -> tensor<1x1x3xf32>
  %0 = stablehlo.concatenate %a1, %b1, dim = 2 : (tensor<1x1x3xf32>, tensor<1x1x3xf32>) -> tensor<1x1x6xf32>
  return %0 : tensor<1x1x6xf32>
}

// CHECK-LABEL: func @padded_and_cropped
// CHECK-NEXT: stablehlo.convolution(%arg0, %arg1) {{.*}} window = {pad = {{\[\[}}1, 1]]}
// CHECK-NEXT: return
func.func @padded_and_cropped(%x: tensor<1x1x8xf32>, %w: tensor<1x1x3xf32>) -> tensor<1x1x8xf32> {
  %a0 = stablehlo.slice %x [0:1, 0:1, 0:5] : (tensor<1x1x8xf32>) -> tensor<1x1x5xf32>
  %a1 = stablehlo.convolution(%a0, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {pad = [[1, 1]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x1x5xf32>, tensor<1x1x3xf32>) -> tensor<1x1x5xf32>
  %a2 = stablehlo.slice %a1 [0:1, 0:1, 0:4] : (tensor<1x1x5xf32>) -> tensor<1x1x4xf32>
  %b0 = stablehlo.slice %x [0:1, 0:1, 3:8] : (tensor<1x1x8xf32>) -> tensor<1x1x5xf32>
  %b1 = stablehlo.convolution(%b0, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {pad = [[1, 1]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x1x5xf32>, tensor<1x1x3xf32>) -> tensor<1x1x5xf32>
  %b2 = stablehlo.slice %b1 [0:1, 0:1, 1:5] : (tensor<1x1x5xf32>) -> tensor<1x1x4xf32>
  %0 = stablehlo.concatenate %a2, %b2, dim = 2 : (tensor<1x1x4xf32>, tensor<1x1x4xf32>) -> tensor<1x1x8xf32>
  return %0 : tensor<1x1x8xf32>
}

// CHECK-LABEL: func @padded_at_the_seam
// CHECK-COUNT-2: stablehlo.convolution
func.func @padded_at_the_seam(%x: tensor<1x1x8xf32>, %w: tensor<1x1x3xf32>) -> tensor<1x1x8xf32> {
  %a0 = stablehlo.slice %x [0:1, 0:1, 0:4] : (tensor<1x1x8xf32>) -> tensor<1x1x4xf32>
  %a1 = stablehlo.convolution(%a0, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {pad = [[1, 1]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x1x4xf32>, tensor<1x1x3xf32>) -> tensor<1x1x4xf32>
  %b0 = stablehlo.slice %x [0:1, 0:1, 4:8] : (tensor<1x1x8xf32>) -> tensor<1x1x4xf32>
  %b1 = stablehlo.convolution(%b0, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {pad = [[1, 1]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x1x4xf32>, tensor<1x1x3xf32>) -> tensor<1x1x4xf32>
  %0 = stablehlo.concatenate %a1, %b1, dim = 2 : (tensor<1x1x4xf32>, tensor<1x1x4xf32>) -> tensor<1x1x8xf32>
  return %0 : tensor<1x1x8xf32>
}

// CHECK-LABEL: func @overlap_too_short_for_the_dilation
// CHECK-COUNT-2: stablehlo.convolution
func.func @overlap_too_short_for_the_dilation(%x: tensor<1x1x14xf32>, %w: tensor<1x1x3xf32>) -> tensor<1x1x8xf32> {
  %a0 = stablehlo.slice %x [0:1, 0:1, 0:8] : (tensor<1x1x14xf32>) -> tensor<1x1x8xf32>
  %a1 = stablehlo.convolution(%a0, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {rhs_dilate = [2]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x1x8xf32>, tensor<1x1x3xf32>) -> tensor<1x1x4xf32>
  %b0 = stablehlo.slice %x [0:1, 0:1, 6:14] : (tensor<1x1x14xf32>) -> tensor<1x1x8xf32>
  %b1 = stablehlo.convolution(%b0, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {rhs_dilate = [2]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x1x8xf32>, tensor<1x1x3xf32>) -> tensor<1x1x4xf32>
  %0 = stablehlo.concatenate %a1, %b1, dim = 2 : (tensor<1x1x4xf32>, tensor<1x1x4xf32>) -> tensor<1x1x8xf32>
  return %0 : tensor<1x1x8xf32>
}

// CHECK-LABEL: func @out_of_step_with_the_stride
// CHECK-COUNT-2: stablehlo.convolution
func.func @out_of_step_with_the_stride(%x: tensor<1x1x11xf32>, %w: tensor<1x1x3xf32>) -> tensor<1x1x4xf32> {
  %a0 = stablehlo.slice %x [0:1, 0:1, 0:6] : (tensor<1x1x11xf32>) -> tensor<1x1x6xf32>
  %a1 = stablehlo.convolution(%a0, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {stride = [2]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x1x6xf32>, tensor<1x1x3xf32>) -> tensor<1x1x2xf32>
  %b0 = stablehlo.slice %x [0:1, 0:1, 5:11] : (tensor<1x1x11xf32>) -> tensor<1x1x6xf32>
  %b1 = stablehlo.convolution(%b0, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {stride = [2]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x1x6xf32>, tensor<1x1x3xf32>) -> tensor<1x1x2xf32>
  %0 = stablehlo.concatenate %a1, %b1, dim = 2 : (tensor<1x1x2xf32>, tensor<1x1x2xf32>) -> tensor<1x1x4xf32>
  return %0 : tensor<1x1x4xf32>
}
