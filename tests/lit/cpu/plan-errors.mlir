// RUN: faltung-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{there is no algorithm 'fft'}}
#plan = #cpu.plan<fft>

// -----

// expected-error @+1 {{a plan has no field 'colums'}}
#plan = #cpu.plan<direct, colums = 8>

// -----

// expected-error @+1 {{the sizes of a plan are positive}}
#plan = #cpu.plan<direct, block = [4, 0]>

// -----

// expected-error @+1 {{cannot follow its plan: the depthwise and the sliding algorithm, and no other, are for groups of one channel}}
%packed = kernel.pack_filter #kernel.geometry<[<input = 6, output = 4, window = 3>], groups = 1, inputChannels = 8, outputChannels = 8> {plan = #cpu.plan<depthwise, tile = [1], block = [2], input_block = 8, output_block = 8, columns = 8, lanes = 4>} -> tensor<192xf32> {
^bb0(%k: index, %g: index, %i: index, %o: index):
  %v = arith.constant 1.0 : f32
  kernel.yield %v : f32
}

// -----

// expected-error @+1 {{cannot follow its plan: winograd has no tile of 2 for #kernel.axis<input = 6, output = 4, window = 3, inputDilation = 2>}}
%packed = kernel.pack_filter #kernel.geometry<[<input = 6, output = 4, window = 3, inputDilation = 2>], groups = 1, inputChannels = 8, outputChannels = 8> {plan = #cpu.plan<winograd, tile = [2], block = [2], input_block = 8, output_block = 8, columns = 8, lanes = 4>} -> tensor<192xf32> {
^bb0(%k: index, %g: index, %i: index, %o: index):
  %v = arith.constant 1.0 : f32
  kernel.yield %v : f32
}

// -----

// expected-error @+1 {{cannot follow its plan: tile and block need a size for each of the 1 axes}}
%packed = kernel.pack_filter #kernel.geometry<[<input = 6, output = 4, window = 3>], groups = 1, inputChannels = 8, outputChannels = 8> {plan = #cpu.plan<direct, tile = [1], block = [2, 2], input_block = 8, output_block = 8, columns = 8, lanes = 4>} -> tensor<192xf32> {
^bb0(%k: index, %g: index, %i: index, %o: index):
  %v = arith.constant 1.0 : f32
  kernel.yield %v : f32
}

// -----

// expected-error @+1 {{cannot follow its plan: the winograd algorithm, and no other, has a tile of more than one output}}
%packed = kernel.pack_filter #kernel.geometry<[<input = 6, output = 4, window = 3>], groups = 1, inputChannels = 8, outputChannels = 8> {plan = #cpu.plan<direct, tile = [2], block = [2], input_block = 8, output_block = 8, columns = 8, lanes = 4>} -> tensor<192xf32> {
^bb0(%k: index, %g: index, %i: index, %o: index):
  %v = arith.constant 1.0 : f32
  kernel.yield %v : f32
}

// -----

// expected-error @+1 {{cannot follow its plan: winograd needs a tile where the input is dilated, as in #kernel.axis<input = 6, output = 4, window = 4, inputDilation = 2>}}
%packed = kernel.pack_filter #kernel.geometry<[<input = 6, output = 4, window = 4, inputDilation = 2>, <input = 6, output = 4, window = 3>], groups = 1, inputChannels = 8, outputChannels = 8> {plan = #cpu.plan<winograd, tile = [1, 2], block = [1, 2], input_block = 8, output_block = 8, columns = 8, lanes = 4>} -> tensor<192xf32> {
^bb0(%j: index, %k: index, %g: index, %i: index, %o: index):
  %v = arith.constant 1.0 : f32
  kernel.yield %v : f32
}

// -----

// expected-error @+1 {{cannot follow its plan: transforms_filter_late takes no dilated input}}
%packed = kernel.pack_filter #kernel.geometry<[<input = 14, output = 24, window = 4, inputDilation = 2>], groups = 1, inputChannels = 8, outputChannels = 8> {plan = #cpu.plan<winograd, tile = [4], block = [2], input_block = 8, output_block = 8, columns = 8, lanes = 4, transforms_filter_late>} -> tensor<192xf32> {
^bb0(%k: index, %g: index, %i: index, %o: index):
  %v = arith.constant 1.0 : f32
  kernel.yield %v : f32
}

// -----

