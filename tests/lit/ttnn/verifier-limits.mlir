// The rules that the library's mock device taught.
// RUN: faltung-opt --split-input-file --verify-diagnostics %s

func.func @too_large(%x: tensor<1x1x1048576x128xf32>, %w: tensor<128x128x3x3xf32>) {
  // expected-error @+1 {{bytes in a core, but one of blackhole has 1428352}}
  %0 = ttnn.conv2d %x, %w {batch_size = 1, input_height = 1024, input_width = 1024, groups = 1,
      kernel_size = array<i64: 3, 3>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>,
      padding = array<i64: 1, 1, 1, 1>}
      : (tensor<1x1x1048576x128xf32>, tensor<128x128x3x3xf32>) -> tensor<1x1x1048576x128xf32>
  return
}

// -----

func.func @slices_of_columns_are_whole_tiles(%x: tensor<1x1x320x8xf32>, %w: tensor<8x8x3x3xf32>) {
  // expected-error @+1 {{there are too many slices}}
  %0 = ttnn.conv2d %x, %w {batch_size = 1, input_height = 8, input_width = 40, groups = 1,
      kernel_size = array<i64: 3, 3>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>,
      padding = array<i64: 1, 1, 1, 1>, slice_axis = 1, num_slices = 3}
      : (tensor<1x1x320x8xf32>, tensor<8x8x3x3xf32>) -> tensor<1x1x320x8xf32>
  return
}

// -----

func.func @only_padding(%x: tensor<1x1x32x8xf32>, %w: tensor<8x8x3x3xf32>) {
  // expected-error @+1 {{a slice that has only padding would be left out}}
  %0 = ttnn.conv2d %x, %w {batch_size = 1, input_height = 4, input_width = 8, groups = 1,
      kernel_size = array<i64: 3, 3>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>,
      padding = array<i64: 3, 3, 1, 1>, num_slices = 8}
      : (tensor<1x1x32x8xf32>, tensor<8x8x3x3xf32>) -> tensor<1x1x64x8xf32>
  return
}

// -----

func.func @few_channels(%x: tensor<1x1x64x32xf32>, %w: tensor<64x32x3x3xf32>) {
  // expected-error @+1 {{they must fill several tiles}}
  %0 = ttnn.conv2d %x, %w {batch_size = 1, input_height = 8, input_width = 8, groups = 1,
      kernel_size = array<i64: 3, 3>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>,
      padding = array<i64: 1, 1, 1, 1>, sharding = "block"}
      : (tensor<1x1x64x32xf32>, tensor<64x32x3x3xf32>) -> tensor<1x1x64x64xf32>
  return
}

// -----

func.func @uneven_blocks(%x: tensor<1x1x96x64xf32>, %w: tensor<64x64x3x3xf32>) {
  // expected-error @+1 {{with width sharding, the blocks must divide the pixels}}
  %0 = ttnn.conv2d %x, %w {batch_size = 1, input_height = 8, input_width = 12, groups = 1,
      kernel_size = array<i64: 3, 3>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>,
      padding = array<i64: 1, 1, 1, 1>, sharding = "width", act_block_h = 64}
      : (tensor<1x1x96x64xf32>, tensor<64x64x3x3xf32>) -> tensor<1x1x96x64xf32>
  return
}

// -----

func.func @short_rows(%x: tensor<1x1x128x8xf32>, %w: tensor<8x8x3x3xf32>) {
  // expected-error @+1 {{no room for so many short rows}}
  %0 = ttnn.conv2d %x, %w {batch_size = 1, input_height = 64, input_width = 2, groups = 1,
      kernel_size = array<i64: 3, 3>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>,
      padding = array<i64: 1, 1, 1, 1>}
      : (tensor<1x1x128x8xf32>, tensor<8x8x3x3xf32>) -> tensor<1x1x128x8xf32>
  return
}

// -----

func.func @depthwise_row(%x: tensor<1x1x64x64xf32>, %w: tensor<64x1x1x3xf32>) {
  // expected-error @+1 {{a depthwise convolution of one row takes height sharding}}
  %0 = ttnn.conv2d %x, %w {batch_size = 1, input_height = 1, input_width = 64, groups = 64,
      kernel_size = array<i64: 1, 3>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>,
      padding = array<i64: 0, 0, 1, 1>, sharding = "block"}
      : (tensor<1x1x64x64xf32>, tensor<64x1x1x3xf32>) -> tensor<1x1x64x64xf32>
  return
}

// -----

func.func @depthwise_rows(%x: tensor<1x1x128x8xf32>, %w: tensor<8x1x1x3xf32>) {
  // expected-error @+1 {{the slices would need different forms of the filter}}
  %0 = ttnn.conv2d %x, %w {batch_size = 1, input_height = 2, input_width = 64, groups = 8,
      kernel_size = array<i64: 1, 3>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>,
      padding = array<i64: 0, 0, 1, 1>, num_slices = 2}
      : (tensor<1x1x128x8xf32>, tensor<8x1x1x3xf32>) -> tensor<1x1x128x8xf32>
  return
}

// -----

