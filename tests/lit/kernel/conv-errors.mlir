// RUN: faltung-opt %s --split-input-file --verify-diagnostics

#geometry = #kernel.geometry<[<input = 6, output = 4, window = 3>], groups = 1, inputChannels = 8, outputChannels = 8>
func.func @f() {
  // expected-error @+1 {{cannot widen its input from 'f64' to 'f32'}}
  %y = kernel.conv #geometry in f32 to affine_map<(y, g, o) -> (y, o)> : tensor<4x8xf32> input {
  ^bb0(%x: index, %g: index, %i: index):
    %v = arith.constant 1.0 : f64
    kernel.yield %v : f64
  } filter {
  ^bb0(%k: index, %g: index, %i: index, %o: index):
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
func.func @f() {
  // expected-error @+1 {{cannot widen its filter from 'bf16' to 'i32'}}
  %y = kernel.conv #geometry in i32 to affine_map<(y, g, o) -> (y, o)> : tensor<4x8xi32> input {
  ^bb0(%x: index, %g: index, %i: index):
    %v = arith.constant 1 : i8
    kernel.yield %v : i8
  } filter {
  ^bb0(%k: index, %g: index, %i: index, %o: index):
    %v = arith.constant 1.0 : bf16
    kernel.yield %v : bf16
  } output {
  ^bb0(%p: index, %g: index, %o: index, %sum: i32):
    kernel.yield %sum : i32
  }
  return
}

// -----