// expected-error @+1 {{cannot follow its plan: winograd has no tile of 7 for #kernel.axis<input = 6, output = 4, window = 3>}}
%packed = kernel.pack_filter #kernel.geometry<[<input = 6, output = 4, window = 3>], groups = 1, inputChannels = 8, outputChannels = 8> {plan = #cpu.plan<winograd, tile = [7], block = [2], input_block = 8, output_block = 8, columns = 8, lanes = 4>} -> tensor<192xf32> {
^bb0(%k: index, %g: index, %i: index, %o: index):
  %v = arith.constant 1.0 : f32
  kernel.yield %v : f32
}

// -----

// expected-error @+1 {{cannot follow its plan: lanes must be a power of two from 2 to 16, not 3}}
%packed = kernel.pack_filter #kernel.geometry<[<input = 6, output = 4, window = 3>], groups = 1, inputChannels = 8, outputChannels = 8> {plan = #cpu.plan<direct, tile = [1], block = [2], input_block = 8, output_block = 8, columns = 8, lanes = 3>} -> tensor<192xf32> {
^bb0(%k: index, %g: index, %i: index, %o: index):
  %v = arith.constant 1.0 : f32
  kernel.yield %v : f32
}

// -----

// expected-error @+1 {{cannot follow its plan: rows, direct_rows, unroll and the vectors of a row are at most 32}}
%packed = kernel.pack_filter #kernel.geometry<[<input = 6, output = 4, window = 3>], groups = 1, inputChannels = 8, outputChannels = 8> {plan = #cpu.plan<direct, tile = [1], block = [2], input_block = 8, output_block = 8, columns = 8, lanes = 4, rows = 9223372036854775807>} -> tensor<192xf32> {
^bb0(%k: index, %g: index, %i: index, %o: index):
  %v = arith.constant 1.0 : f32
  kernel.yield %v : f32
}

// -----

// expected-error @+1 {{cannot follow its plan: columns must be a multiple of lanes}}
%packed = kernel.pack_filter #kernel.geometry<[<input = 6, output = 4, window = 3>], groups = 1, inputChannels = 8, outputChannels = 8> {plan = #cpu.plan<direct, tile = [1], block = [2], input_block = 8, output_block = 8, columns = 6, lanes = 4>} -> tensor<192xf32> {
^bb0(%k: index, %g: index, %i: index, %o: index):
  %v = arith.constant 1.0 : f32
  kernel.yield %v : f32
}

// -----

// expected-error @+1 {{cannot follow its plan: an inner product has one column}}
%packed = kernel.pack_filter #kernel.geometry<[<input = 6, output = 4, window = 3>], groups = 1, inputChannels = 8, outputChannels = 8> {plan = #cpu.plan<"inner-product", tile = [1], block = [2], input_block = 8, output_block = 8, columns = 8, lanes = 4>} -> tensor<192xf32> {
^bb0(%k: index, %g: index, %i: index, %o: index):
  %v = arith.constant 1.0 : f32
  kernel.yield %v : f32
}

// -----

// expected-error @+1 {{cannot follow its plan: input_block is more than 8}}
%packed = kernel.pack_filter #kernel.geometry<[<input = 6, output = 4, window = 3>], groups = 1, inputChannels = 8, outputChannels = 8> {plan = #cpu.plan<direct, tile = [1], block = [2], input_block = 12, output_block = 8, columns = 8, lanes = 4>} -> tensor<192xf32> {
^bb0(%k: index, %g: index, %i: index, %o: index):
  %v = arith.constant 1.0 : f32
  kernel.yield %v : f32
}

// -----

// expected-error @+1 {{cannot follow its plan: input_block must be a multiple of lanes}}
%packed = kernel.pack_filter #kernel.geometry<[<input = 6, output = 4, window = 3>], groups = 1, inputChannels = 8, outputChannels = 8> {plan = #cpu.plan<direct, tile = [1], block = [2], input_block = 6, output_block = 8, columns = 8, lanes = 4>} -> tensor<192xf32> {
^bb0(%k: index, %g: index, %i: index, %o: index):
  %v = arith.constant 1.0 : f32
  kernel.yield %v : f32
}

// -----

// expected-error @+1 {{cannot follow its plan: output_block must be a multiple of columns}}
%packed = kernel.pack_filter #kernel.geometry<[<input = 6, output = 4, window = 3>], groups = 1, inputChannels = 8, outputChannels = 8> {plan = #cpu.plan<direct, tile = [1], block = [2], input_block = 8, output_block = 4, columns = 8, lanes = 4>} -> tensor<192xf32> {
^bb0(%k: index, %g: index, %i: index, %o: index):
  %v = arith.constant 1.0 : f32
  kernel.yield %v : f32
}

