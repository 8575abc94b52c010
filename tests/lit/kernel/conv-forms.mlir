// What the passes of the kernel layer make of a destination and of totals.
// RUN: faltung-opt %s --kernel-fuse --kernel-orient-products --kernel-assign-layouts --mlir-print-local-scope | FileCheck %s

#product = #kernel.geometry<[<input = 2, output = 2>, <input = 5, output = 5>], groups = 1, inputChannels = 4, outputChannels = 32>
#first = affine_map<(n, y, g, o) -> (n, o, y)>

// The map reads elements that the convolution does not write, and the layout is the destination's.
// CHECK-LABEL: @destination
// CHECK: kernel.conv #kernel.geometry<[<input = 10, output = 10>]
// CHECK-SAME: into %arg0 : tensor<2x32x9xf32> to affine_map<(d0, d1, d2) -> (d0 floordiv 5, d2, d0 mod 5)>
// CHECK: } start {
// CHECK-NEXT: arith.constant
// CHECK: kernel.map : tensor<2x32x9xf32>
func.func @destination(%kept: tensor<2x32x9xf32>) -> tensor<2x32x9xf32> {
  %y = kernel.conv #product in f32 into %kept : tensor<2x32x9xf32> to #first : tensor<2x32x9xf32> input {
  ^bb0(%n: index, %x: index, %g: index, %i: index):
    %v = arith.constant 1.0 : bf16
    kernel.yield %v : bf16
  } filter {
  ^bb0(%kn: index, %k: index, %g: index, %i: index, %o: index):
    %v = arith.constant 1 : i8
    kernel.yield %v : i8
  } output {
  ^bb0(%n: index, %p: index, %g: index, %o: index, %sum: f32):
    kernel.yield %sum : f32
  } start {
    %zero = arith.constant 0 : index
    kernel.yield %zero, %zero, %zero : index, index, index
  }
  %z = kernel.map : tensor<2x32x9xf32> {
  ^bb0(%n: index, %o: index, %p: index):
    %v = tensor.extract %y[%n, %o, %p] : tensor<2x32x9xf32>
    %w = arith.negf %v : f32
    kernel.yield %w : f32
  }
  return %z : tensor<2x32x9xf32>
}

// A reader is absorbed, and the totals stay those of the sum. Axes that both are combined are joined.
// CHECK-LABEL: @reader_beside_totals
// CHECK: kernel.conv #kernel.geometry<[<input = 10, output = 10>]
// CHECK-SAME: totals ["addf"] over [10, 1, 8] : tensor<2x32x5xf32>, tensor<4xf32>
// CHECK: } output {
// CHECK-NEXT: ^bb0({{.*}}, %[[SUM:.*]]: f32):
// CHECK-NEXT: %[[NEGATED:.*]] = arith.negf %[[SUM]]
// CHECK-NEXT: kernel.yield %[[NEGATED]], %[[SUM]]
// CHECK-NOT: kernel.map
func.func @reader_beside_totals() -> (tensor<2x32x5xf32>, tensor<4xf32>) {
  %y, %sums = kernel.conv #product in f32 to #first totals ["addf"] over [2, 5, 1, 8] : tensor<2x32x5xf32>, tensor<4xf32> input {
  ^bb0(%n: index, %x: index, %g: index, %i: index):
    %v = arith.constant 1.0 : f32
    kernel.yield %v : f32
  } filter {
  ^bb0(%kn: index, %k: index, %g: index, %i: index, %o: index):
    %v = arith.constant 1.0 : f32
    kernel.yield %v : f32
  } output {
  ^bb0(%n: index, %p: index, %g: index, %o: index, %sum: f32):
    kernel.yield %sum, %sum : f32, f32
  }
  %z = kernel.map : tensor<2x32x5xf32> {
  ^bb0(%n: index, %o: index, %p: index):
    %v = tensor.extract %y[%n, %o, %p] : tensor<2x32x5xf32>
    %w = arith.negf %v : f32
    kernel.yield %w : f32
  }
  return %z, %sums : tensor<2x32x5xf32>, tensor<4xf32>
}

// A norm needs the totals first, so it stays apart. The result goes channels last, and they stay as they are.
// CHECK-LABEL: @norm
// CHECK: kernel.conv {{.*}} totals ["addf"] over [1, 5, 1, 8] : tensor<2x5x1x32xf32>, tensor<2x4xf32>
// CHECK: kernel.map
func.func @norm() -> tensor<2x32x5xf32> {
  %y, %sums = kernel.conv #product in f32 to #first totals ["addf"] over [1, 5, 1, 8] : tensor<2x32x5xf32>, tensor<2x4xf32> input {
  ^bb0(%n: index, %x: index, %g: index, %i: index):
    %v = arith.constant 1.0 : f32
    kernel.yield %v : f32
  } filter {
  ^bb0(%kn: index, %k: index, %g: index, %i: index, %o: index):
    %v = arith.constant 1.0 : f32
    kernel.yield %v : f32
  } output {
  ^bb0(%n: index, %p: index, %g: index, %o: index, %sum: f32):
    kernel.yield %sum, %sum : f32, f32
  }
  %z = kernel.map : tensor<2x32x5xf32> {
  ^bb0(%n: index, %o: index, %p: index):
    %group = affine.apply affine_map<(o) -> (o floordiv 8)>(%o)
    %v = tensor.extract %y[%n, %o, %p] : tensor<2x32x5xf32>
    %s = tensor.extract %sums[%n, %group] : tensor<2x4xf32>
    %w = arith.subf %v, %s : f32
    kernel.yield %w : f32
  }
  return %z : tensor<2x32x5xf32>
}

// Swapping the operands, or renumbering the channels for depth-to-space, would reorder the totals.
// CHECK-LABEL: @totals_keep_their_order
// CHECK: kernel.conv #kernel.geometry<[<input = 6, output = 6>], groups = 1, inputChannels = 4, outputChannels = 32>
// CHECK-SAME: to affine_map<(d0, d1, d2) -> (d0, d1, d2)>
func.func @totals_keep_their_order(%w: tensor<6x4xf32> {faltung.argument_type = "parameter"}, %x: tensor<4x32xf32>)
    -> (tensor<f32>, tensor<3x8xf32>) {
  %y, %sums = kernel.conv #kernel.geometry<[<input = 6, output = 6>], groups = 1, inputChannels = 4, outputChannels = 32>
      in f32 to affine_map<(y, g, o) -> (o floordiv 2, y * 2 + o mod 2)>
      totals ["addf"] over [2, 1, 4] : tensor<16x12xf32>, tensor<3x8xf32> input {
  ^bb0(%p: index, %g: index, %i: index):
    %v = tensor.extract %w[%p, %i] : tensor<6x4xf32>
    kernel.yield %v : f32
  } filter {
  ^bb0(%k: index, %g: index, %i: index, %o: index):
    %v = tensor.extract %x[%i, %o] : tensor<4x32xf32>
    kernel.yield %v : f32
  } output {
  ^bb0(%p: index, %g: index, %o: index, %sum: f32):
    kernel.yield %sum, %sum : f32, f32
  }
  %most = kernel.reduce ["maximumf"] over [16, 12] : tensor<f32> {
  ^bb0(%o: index, %p: index):
    %v = tensor.extract %y[%o, %p] : tensor<16x12xf32>
    kernel.yield %v : f32
  }
  return %most, %sums : tensor<f32>, tensor<3x8xf32>
}