func.func @pointwise(%x: tensor<1x1x16x8xf32>, %w: tensor<8x8x1x1xf32>) {
  // expected-error @+1 {{can be neither padded nor depthwise}}
  %0 = ttnn.conv2d %x, %w {batch_size = 1, input_height = 4, input_width = 4, groups = 1,
      kernel_size = array<i64: 1, 1>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>,
      padding = array<i64: 1, 1, 1, 1>}
      : (tensor<1x1x16x8xf32>, tensor<8x8x1x1xf32>) -> tensor<1x1x36x8xf32>
  return
}

// -----

func.func @trimmed_slices(%x: tensor<1x1x64x8xf32>, %w: tensor<8x8x5x5xf32>) {
  // expected-error @+1 {{a transposed convolution may not trim more than a slice}}
  %0 = ttnn.conv_transpose2d %x, %w {batch_size = 1, input_height = 8, input_width = 8, groups = 1,
      kernel_size = array<i64: 5, 5>, stride = array<i64: 2, 2>, dilation = array<i64: 1, 1>,
      padding = array<i64: 4, 4, 4, 4>, output_padding = array<i64: 0, 0>, num_slices = 4}
      : (tensor<1x1x64x8xf32>, tensor<8x8x5x5xf32>) -> tensor<1x1x121x8xf32>
  return
}

// -----

func.func @pool_slice(%x: tensor<1x1x16x64xbf16>) {
  // expected-error @+1 {{must hold a whole window}}
  %0 = ttnn.max_pool2d %x {batch_size = 1, input_h = 4, input_w = 4, kernel_size = array<i64: 3, 3>,
      stride = array<i64: 1, 1>, padding = array<i64: 1, 1, 1, 1>, dilation = array<i64: 1, 1>, num_slices = 4}
      : (tensor<1x1x16x64xbf16>) -> tensor<1x4x4x64xbf16>
  return
}

// -----

func.func @pool_channels(%x: tensor<1x1x16x64xbf16>) {
  // expected-error @+1 {{cores can only divide a convolution's channels}}
  %0 = ttnn.max_pool2d %x {batch_size = 1, input_h = 4, input_w = 4, kernel_size = array<i64: 3, 3>,
      stride = array<i64: 1, 1>, padding = array<i64: 1, 1, 1, 1>, dilation = array<i64: 1, 1>, sharding = "block"}
      : (tensor<1x1x16x64xbf16>) -> tensor<1x1x16x64xbf16>
  return
}

// -----

func.func @conv3d_patches(%x: tensor<1x7x7x7x32xf32>, %w: tensor<10976x32xf32>) {
  // expected-error @+1 {{bytes in a core}}
  %0 = ttnn.conv3d %x, %w {kernel_size = array<i64: 7, 7, 7>, stride = array<i64: 1, 1, 1>,
      padding = array<i64: 0, 0, 0>, C_in_block = 32}
      : (tensor<1x7x7x7x32xf32>, tensor<10976x32xf32>) -> tensor<1x1x1x1x32xf32>
  return
}

// -----

func.func @pixels(%x: tensor<1x1x33x32xf32>) {
  // expected-error @+1 {{an image's pixels must fill whole tiles}}
  %0 = ttnn.group_norm %x {epsilon = 1.0 : f32, num_groups = 2, core_grid = array<i64: 1, 1>, num_out_blocks = 1}
      : (tensor<1x1x33x32xf32>) -> tensor<1x1x33x32xf32>
  return
}

// -----

func.func @groups(%x: tensor<1x1x32x32xf32>) {
  // expected-error @+1 {{a core takes at most 16 groups}}
  %0 = ttnn.group_norm %x {epsilon = 1.0 : f32, num_groups = 32, core_grid = array<i64: 1, 1>, num_out_blocks = 1}
      : (tensor<1x1x32x32xf32>) -> tensor<1x1x32x32xf32>
  return
}

// -----

func.func @columns(%x: tensor<1x1x32x32xf32>) {
  // expected-error @+1 {{each column of cores must get whole groups and whole tiles}}
  %0 = ttnn.group_norm %x {epsilon = 1.0 : f32, num_groups = 2, core_grid = array<i64: 2, 1>, num_out_blocks = 1}
      : (tensor<1x1x32x32xf32>) -> tensor<1x1x32x32xf32>
  return
}

// -----

func.func @rows(%x: tensor<1x1x96x32xf32>) {
  // expected-error @+1 {{each row of cores must get whole images, or whole tiles of one}}
  %0 = ttnn.group_norm %x {epsilon = 1.0 : f32, num_groups = 2, core_grid = array<i64: 1, 2>, num_out_blocks = 1}
      : (tensor<1x1x96x32xf32>) -> tensor<1x1x96x32xf32>
  return
}

// -----

func.func @grid(%x: tensor<1x1x256x32xf32>) {
  // expected-error @+1 {{cannot run on wormhole-n300: the chip lacks such a grid}}
  %0 = ttnn.group_norm %x {epsilon = 1.0 : f32, num_groups = 2, core_grid = array<i64: 1, 8>, num_out_blocks = 1}
      : (tensor<1x1x256x32xf32>) -> tensor<1x1x256x32xf32>
  return
}