// -----

// expected-error @+1 {{cannot follow its plan: unroll must divide input_block and the input channels}}
%packed = kernel.pack_filter #kernel.geometry<[<input = 6, output = 4, window = 3>], groups = 1, inputChannels = 8, outputChannels = 8> {plan = #cpu.plan<direct, tile = [1], block = [2], input_block = 8, output_block = 8, columns = 8, lanes = 4, unroll = 3>} -> tensor<192xf32> {
^bb0(%k: index, %g: index, %i: index, %o: index):
  %v = arith.constant 1.0 : f32
  kernel.yield %v : f32
}

// -----

// expected-error @+1 {{cannot follow its plan: transforms_filter_late, streams_scratch and direct_rows are for winograd}}
%packed = kernel.pack_filter #kernel.geometry<[<input = 6, output = 4, window = 3>], groups = 1, inputChannels = 8, outputChannels = 8> {plan = #cpu.plan<direct, tile = [1], block = [2], input_block = 8, output_block = 8, columns = 8, lanes = 4, transforms_filter_late>} -> tensor<192xf32> {
^bb0(%k: index, %g: index, %i: index, %o: index):
  %v = arith.constant 1.0 : f32
  kernel.yield %v : f32
}

// -----

// expected-error @+1 {{cannot follow its plan: looks_ahead is for winograd, and for direct without sparse_columns}}
%packed = kernel.pack_filter #kernel.geometry<[<input = 6, output = 4, window = 3>], groups = 1, inputChannels = 8, outputChannels = 8> {plan = #cpu.plan<direct, tile = [1], block = [2], input_block = 8, output_block = 8, columns = 8, lanes = 4, sparse_columns = 8, sparse_depth = 8, looks_ahead>} -> tensor<192xf32> {
^bb0(%k: index, %g: index, %i: index, %o: index):
  %v = arith.constant 1.0 : f32
  kernel.yield %v : f32
}

// -----

// expected-error @+1 {{cannot follow its plan: finishes_rows needs writes_from_registers, without pairs_channels and streams_filter}}
%packed = kernel.pack_filter #kernel.geometry<[<input = 6, output = 4, window = 3>], groups = 1, inputChannels = 8, outputChannels = 8> {plan = #cpu.plan<direct, tile = [1], block = [2], input_block = 8, output_block = 8, columns = 8, lanes = 4, finishes_rows>} -> tensor<192xf32> {
^bb0(%k: index, %g: index, %i: index, %o: index):
  %v = arith.constant 1.0 : f32
  kernel.yield %v : f32
}

// -----

// expected-error @+1 {{cannot follow its plan: owns_results is for writes_from_registers and the sliding algorithm}}
%packed = kernel.pack_filter #kernel.geometry<[<input = 6, output = 4, window = 3>], groups = 1, inputChannels = 8, outputChannels = 8> {plan = #cpu.plan<direct, tile = [1], block = [2], input_block = 8, output_block = 8, columns = 8, lanes = 4, owns_results>} -> tensor<192xf32> {
^bb0(%k: index, %g: index, %i: index, %o: index):
  %v = arith.constant 1.0 : f32
  kernel.yield %v : f32
}

// -----

// expected-error @+1 {{cannot follow its plan: reads_in_place, planar_patch and writes_from_registers are for direct}}
%packed = kernel.pack_filter #kernel.geometry<[<input = 6, output = 4, window = 3>], groups = 1, inputChannels = 8, outputChannels = 8> {plan = #cpu.plan<winograd, tile = [2], block = [2], input_block = 8, output_block = 8, columns = 8, lanes = 4, writes_from_registers>} -> tensor<192xf32> {
^bb0(%k: index, %g: index, %i: index, %o: index):
  %v = arith.constant 1.0 : f32
  kernel.yield %v : f32
}

// -----

// expected-error @+1 {{cannot follow its plan: the block of axis 0 is more than 4}}
%packed = kernel.pack_filter #kernel.geometry<[<input = 6, output = 4, window = 3>], groups = 1, inputChannels = 8, outputChannels = 8> {plan = #cpu.plan<direct, tile = [1], block = [5], input_block = 8, output_block = 8, columns = 8, lanes = 4>} -> tensor<192xf32> {
^bb0(%k: index, %g: index, %i: index, %o: index):
  %v = arith.constant 1.0 : f32
  kernel.yield %v : f32
}

// -----

