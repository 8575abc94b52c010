// RUN: faltung-opt %s --cpu-plan-convolutions --cpu-hoist-constants --cpu-outline-kernels --cpu-plan-memory | FileCheck %s

// The convolution reads its destination, so it writes a copy, although nothing needs the original later.
// CHECK-LABEL: func.func @faltung_run()
// CHECK-NEXT: host.dispatch @map{{.*}}, #host.place<arena [[KEPT:[0-9]+]]>]
// CHECK-NEXT: host.copy 288 from <arena [[KEPT]]> to <result 0>
// CHECK-NEXT: host.dispatch @conv{{.*}} [#host.place<prepared 0>, #host.place<arena [[KEPT]]>, #host.place<result 0>]
// CHECK-NEXT: return
!whole = tensor<9x8xf32>
func.func @main(%x: !whole, %w: tensor<3x8x8xf32> {faltung.argument_type = "parameter"}) -> !whole {
  %kept = kernel.map : !whole {
  ^bb0(%y: index, %o: index):
    %v = tensor.extract %x[%y, %o] : !whole
    kernel.yield %v : f32
  }
  %new = kernel.conv #kernel.geometry<[<input = 9, output = 7, window = 3>], groups = 1, inputChannels = 8, outputChannels = 8>
      in f32 into %kept : !whole to affine_map<(y, g, o) -> (y, o)> : !whole input {
  ^bb0(%y: index, %g: index, %i: index):
    %v = tensor.extract %kept[%y, %i] : !whole
    kernel.yield %v : f32
  } filter {
  ^bb0(%k: index, %g: index, %i: index, %o: index):
    %v = tensor.extract %w[%k, %i, %o] : tensor<3x8x8xf32>
    kernel.yield %v : f32
  } output {
  ^bb0(%y: index, %g: index, %o: index, %sum: f32):
    kernel.yield %sum : f32
  } start {
    %two = arith.constant 2 : index
    kernel.yield %two, %two : index, index
  }
  return %new : !whole
}