// -----

func.func @blocks(%x: tensor<1x1x32000x32xf32>) {
  // expected-error @+1 {{bytes in a core}}
  %0 = ttnn.group_norm %x {epsilon = 1.0 : f32, num_groups = 2, core_grid = array<i64: 1, 1>, num_out_blocks = 1}
      : (tensor<1x1x32000x32xf32>) -> tensor<1x1x32000x32xf32>
  return
}

// -----

func.func @features(%q: tensor<1x1x8x40xbf16>, %k: tensor<1x1x8x40xbf16>, %v: tensor<1x1x8x40xbf16>) {
  // expected-error @+1 {{the features and the chunk must fill whole tiles}}
  %0 = ttnn.scaled_dot_product_attention %q, %k, %v {scale = 1.0 : f32, is_causal = false, chunk_size = 32}
      : (tensor<1x1x8x40xbf16>, tensor<1x1x8x40xbf16>, tensor<1x1x8x40xbf16>) -> tensor<1x1x8x40xbf16>
  return
}

// -----

func.func @causal(%q: tensor<1x1x8x32xbf16>, %k: tensor<1x1x9x32xbf16>, %v: tensor<1x1x9x32xbf16>) {
  // expected-error @+1 {{the key must have shape [1, 1, 8, 32]}}
  %0 = ttnn.scaled_dot_product_attention %q, %k, %v {scale = 1.0 : f32, is_causal = true, chunk_size = 32}
      : (tensor<1x1x8x32xbf16>, tensor<1x1x9x32xbf16>, tensor<1x1x9x32xbf16>) -> tensor<1x1x8x32xbf16>
  return
}

// -----

func.func @many_features(%q: tensor<1x1x8x4096xbf16>, %k: tensor<1x1x8x4096xbf16>, %v: tensor<1x1x8x4096xbf16>) {
  // expected-error @+1 {{bytes in a core}}
  %0 = ttnn.scaled_dot_product_attention %q, %k, %v {scale = 1.0 : f32, is_causal = false, chunk_size = 32}
      : (tensor<1x1x8x4096xbf16>, tensor<1x1x8x4096xbf16>, tensor<1x1x8x4096xbf16>) -> tensor<1x1x8x4096xbf16>
  return
}

// -----

func.func @long_row(%x: tensor<100000xf32, "row_major">) {
  // expected-error @+1 {{has a row of 400000 bytes, but a core of wormhole-n300 takes 136054}}
  %0 = ttnn.reshape %x
      : (tensor<100000xf32, "row_major">) -> tensor<1000x100xf32, "row_major">
  return
}

// -----

func.func @sign(%x: tensor<4xi32>) {
  // expected-error @+1 {{sign does not take}}
  %0 = ttnn.elementwise "sign" %x
      : (tensor<4xi32>) -> tensor<4xi32>
  return
}

// -----

func.func @scalar(%x: tensor<4xui32>) {
  // expected-error @+1 {{an integer beyond 2^24 must be a tensor}}
  %0 = ttnn.elementwise "bitwise_xor" %x {scalar = 2147483649.0}
      : (tensor<4xui32>) -> tensor<4xui32>
  return
}

// -----

func.func @fill(%x: tensor<4xi32>) {
  // expected-error @+1 {{fills integers only with 0 to 2^24}}
  %0 = ttnn.pad %x {low = array<i64: 1>, high = array<i64: 0>, value = -1.0}
      : (tensor<4xi32>) -> tensor<5xi32>
  return
}

// -----

func.func @full() {
  // expected-error @+1 {{the fill does not fit}}
  %0 = ttnn.full {fill_value = 2147483648.0}
      : () -> tensor<4xi32>
  return
}

// -----

func.func @bitcast(%x: tensor<4xf32>) {
  // expected-error @+1 {{goes only between ui32 and i32 or f32}}
  %0 = ttnn.bitcast %x
      : (tensor<4xf32>) -> tensor<4xi32>
  return
}

// -----

func.func @scatter(%x: tensor<1x1x1x4xf32>, %i: tensor<1x1x1x2xui32>, %y: tensor<1x1x1x2xf32>) {
  // expected-error @+1 {{reduce must be add or multiply}}
  %0 = ttnn.scatter %x, %i, %y {reduce = "amax"}
      : (tensor<1x1x1x4xf32>, tensor<1x1x1x2xui32>, tensor<1x1x1x2xf32>) -> tensor<1x1x1x4xf32>
  return
}

// -----

func.func @argmax(%x: tensor<1x1x3x4xf32>) {
  // expected-error @+1 {{the result must have shape [1, 1, 3, 1]}}
  %0 = ttnn.argmax %x
      : (tensor<1x1x3x4xf32>) -> tensor<1x1x3xui32>
  return
}

// -----

// expected-error @+1 {{ttnn.chips must give each chip's columns, rows, core memory and DRAM}}
module attributes {ttnn.chips = {mine = array<i64: 0, 8, 1000000, 1>}} {
  %0 = ttnn.arange : () -> tensor<4xi32>
}