// expected-error @+1 {{cannot follow its plan: the last block of the sliding algorithm is a multiple of rows}}
%packed = kernel.pack_filter #kernel.geometry<[<input = 6, output = 4, window = 3>], groups = 8, inputChannels = 1, outputChannels = 1> {plan = #cpu.plan<sliding, tile = [1], block = [2], input_block = 1, output_block = 8, columns = 4, lanes = 4, rows = 3>} -> tensor<192xf32> {
^bb0(%k: index, %g: index, %i: index, %o: index):
  %v = arith.constant 1.0 : f32
  kernel.yield %v : f32
}

// -----

// expected-error @+1 {{cannot follow its plan: a dilated input and writes_from_registers need one block of input channels}}
%packed = kernel.pack_filter #kernel.geometry<[<input = 6, output = 4, window = 3>], groups = 1, inputChannels = 8, outputChannels = 8> {plan = #cpu.plan<direct, tile = [1], block = [2], input_block = 4, output_block = 8, columns = 8, lanes = 4, writes_from_registers>} -> tensor<192xf32> {
^bb0(%k: index, %g: index, %i: index, %o: index):
  %v = arith.constant 1.0 : f32
  kernel.yield %v : f32
}

// -----

// expected-error @+1 {{cannot follow its plan: winograd sums in f32, not in 'f64'}}
%packed = kernel.pack_filter #kernel.geometry<[<input = 6, output = 4, window = 3>], groups = 1, inputChannels = 8, outputChannels = 8> {plan = #cpu.plan<winograd, tile = [2], block = [2], input_block = 8, output_block = 8, columns = 8, lanes = 4>} -> tensor<192xf64> {
^bb0(%k: index, %g: index, %i: index, %o: index):
  %v = arith.constant 1.0 : f32
  kernel.yield %v : f32
}

// -----

// expected-error @+1 {{cannot follow its plan: the packed filter has 192 elements in one axis, unlike 'tensor<100xf32>'}}
%packed = kernel.pack_filter #kernel.geometry<[<input = 6, output = 4, window = 3>], groups = 1, inputChannels = 8, outputChannels = 8> {plan = #cpu.plan<direct, tile = [1], block = [2], input_block = 8, output_block = 8, columns = 8, lanes = 4>} -> tensor<100xf32> {
^bb0(%k: index, %g: index, %i: index, %o: index):
  %v = arith.constant 1.0 : f32
  kernel.yield %v : f32
}

// -----

#geometry = #kernel.geometry<[<input = 6, output = 4, window = 3>], groups = 1, inputChannels = 8, outputChannels = 8>
func.func @f(%w: tensor<192xf32>) {
  // expected-error @+1 {{cannot follow its plan: the packed filter has the sum's type 'f64', unlike 'tensor<192xf32>'}}
  %y = kernel.conv #geometry in f64 packed %w : tensor<192xf32> to affine_map<(y, g, o) -> (y, o)> {plan = #cpu.plan<direct, tile = [1], block = [2], input_block = 8, output_block = 8, columns = 8, lanes = 4>} : tensor<4x8xf64> input {
  ^bb0(%x: index, %g: index, %i: index):
    %v = arith.constant 1.0 : f32
    kernel.yield %v : f32
  } output {
  ^bb0(%p: index, %g: index, %o: index, %sum: f64):
    kernel.yield %sum : f64
  }
  return
}

// -----

#geometry = #kernel.geometry<[<input = 6, output = 4, window = 3>], groups = 1, inputChannels = 8, outputChannels = 8>
func.func @f(%w: tensor<192xf32>) {
  // expected-error @+1 {{cannot follow its plan: reads_in_place needs an input of the products' type, channels last and with no padding}}
  %y = kernel.conv #geometry in f32 packed %w : tensor<192xf32> to affine_map<(y, g, o) -> (y, o)> {plan = #cpu.plan<direct, tile = [1], block = [2], input_block = 8, output_block = 8, columns = 8, lanes = 4, reads_in_place>} : tensor<4x8xf32> input {
  ^bb0(%x: index, %g: index, %i: index):
    %v = arith.constant 1.0 : f32
    kernel.yield %v : f32
  } output {
  ^bb0(%p: index, %g: index, %o: index, %sum: f32):
    kernel.yield %sum : f32
  }
  return
}

// -----

