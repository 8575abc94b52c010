// RUN: faltung-opt %s --cpu-hoist-constants | FileCheck %s

// Captures count as operands, a packed filter is kept though it is larger, and a view stays.
// CHECK-LABEL: func.func @main
// CHECK-NEXT: %[[PACKED:.*]] = call @main_prepare(%arg1)
// CHECK-NEXT: %[[VIEW:.*]] = kernel.view %arg1
// CHECK-NEXT: %[[SUM:.*]] = kernel.map
// CHECK: return %[[PACKED]], %[[VIEW]], %[[SUM]]
// CHECK: func.func private @main_prepare
// CHECK-NEXT: kernel.map
// CHECK: kernel.pack_filter
func.func @main(%x: tensor<4xf32>, %w: tensor<4xf32> {faltung.argument_type = "parameter"})
    -> (tensor<64xf32>, tensor<2x2xf32>, tensor<4xf32>) {
  %negated = kernel.map : tensor<4xf32> {
  ^bb0(%i: index):
    %v = tensor.extract %w[%i] : tensor<4xf32>
    %n = arith.negf %v : f32
    kernel.yield %n : f32
  }
  %packed = kernel.pack_filter #kernel.geometry<[#kernel.axis<input = 1, output = 1>], groups = 1, inputChannels = 4, outputChannels = 1> {plan = #cpu.plan<direct, tile = [1], block = [1], input_block = 4, output_block = 16, columns = 16, lanes = 16>} -> tensor<64xf32> {
  ^bb0(%k: index, %g: index, %i: index, %o: index):
    %v = tensor.extract %negated[%i] : tensor<4xf32>
    kernel.yield %v : f32
  }
  %view = kernel.view %w : tensor<4xf32> to tensor<2x2xf32>
  %sum = kernel.map : tensor<4xf32> {
  ^bb0(%i: index):
    %a = tensor.extract %w[%i] : tensor<4xf32>
    %b = tensor.extract %x[%i] : tensor<4xf32>
    %s = arith.addf %a, %b : f32
    kernel.yield %s : f32
  }
  return %packed, %view, %sum : tensor<64xf32>, tensor<2x2xf32>, tensor<4xf32>
}