#geometry = #kernel.geometry<[<input = 6, output = 4, window = 3>], groups = 1, inputChannels = 8, outputChannels = 8>
func.func @f() {
  // expected-error @+1 {{has an unsigned input of type 'f32'}}
  %y = kernel.conv #geometry in f32 to affine_map<(y, g, o) -> (y, o)> {unsigned_input} : tensor<4x8xf32> input {
  ^bb0(%x: index, %g: index, %i: index):
    %v = arith.constant 1.0 : f32
    kernel.yield %v : f32
  } filter {
  ^bb0(%k: index, %g: index, %i: index, %o: index):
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
func.func @f() {
  // expected-error @+1 {{attribute 'sum_type' failed to satisfy constraint}}
  %y = kernel.conv #geometry in bf16 to affine_map<(y, g, o) -> (y, o)> : tensor<4x8xf32> input {
  ^bb0(%x: index, %g: index, %i: index):
    %v = arith.constant 1.0 : f32
    kernel.yield %v : f32
  } filter {
  ^bb0(%k: index, %g: index, %i: index, %o: index):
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
func.func @f() {
  // expected-error @+1 {{region 2 must take ('index', 'index', 'index', 'f64')}}
  %y = kernel.conv #geometry in f64 to affine_map<(y, g, o) -> (y, o)> : tensor<4x8xf32> input {
  ^bb0(%x: index, %g: index, %i: index):
    %v = arith.constant 1.0 : f32
    kernel.yield %v : f32
  } filter {
  ^bb0(%k: index, %g: index, %i: index, %o: index):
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
func.func @f() {
  // expected-error @+1 {{needs a result map from 3 indices to 2}}
  %y = kernel.conv #geometry in f32 to affine_map<(y, o) -> (y, o)> : tensor<4x8xf32> input {
  ^bb0(%x: index, %g: index, %i: index):
    %v = arith.constant 1.0 : f32
    kernel.yield %v : f32
  } filter {
  ^bb0(%k: index, %g: index, %i: index, %o: index):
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
func.func @f() {
  // expected-error @+1 {{has a result map that does more than reshape and transpose}}
  %y = kernel.conv #geometry in f32 to affine_map<(y, g, o) -> (o mod 4, o)> : tensor<4x8xf32> input {
  ^bb0(%x: index, %g: index, %i: index):
    %v = arith.constant 1.0 : f32
    kernel.yield %v : f32
  } filter {
  ^bb0(%k: index, %g: index, %i: index, %o: index):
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
func.func @f() {
  // expected-error @+1 {{has a result map that does more than reshape and transpose}}
  %y = kernel.conv #geometry in f32 to affine_map<(y, g, o) -> (y, o floordiv 0)> : tensor<4x8xf32> input {
  ^bb0(%x: index, %g: index, %i: index):
    %v = arith.constant 1.0 : f32
    kernel.yield %v : f32
  } filter {
  ^bb0(%k: index, %g: index, %i: index, %o: index):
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
func.func @f() {
  // expected-error @+1 {{has a result map that fills [4, 8], but a result of shape [8, 4]}}
  %y = kernel.conv #geometry in f32 to affine_map<(y, g, o) -> (y, o)> : tensor<8x4xf32> input {
  ^bb0(%x: index, %g: index, %i: index):
    %v = arith.constant 1.0 : f32
    kernel.yield %v : f32
  } filter {
  ^bb0(%k: index, %g: index, %i: index, %o: index):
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
func.func @f(%d: tensor<9x7xf32>) {
  // expected-error @+1 {{has a result map that fills [4, 8], but a result of shape [9, 7]}}
  %y = kernel.conv #geometry in f32 into %d : tensor<9x7xf32> to affine_map<(y, g, o) -> (y, o)> : tensor<9x7xf32> input {
  ^bb0(%x: index, %g: index, %i: index):
    %v = arith.constant 1.0 : f32
    kernel.yield %v : f32
  } filter {
  ^bb0(%k: index, %g: index, %i: index, %o: index):
    %v = arith.constant 1.0 : f32
    kernel.yield %v : f32
  } output {
  ^bb0(%p: index, %g: index, %o: index, %sum: f32):
    kernel.yield %sum : f32
  } start {
    %zero = arith.constant 0 : index
    kernel.yield %zero, %zero : index, index
  }
  return
}

// -----

#geometry = #kernel.geometry<[<input = 6, output = 4, window = 3>], groups = 1, inputChannels = 8, outputChannels = 8>
func.func @f() {
  // expected-error @+1 {{needs both a destination and a start region, or neither}}
  %y = kernel.conv #geometry in f32 to affine_map<(y, g, o) -> (y, o)> : tensor<4x8xf32> input {
  ^bb0(%x: index, %g: index, %i: index):
    %v = arith.constant 1.0 : f32
    kernel.yield %v : f32
  } filter {
  ^bb0(%k: index, %g: index, %i: index, %o: index):
    %v = arith.constant 1.0 : f32
    kernel.yield %v : f32
  } output {
  ^bb0(%p: index, %g: index, %o: index, %sum: f32):
    kernel.yield %sum : f32
  } start {
    %zero = arith.constant 0 : index
    kernel.yield %zero, %zero : index, index
  }
  return
}

// -----

#geometry = #kernel.geometry<[<input = 6, output = 4, window = 3>], groups = 1, inputChannels = 8, outputChannels = 8>
func.func @f(%d: tensor<9x8xf32>) {
  // expected-error @+1 {{must have the type of its destination}}
  %y = kernel.conv #geometry in f32 into %d : tensor<9x8xf32> to affine_map<(y, g, o) -> (y, o)> : tensor<4x8xf32> input {
  ^bb0(%x: index, %g: index, %i: index):
    %v = arith.constant 1.0 : f32
    kernel.yield %v : f32
  } filter {
  ^bb0(%k: index, %g: index, %i: index, %o: index):
    %v = arith.constant 1.0 : f32
    kernel.yield %v : f32
  } output {
  ^bb0(%p: index, %g: index, %o: index, %sum: f32):
    kernel.yield %sum : f32
  } start {
    %zero = arith.constant 0 : index
    kernel.yield %zero, %zero : index, index
  }
  return
}

// -----

#geometry = #kernel.geometry<[<input = 6, output = 4, window = 3>], groups = 1, inputChannels = 8, outputChannels = 8>
func.func @f(%d: tensor<9x8xf32>) {
  // expected-error @+1 {{region 3 must yield ('index', 'index')}}
  %y = kernel.conv #geometry in f32 into %d : tensor<9x8xf32> to affine_map<(y, g, o) -> (y, o)> : tensor<9x8xf32> input {
  ^bb0(%x: index, %g: index, %i: index):
    %v = arith.constant 1.0 : f32
    kernel.yield %v : f32
  } filter {
  ^bb0(%k: index, %g: index, %i: index, %o: index):
    %v = arith.constant 1.0 : f32
    kernel.yield %v : f32
  } output {
  ^bb0(%p: index, %g: index, %o: index, %sum: f32):
    kernel.yield %sum : f32
  } start {
    %zero = arith.constant 0 : index
    kernel.yield %zero : index
  }
  return
}

// -----

#geometry = #kernel.geometry<[<input = 6, output = 4, window = 3>], groups = 1, inputChannels = 8, outputChannels = 8>
func.func @f(%scalar: f32) {
  // expected-error @+1 {{captures a value of type 'f32', but a kernel takes only tensors}}
  %y = kernel.conv #geometry in f32 to affine_map<(y, g, o) -> (y, o)> : tensor<4x8xf32> input {
  ^bb0(%x: index, %g: index, %i: index):
    %v = arith.constant 1.0 : f32
    kernel.yield %v : f32
  } filter {
  ^bb0(%k: index, %g: index, %i: index, %o: index):
    %v = arith.constant 1.0 : f32
    kernel.yield %v : f32
  } output {
  ^bb0(%p: index, %g: index, %o: index, %sum: f32):
    kernel.yield %scalar : f32
  }
  return
}

// -----

#geometry = #kernel.geometry<[<input = 6, output = 4, window = 3>], groups = 1, inputChannels = 8, outputChannels = 8>
func.func @f() {
  // expected-error @+1 {{needs totals, their kinds and their box, or none of them}}
  %y = kernel.conv #geometry in f32 to affine_map<(y, g, o) -> (y, o)> totals ["addf"] over [4, 1, 4] : tensor<4x8xf32> input {
  ^bb0(%x: index, %g: index, %i: index):
    %v = arith.constant 1.0 : f32
    kernel.yield %v : f32
  } filter {
  ^bb0(%k: index, %g: index, %i: index, %o: index):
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
func.func @f() {
  // expected-error @+1 {{has 2 kinds for 1 reductions}}
  %y:2 = kernel.conv #geometry in f32 to affine_map<(y, g, o) -> (y, o)> totals ["addf", "addf"] over [4, 1, 4] : tensor<4x8xf32>, tensor<2xf32> input {
  ^bb0(%x: index, %g: index, %i: index):
    %v = arith.constant 1.0 : f32
    kernel.yield %v : f32
  } filter {
  ^bb0(%k: index, %g: index, %i: index, %o: index):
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
  // expected-error @+1 {{cannot combine 'f32' by 'addi'; the kinds for it are addf, mulf, maximumf, minimumf}}
  %y:2 = kernel.conv #geometry in f32 to affine_map<(y, g, o) -> (y, o)> totals ["addi"] over [4, 1, 4] : tensor<4x8xf32>, tensor<2xf32> input {
  ^bb0(%x: index, %g: index, %i: index):
    %v = arith.constant 1.0 : f32
    kernel.yield %v : f32
  } filter {
  ^bb0(%k: index, %g: index, %i: index, %o: index):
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
  // expected-error @+1 {{has the box [3, 1, 8], which does not divide its outputs [4, 1, 8]}}
  %y:2 = kernel.conv #geometry in f32 to affine_map<(y, g, o) -> (y, o)> totals ["addf"] over [3, 1, 8] : tensor<4x8xf32>, tensor<2xf32> input {
  ^bb0(%x: index, %g: index, %i: index):
    %v = arith.constant 1.0 : f32
    kernel.yield %v : f32
  } filter {
  ^bb0(%k: index, %g: index, %i: index, %o: index):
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
  // expected-error @+1 {{has 4 boxes, but a total of type 'tensor<2xf32>'}}
  %y:2 = kernel.conv #geometry in f32 to affine_map<(y, g, o) -> (y, o)> totals ["addf"] over [4, 1, 2] : tensor<4x8xf32>, tensor<2xf32> input {
  ^bb0(%x: index, %g: index, %i: index):
    %v = arith.constant 1.0 : f32
    kernel.yield %v : f32
  } filter {
  ^bb0(%k: index, %g: index, %i: index, %o: index):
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
  // expected-error @+1 {{region 2 must yield ('f32', 'f32')}}
  %y:2 = kernel.conv #geometry in f32 to affine_map<(y, g, o) -> (y, o)> totals ["addf"] over [4, 1, 4] : tensor<4x8xf32>, tensor<2xf32> input {
  ^bb0(%x: index, %g: index, %i: index):
    %v = arith.constant 1.0 : f32
    kernel.yield %v : f32
  } filter {
  ^bb0(%k: index, %g: index, %i: index, %o: index):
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
func.func @f() {
  // expected-error @+1 {{needs either a filter region, or a plan and a packed filter}}
  %y = kernel.conv #geometry in f32 to affine_map<(y, g, o) -> (y, o)> : tensor<4x8xf32> input {
  ^bb0(%x: index, %g: index, %i: index):
    %v = arith.constant 1.0 : f32
    kernel.yield %v : f32
  } output {
  ^bb0(%p: index, %g: index, %o: index, %sum: f32):
    kernel.yield %sum : f32
  }
  return
}