#geometry = #kernel.geometry<[<input = 6, output = 4, window = 3>], groups = 1, inputChannels = 8, outputChannels = 8>
func.func @f(%w: tensor<192xf32>) {
  // expected-error @+1 {{cannot follow its plan: the box of its totals must be 1 or the task's along each index, and a task has [2, 1, 8]}}
  %y:2 = kernel.conv #geometry in f32 packed %w : tensor<192xf32> to affine_map<(y, g, o) -> (y, o)> totals ["addf"] over [4, 1, 8] {plan = #cpu.plan<direct, tile = [1], block = [2], input_block = 8, output_block = 8, columns = 8, lanes = 4>} : tensor<4x8xf32>, tensor<f32> input {
  ^bb0(%x: index, %g: index, %i: index):
    %v = arith.constant 1.0 : f32
    kernel.yield %v : f32
  } output {
  ^bb0(%p: index, %g: index, %o: index, %sum: f32):
    kernel.yield %sum, %sum : f32, f32
  }
  return
}

// -----

#geometry = #kernel.geometry<[<input = 6, output = 4, window = 3>], groups = 1, inputChannels = 8, outputChannels = 8>
func.func @f() {
  %w = kernel.pack_filter #geometry {plan = #cpu.plan<direct, tile = [1], block = [2], input_block = 8, output_block = 8, columns = 4, lanes = 4>} -> tensor<192xf32> {
  ^bb0(%k: index, %g: index, %i: index, %o: index):
    %v = arith.constant 1.0 : f32
    kernel.yield %v : f32
  }
  // expected-error @+1 {{its filter was packed for another plan or geometry}}
  %y = kernel.conv #geometry in f32 packed %w : tensor<192xf32> to affine_map<(y, g, o) -> (y, o)> {plan = #cpu.plan<direct, tile = [1], block = [2], input_block = 8, output_block = 8, columns = 8, lanes = 4>} : tensor<4x8xf32> input {
  ^bb0(%x: index, %g: index, %i: index):
    %v = arith.constant 1.0 : f32
    kernel.yield %v : f32
  } output {
  ^bb0(%p: index, %g: index, %o: index, %sum: f32):
    kernel.yield %sum : f32
  }
  return
}

// -----

// expected-error @+1 {{cannot follow its plan: its block does not fit the room of its usual block}}
%packed = kernel.pack_filter #kernel.geometry<[<input = 18, output = 16, window = 3>], groups = 1, inputChannels = 8, outputChannels = 8> {plan = #cpu.plan<direct, tile = [1], block = [9], usual_block = [4], input_block = 8, output_block = 8, columns = 8, lanes = 4>} -> tensor<192xf32> {
^bb0(%k: index, %g: index, %i: index, %o: index):
  %v = arith.constant 1.0 : f32
  kernel.yield %v : f32
}

// -----

func.func @main(%w: tensor<3x8x8xf32>) {
  // expected-error @+1 {{cannot follow its plan: reads_filter_in_place needs a filter of floats by output channel, input channel and tap}}
  %packed = kernel.pack_filter #kernel.geometry<[<input = 6, output = 4, window = 3>], groups = 1, inputChannels = 8, outputChannels = 8> {plan = #cpu.plan<winograd, tile = [1], block = [1], input_block = 8, output_block = 8, columns = 8, lanes = 8, transforms_filter_late, reads_filter_in_place>} -> tensor<16xf32> {
  ^bb0(%k: index, %g: index, %i: index, %o: index):
    %v = tensor.extract %w[%k, %i, %o] : tensor<3x8x8xf32>
    kernel.yield %v : f32
  }
  return
}

// -----

// expected-error @+1 {{cannot follow its plan: sparse_columns and sparse_depth go together}}
%packed = kernel.pack_filter #kernel.geometry<[<input = 6, output = 4, window = 3>], groups = 1, inputChannels = 8, outputChannels = 8> {plan = #cpu.plan<direct, tile = [1], block = [2], input_block = 8, output_block = 8, columns = 8, lanes = 4, sparse_columns = 8>} -> tensor<193xf32> {
^bb0(%k: index, %g: index, %i: index, %o: index):
  %v = arith.constant 1.0 : f32
  kernel.yield %v : f32
}

// -----

// expected-error @+1 {{cannot follow its plan: sparse_columns is for direct, without planar_patch and writes_from_registers}}
%packed = kernel.pack_filter #kernel.geometry<[<input = 6, output = 4, window = 3>], groups = 1, inputChannels = 8, outputChannels = 8> {plan = #cpu.plan<direct, tile = [1], block = [2], input_block = 8, output_block = 8, columns = 8, lanes = 4, sparse_columns = 8, sparse_depth = 8, writes_from_registers>} -> tensor<193xf32> {
^bb0(%k: index, %g: index, %i: index, %o: index):
  %v = arith.constant 1.0 : f32
  kernel.yield %v : f32
}

