// RUN: faltung-opt %s --cpu-outline-kernels --cpu-plan-memory --cpu-open-kernels | FileCheck %s

// The tasks are those of the plain form, whatever blocks the plan has.
// CHECK: func.func private @pack_filter_0({{.*}}tasks = 4
// CHECK: cpu.pack {{.*}} input_block = 8
module attributes {cpu.target = "x86-64-v3"} {
func.func @main(%w: tensor<3x32x16xf32>) -> tensor<1664xf32> {
  %packed = kernel.pack_filter #kernel.geometry<[<input = 6, output = 4, window = 3>], groups = 1, inputChannels = 32, outputChannels = 16> {plan = #cpu.plan<winograd, tile = [2], block = [2], input_block = 32, output_block = 16, columns = 16, lanes = 8, transforms_filter_late>} -> tensor<1664xf32> {
  ^bb0(%k: index, %g: index, %i: index, %o: index):
    %v = tensor.extract %w[%k, %i, %o] : tensor<3x32x16xf32>
    kernel.yield %v : f32
  }
  return %packed : tensor<1664xf32>
}
}
