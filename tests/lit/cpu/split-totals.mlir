// RUN: faltung-opt %s --cpu-plan-convolutions | FileCheck %s
// The plan is printed as it is read.
// RUN: faltung-opt %s --cpu-plan-convolutions | faltung-opt | FileCheck %s

// Each task has its own sum for each channel. A reduction combines the tasks, and a group's channels.
// CHECK: kernel.pack_filter {{.*}} unsigned_filter} -> tensor<{{.*}}xf32>
// CHECK: kernel.yield %{{.*}} : i8
// CHECK: %[[Y:.*]], %[[PARTS:.*]] = kernel.conv {{.*}} totals ["addf"] over {{\[}}[[#ROWS:]], 1, 1]
// CHECK-SAME: block = {{\[}}[[#ROWS]]]
// CHECK-SAME: tensor<[[#TASKS:div(4095+ROWS,ROWS)]]x1x32xf64>
// CHECK: kernel.yield %{{.*}} : bf16
// CHECK: %[[SUMS:.*]] = kernel.reduce ["addf"] over {{\[}}[[#TASKS]], 1, 8] : tensor<4xf64>
// CHECK: tensor.extract %[[PARTS]]
// CHECK: return %[[Y]], %[[SUMS]]
module attributes {cpu.target = "x86-64-v3"} {
func.func @main(%x: tensor<4096x16xbf16>, %w: tensor<16x32xi8>) -> (tensor<4096x32xf32>, tensor<4xf64>) {
  %y, %sums = kernel.conv #kernel.geometry<[<input = 4096, output = 4096>], groups = 1, inputChannels = 16, outputChannels = 32>
      in f32 to affine_map<(y, g, o) -> (y, o)> totals ["addf"] over [4096, 1, 8] {unsigned_filter}
      : tensor<4096x32xf32>, tensor<4xf64> input {
  ^bb0(%p: index, %g: index, %i: index):
    %v = tensor.extract %x[%p, %i] : tensor<4096x16xbf16>
    kernel.yield %v : bf16
  } filter {
  ^bb0(%k: index, %g: index, %i: index, %o: index):
    %v = tensor.extract %w[%i, %o] : tensor<16x32xi8>
    kernel.yield %v : i8
  } output {
  ^bb0(%p: index, %g: index, %o: index, %sum: f32):
    %wide = arith.extf %sum : f32 to f64
    kernel.yield %sum, %wide : f32, f64
  }
  return %y, %sums : tensor<4096x32xf32>, tensor<4xf64>
}
}