// -----

// expected-error @+1 {{cannot follow its plan: sparse_columns must be up to 32 vectors in whole panels, and divide output_block}}
%packed = kernel.pack_filter #kernel.geometry<[<input = 6, output = 4, window = 3>], groups = 1, inputChannels = 8, outputChannels = 8> {plan = #cpu.plan<direct, tile = [1], block = [2], input_block = 8, output_block = 8, columns = 8, lanes = 4, sparse_columns = 12, sparse_depth = 8>} -> tensor<193xf32> {
^bb0(%k: index, %g: index, %i: index, %o: index):
  %v = arith.constant 1.0 : f32
  kernel.yield %v : f32
}

// -----

// expected-error @+1 {{cannot follow its plan: sparse_depth must be at most 64, and divide input_block and the input channels}}
%packed = kernel.pack_filter #kernel.geometry<[<input = 6, output = 4, window = 3>], groups = 1, inputChannels = 8, outputChannels = 8> {plan = #cpu.plan<direct, tile = [1], block = [2], input_block = 8, output_block = 8, columns = 8, lanes = 4, sparse_columns = 8, sparse_depth = 3>} -> tensor<193xf32> {
^bb0(%k: index, %g: index, %i: index, %o: index):
  %v = arith.constant 1.0 : f32
  kernel.yield %v : f32
}

// -----

// expected-error @+1 {{cannot follow its plan: strassen needs one tap and no padding}}
%packed = kernel.pack_filter #kernel.geometry<[<input = 6, output = 4, window = 3>], groups = 1, inputChannels = 16, outputChannels = 16> {plan = #cpu.plan<strassen, tile = [1], block = [2], input_block = 8, output_block = 16, columns = 8, lanes = 4>} -> tensor<513xf32> {
^bb0(%k: index, %g: index, %i: index, %o: index):
  %v = arith.constant 1.0 : f32
  kernel.yield %v : f32
}

// -----

// expected-error @+1 {{cannot follow its plan: strassen's input_block is half the input channels}}
%packed = kernel.pack_filter #kernel.geometry<[<input = 6, output = 4, window = 1>], groups = 1, inputChannels = 16, outputChannels = 16> {plan = #cpu.plan<strassen, tile = [1], block = [2], input_block = 16, output_block = 16, columns = 8, lanes = 4>} -> tensor<513xf32> {
^bb0(%k: index, %g: index, %i: index, %o: index):
  %v = arith.constant 1.0 : f32
  kernel.yield %v : f32
}

// -----

// expected-error @+1 {{cannot follow its plan: strassen needs whole pairs of panels in output_block and the output channels}}
%packed = kernel.pack_filter #kernel.geometry<[<input = 6, output = 4, window = 1>], groups = 1, inputChannels = 16, outputChannels = 16> {plan = #cpu.plan<strassen, tile = [1], block = [2], input_block = 8, output_block = 8, columns = 8, lanes = 4>} -> tensor<513xf32> {
^bb0(%k: index, %g: index, %i: index, %o: index):
  %v = arith.constant 1.0 : f32
  kernel.yield %v : f32
}

// -----

// expected-error @+1 {{cannot follow its plan: pairs_channels is for bf16, not for 'f16'}}
%packed = kernel.pack_filter #kernel.geometry<[<input = 6, output = 6, window = 1>], groups = 1, inputChannels = 16, outputChannels = 8> {plan = #cpu.plan<direct, tile = [1], block = [2], input_block = 16, output_block = 8, columns = 8, lanes = 4, pairs_channels>} -> tensor<129xf16> {
^bb0(%k: index, %g: index, %i: index, %o: index):
  %v = arith.constant 1.0 : f16
  kernel.yield %v : f16
}

// -----

// expected-error @+1 {{cannot follow its plan: pairs_channels needs even input channels and an even unroll}}
%packed = kernel.pack_filter #kernel.geometry<[<input = 6, output = 6, window = 1>], groups = 1, inputChannels = 15, outputChannels = 8> {plan = #cpu.plan<direct, tile = [1], block = [2], input_block = 15, output_block = 8, columns = 8, lanes = 4, pairs_channels>} -> tensor<121xbf16> {
^bb0(%k: index, %g: index, %i: index, %o: index):
  %v = arith.constant 1.0 : bf16
  kernel.yield %v : bf16
}
