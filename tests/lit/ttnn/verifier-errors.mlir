// RUN: faltung-opt --split-input-file --verify-diagnostics %s

func.func @element_type(%x: tensor<4xf16>) {
  // expected-error @+1 {{must be statically shaped tensor of 32-bit float or bfloat16}}
  %0 = ttnn.reshape %x : (tensor<4xf16>) -> tensor<4xf16>
  return
}

// -----

func.func @elementwise_needs_tiles(%x: tensor<4xf32, "row_major">) {
  // expected-error @+1 {{operand 0 must be stored as tile}}
  %0 = ttnn.elementwise "exp" %x : (tensor<4xf32, "row_major">) -> tensor<4xf32, "row_major">
  return
}

// -----

func.func @tiles_are_not_padded(%x: tensor<4xf32, "tile">) {
  // expected-error @+1 {{operand 0 must be stored as row_major or torch}}
  %0 = ttnn.pad %x
      {low = array<i64: 1>, high = array<i64: 0>, value = 0.0}
      : (tensor<4xf32, "tile">) -> tensor<5xf32, "tile">
  return
}

// -----

func.func @the_device_cannot_flip(%x: tensor<4xf32, "tile">) {
  // expected-error @+1 {{operand 0 must be stored as torch}}
  %0 = ttnn.flip %x {dims = array<i64: 0>} : (tensor<4xf32, "tile">) -> tensor<4xf32, "tile">
  return
}

// -----

func.func @movement_keeps_the_storage(%x: tensor<4xf32, "tile">) {
  // expected-error @+1 {{the result must be stored as tile}}
  %0 = ttnn.reshape %x : (tensor<4xf32, "tile">) -> tensor<2x2xf32, "row_major">
  return
}

// -----

func.func @upload(%x: tensor<4xf32, "torch">) {
  // expected-error @+1 {{the result must be stored as host or row_major or tile}}
  %0 = ttnn.from_torch %x : (tensor<4xf32, "torch">) -> tensor<4xf32, "torch">
  return
}

// -----

func.func @transfer_keeps_the_type(%x: tensor<4xf32, "tile">) {
  // expected-error @+1 {{operands and result must have one element type}}
  %0 = ttnn.to_layout %x : (tensor<4xf32, "tile">) -> tensor<4xbf16, "row_major">
  return
}

// -----

func.func @constant() {
  // expected-error @+1 {{the value must be dense, with the result's element type}}
  %0 = ttnn.constant {value = dense<1> : tensor<2xi32>} : () -> tensor<2xf32>
  return
}

// -----

func.func @arange() {
  // expected-error @+1 {{the result must have shape [4], but has [2, 2]}}
  %0 = ttnn.arange : () -> tensor<2x2xi32>
  return
}

// -----

func.func @typecast(%x: tensor<4xf32>) {
  // expected-error @+1 {{the result must have shape [4], but has [2, 2]}}
  %0 = ttnn.typecast %x : (tensor<4xf32>) -> tensor<2x2xbf16>
  return
}

// -----

func.func @reshape(%x: tensor<4xf32>) {
  // expected-error @+1 {{must keep the number of elements}}
  %0 = ttnn.reshape %x : (tensor<4xf32>) -> tensor<5xf32>
  return
}

// -----

func.func @permute(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{[1, 1] are not distinct axes of a tensor of rank 2}}
  %0 = ttnn.permute %x {dims = array<i64: 1, 1>} : (tensor<4x4xf32>) -> tensor<4x4xf32>
  return
}

// -----

func.func @slice(%x: tensor<4xf32>) {
  // expected-error @+1 {{2:5 is no part of an axis of size 4}}
  %0 = ttnn.slice %x
      {slice_start = array<i64: 2>, slice_end = array<i64: 5>, slice_step = array<i64: 1>}
      : (tensor<4xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @pad_rank(%x: tensor<1x1x1x1x1xf32>) {
  // expected-error @+1 {{takes at most 4 axes, but has 5}}
  %0 = ttnn.pad %x
      {low = array<i64: 0, 1, 0, 0, 0>, high = array<i64: 0, 0, 0, 0, 0>, value = 0.0}
      : (tensor<1x1x1x1x1xf32>) -> tensor<1x2x1x1x1xf32>
  return
}

// -----

func.func @negative_pad(%x: tensor<4xf32>) {
  // expected-error @+1 {{low must have 1 entries of at least 0, but is [-1]}}
  %0 = ttnn.pad %x
      {low = array<i64: -1>, high = array<i64: 0>, value = 0.0}
      : (tensor<4xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @concat(%x: tensor<2x3xf32>, %w: tensor<2x4xf32>) {
  // expected-error @+1 {{an operand must have shape [2, 3], but has [2, 4]}}
  %0 = ttnn.concat %x, %w {dim = 0} : (tensor<2x3xf32>, tensor<2x4xf32>) -> tensor<4x3xf32>
  return
}

// -----

func.func @repeat(%x: tensor<2xf32>) {
  // expected-error @+1 {{the result must have shape [6], but has [3]}}
  %0 = ttnn.repeat %x {repeat_dims = array<i64: 3>} : (tensor<2xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @unknown_function(%x: tensor<4xf32>) {
  // expected-error @+1 {{the library has no function 'zeta'}}
  %0 = ttnn.elementwise "zeta" %x : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @arity(%x: tensor<4xf32>) {
  // expected-error @+1 {{add takes 2 operands}}
  %0 = ttnn.elementwise "add" %x : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @scalar(%x: tensor<4xf32>) {
  // expected-error @+1 {{atan2 takes no scalar}}
  %0 = ttnn.elementwise "atan2" %x {scalar = 1.0} : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @function_of_floats(%x: tensor<4xi32>) {
  // expected-error @+1 {{exp does not take 'i32'}}
  %0 = ttnn.elementwise "exp" %x : (tensor<4xi32>) -> tensor<4xi32>
  return
}

// -----

func.func @broadcast(%x: tensor<4xf32>, %w: tensor<2xf32>) {
  // expected-error @+1 {{sizes 4 and 2 cannot be broadcast}}
  %0 = ttnn.elementwise "add" %x, %w : (tensor<4xf32>, tensor<2xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @broadcast_rank(%x: tensor<1x1x1x1x1x1x1xf32>) {
  // expected-error @+1 {{takes at most 6 axes}}
  %0 = ttnn.elementwise "exp" %x : (tensor<1x1x1x1x1x1x1xf32>) -> tensor<1x1x1x1x1x1x1xf32>
  return
}

// -----

func.func @reduce(%x: tensor<4xf32>) {
  // expected-error @+1 {{the function must be sum, max or min, but is 'prod'}}
  %0 = ttnn.reduce "prod" %x {dim = array<i64: 0>} : (tensor<4xf32>) -> tensor<1xf32>
  return
}

// -----

func.func @softmax(%x: tensor<4x4xf32>) {
  // expected-error @+1 {{[2] are not distinct axes of a tensor of rank 2}}
  %0 = ttnn.softmax %x {dim = 2} : (tensor<4x4xf32>) -> tensor<4x4xf32>
  return
}

// -----

func.func @signed_indices(%x: tensor<1x2xi32>, %w: tensor<4x8xbf16>) {
  // expected-error @+1 {{must be statically shaped tensor of 32-bit unsigned integer}}
  %0 = ttnn.embedding %x, %w : (tensor<1x2xi32>, tensor<4x8xbf16>) -> tensor<1x2x8xbf16>
  return
}

// -----

func.func @f32_table(%x: tensor<1x2xui32>, %w: tensor<4x8xf32>) {
  // expected-error @+1 {{must be statically shaped tensor of bfloat16}}
  %0 = ttnn.embedding %x, %w : (tensor<1x2xui32>, tensor<4x8xf32>) -> tensor<1x2x8xbf16>
  return
}

// -----

func.func @linear(%x: tensor<2x3xf32>, %w: tensor<4x5xf32>) {
  // expected-error @+1 {{the weight must have shape [3, 5], but has [4, 5]}}
  %0 = ttnn.linear %x, %w : (tensor<2x3xf32>, tensor<4x5xf32>) -> tensor<2x5xf32>
  return
}

// -----

func.func @linear_bias(%x: tensor<2x3xf32>, %w: tensor<3x5xf32>, %b: tensor<5xf32>) {
  // expected-error @+1 {{the bias must have shape [1, 5], but has [5]}}
  %0 = ttnn.linear %x, %w, %b : (tensor<2x3xf32>, tensor<3x5xf32>, tensor<5xf32>) -> tensor<2x5xf32>
  return
}

// -----

func.func @filter_on_the_host(%x: tensor<1x1x16x2xf32, "tile">, %w: tensor<8x2x3x3xf32, "tile">) {
  // expected-error @+1 {{operand 1 must be stored as host}}
  %0 = ttnn.conv2d %x, %w
      {batch_size = 1, input_height = 4, input_width = 4, kernel_size = array<i64: 3, 3>, stride = array<i64: 1, 1>,
      dilation = array<i64: 1, 1>, padding = array<i64: 0, 0, 0, 0>, groups = 1}
      : (tensor<1x1x16x2xf32, "tile">, tensor<8x2x3x3xf32, "tile">) -> tensor<1x1x4x8xf32, "tile">
  return
}

// -----

func.func @filter_order(%x: tensor<1x1x16x2xf32>, %w: tensor<3x3x2x8xf32>) {
  // expected-error @+1 {{the weight must have shape [8, 2, 3, 3]}}
  %0 = ttnn.conv2d %x, %w
      {batch_size = 1, input_height = 4, input_width = 4, kernel_size = array<i64: 3, 3>, stride = array<i64: 1, 1>,
      dilation = array<i64: 1, 1>, padding = array<i64: 0, 0, 0, 0>, groups = 1}
      : (tensor<1x1x16x2xf32>, tensor<3x3x2x8xf32>) -> tensor<1x1x4x8xf32>
  return
}

// -----

func.func @result_is_flat(%x: tensor<1x1x16x2xf32>, %w: tensor<8x2x3x3xf32>) {
  // expected-error @+1 {{the result must have shape [1, 1, 4, 8]}}
  %0 = ttnn.conv2d %x, %w
      {batch_size = 1, input_height = 4, input_width = 4, kernel_size = array<i64: 3, 3>, stride = array<i64: 1, 1>,
      dilation = array<i64: 1, 1>, padding = array<i64: 0, 0, 0, 0>, groups = 1}
      : (tensor<1x1x16x2xf32>, tensor<8x2x3x3xf32>) -> tensor<1x2x2x8xf32>
  return
}

// -----

func.func @negative_padding(%x: tensor<1x1x16x2xf32>, %w: tensor<8x2x3x3xf32>) {
  // expected-error @+1 {{padding must have 4 entries of at least 0}}
  %0 = ttnn.conv2d %x, %w
      {batch_size = 1, input_height = 4, input_width = 4, kernel_size = array<i64: 3, 3>, stride = array<i64: 1, 1>,
      dilation = array<i64: 1, 1>, padding = array<i64: -1, 0, 0, 0>, groups = 1}
      : (tensor<1x1x16x2xf32>, tensor<8x2x3x3xf32>) -> tensor<1x1x2x8xf32>
  return
}

// -----

func.func @groups(%x: tensor<1x1x16x2xf32>, %w: tensor<8x2x3x3xf32>) {
  // expected-error @+1 {{3 groups do not divide 2 and 8 channels}}
  %0 = ttnn.conv2d %x, %w
      {batch_size = 1, input_height = 4, input_width = 4, kernel_size = array<i64: 3, 3>, stride = array<i64: 1, 1>,
      dilation = array<i64: 1, 1>, padding = array<i64: 0, 0, 0, 0>, groups = 3}
      : (tensor<1x1x16x2xf32>, tensor<8x2x3x3xf32>) -> tensor<1x1x4x8xf32>
  return
}

// -----

func.func @output_padding(%x: tensor<1x1x16x2xf32>, %w: tensor<2x8x3x3xf32>) {
  // expected-error @+1 {{output_padding must be less than the stride}}
  %0 = ttnn.conv_transpose2d %x, %w
      {batch_size = 1, input_height = 4, input_width = 4, kernel_size = array<i64: 3, 3>, stride = array<i64: 1, 1>,
      dilation = array<i64: 1, 1>, padding = array<i64: 0, 0, 0, 0>, groups = 1, output_padding = array<i64: 1, 0>}
      : (tensor<1x1x16x2xf32>, tensor<2x8x3x3xf32>) -> tensor<1x1x42x8xf32>
  return
}

// -----

func.func @transposed_padding(%x: tensor<1x1x16x2xf32>, %w: tensor<2x8x3x3xf32>) {
  // expected-error @+1 {{padding must be less than the dilated window}}
  %0 = ttnn.conv_transpose2d %x, %w
      {batch_size = 1, input_height = 4, input_width = 4, kernel_size = array<i64: 3, 3>, stride = array<i64: 1, 1>,
      dilation = array<i64: 1, 1>, padding = array<i64: 3, 0, 0, 0>, groups = 1, output_padding = array<i64: 0, 0>}
      : (tensor<1x1x16x2xf32>, tensor<2x8x3x3xf32>) -> tensor<1x1x18x8xf32>
  return
}

// -----

func.func @conv3d_is_row_major(%x: tensor<1x2x2x2x32xf32, "tile">, %w: tensor<64x32xf32, "tile">) {
  // expected-error @+1 {{operand 0 must be stored as row_major}}
  %0 = ttnn.conv3d %x, %w
      {kernel_size = array<i64: 1, 1, 2>, stride = array<i64: 1, 1, 1>, padding = array<i64: 0, 0, 0>, C_in_block = 32}
      : (tensor<1x2x2x2x32xf32, "tile">, tensor<64x32xf32, "tile">) -> tensor<1x2x2x1x32xf32, "row_major">
  return
}

// -----

func.func @conv3d_channels(%x: tensor<1x2x2x2x12xf32>, %w: tensor<24x32xf32>) {
  // expected-error @+1 {{C_in_block 32 must be a multiple of 32 that divides the 12 input channels}}
  %0 = ttnn.conv3d %x, %w
      {kernel_size = array<i64: 1, 1, 2>, stride = array<i64: 1, 1, 1>, padding = array<i64: 0, 0, 0>, C_in_block = 32}
      : (tensor<1x2x2x2x12xf32>, tensor<24x32xf32>) -> tensor<1x2x2x1x32xf32>
  return
}

// -----

func.func @conv3d_padding_is_symmetric(%x: tensor<1x2x2x2x32xf32>, %w: tensor<64x32xf32>) {
  // expected-error @+1 {{padding must have 3 entries}}
  %0 = ttnn.conv3d %x, %w
      {kernel_size = array<i64: 1, 1, 2>, stride = array<i64: 1, 1, 1>, padding = array<i64: 0, 0, 0, 0, 0, 1>, C_in_block = 32}
      : (tensor<1x2x2x2x32xf32>, tensor<64x32xf32>) -> tensor<1x2x2x2x32xf32>
  return
}

// -----

func.func @conv3d_weight(%x: tensor<32x32x3x3xf32>) {
  // expected-error @+1 {{the weight must be [O, I, D, H, W]}}
  %0 = ttnn.prepare_conv3d_weights %x {C_in_block = 32} : (tensor<32x32x3x3xf32>) -> tensor<288x32xf32>
  return
}

// -----

func.func @pools_are_bf16(%x: tensor<1x1x16x2xf32>) {
  // expected-error @+1 {{must be statically shaped tensor of bfloat16}}
  %0 = ttnn.max_pool2d %x
      {batch_size = 1, input_h = 4, input_w = 4, kernel_size = array<i64: 2, 2>, stride = array<i64: 2, 2>,
      padding = array<i64: 0, 0, 0, 0>, dilation = array<i64: 1, 1>}
      : (tensor<1x1x16x2xf32>) -> tensor<1x1x4x2xbf16>
  return
}

// -----

func.func @pool_padding(%x: tensor<1x1x16x2xbf16>) {
  // expected-error @+1 {{padding [2, 0, 0, 0] is more than half the window [2, 2]}}
  %0 = ttnn.max_pool2d %x
      {batch_size = 1, input_h = 4, input_w = 4, kernel_size = array<i64: 2, 2>, stride = array<i64: 2, 2>,
      padding = array<i64: 2, 0, 0, 0>, dilation = array<i64: 1, 1>}
      : (tensor<1x1x16x2xbf16>) -> tensor<1x1x6x2xbf16>
  return
}

// -----

func.func @divisor(%x: tensor<1x1x16x2xbf16>) {
  // expected-error @+1 {{divisor_override must be positive}}
  %0 = ttnn.avg_pool2d %x
      {batch_size = 1, input_h = 4, input_w = 4, kernel_size = array<i64: 2, 2>, stride = array<i64: 2, 2>,
      padding = array<i64: 0, 0, 0, 0>, divisor_override = 0}
      : (tensor<1x1x16x2xbf16>) -> tensor<1x1x4x2xbf16>
  return
}

// -----

func.func @blocks_disagree(%x: tensor<1x2x2x2x64xf32>, %w: tensor<32x64x1x1x2xf32>) {
  %0 = ttnn.prepare_conv3d_weights %w {C_in_block = 64} : (tensor<32x64x1x1x2xf32>) -> tensor<128x32xf32>
  // expected-error @+1 {{C_in_block is 32, but the weight was prepared for 64}}
  %1 = ttnn.conv3d %x, %0
      {kernel_size = array<i64: 1, 1, 2>, stride = array<i64: 1, 1, 1>, padding = array<i64: 0, 0, 0>, C_in_block = 32}
      : (tensor<1x2x2x2x64xf32>, tensor<128x32xf32>) -> tensor<1x2x2x1x32xf32>
  return
}

// -----

func.func @rows_by_data(%x: tensor<1x1x4x2xf32>, %at: tensor<i64>) {
  // expected-error @+1 {{the last operand must follow from counters and constants}}
  %0 = ttnn.slice_rows %x, %at {dim = 2} : (tensor<1x1x4x2xf32>, tensor<i64>) -> tensor<1x1x2x2xf32>
  return
}

// -----

func.func @update_is_a_part(%x: tensor<1x1x4x2xf32>, %y: tensor<1x1x5x2xf32>) {
  %at = stablehlo.constant dense<0> : tensor<i64>
  // expected-error @+1 {{[1, 1, 5, 2] is no part of [1, 1, 4, 2]}}
  %0 = ttnn.update_rows %x, %y, %at {dim = 2}
      : (tensor<1x1x4x2xf32>, tensor<1x1x5x2xf32>, tensor<i64>) -> tensor<1x1x4x2xf32>
  return
}

// -----

func.func @an_index_for_each_row(%x: tensor<1x1x4x2xf32>) {
  %rows = stablehlo.iota dim = 0 : tensor<3xi64>
  // expected-error @+1 {{needs 2 indices, but has 3}}
  %0 = ttnn.gather_rows %x, %rows {dim = 2} : (tensor<1x1x4x2xf32>, tensor<3xi64>) -> tensor<1x1x2x2xf32>
  return
}

// -----

func.func @rows_are_whole(%x: tensor<1x1x4x2xf32>) {
  %rows = stablehlo.iota dim = 0 : tensor<3xi64>
  // expected-error @+1 {{an operand must have shape [1, 1, 4, 1], but has [1, 1, 4, 2]}}
  %0 = ttnn.gather_rows %x, %rows {dim = 2} : (tensor<1x1x4x2xf32>, tensor<3xi64>) -> tensor<1x1x3x1xf32>
  return
}

// -----

func.func @something_to_select(%x: tensor<1x1x4x2xf32>) {
  %mask = stablehlo.constant dense<true> : tensor<4xi1>
  // expected-error @+1 {{takes either a second tensor or a fill}}
  %0 = ttnn.select_rows %x, %mask {dim = 2} : (tensor<1x1x4x2xf32>, tensor<4xi1>) -> tensor<1x1x4x2xf32>
  return
}
