// RUN: faltung-opt %s --kernel-convert-stablehlo --kernel-fuse-updates --cpu-plan-convolutions --cpu-outline-kernels \
// RUN:   --cpu-plan-memory | FileCheck %s

// An argument and a tensor with a later use are copied; a dead destination is written where it is.
// CHECK-LABEL: func.func @faltung_run()
// CHECK-NEXT: host.dispatch @pack_filter
// CHECK-NEXT: host.copy 288 from <argument 2> to <result 0>
// CHECK-NEXT: host.dispatch @conv_1 [{{.*}}, #host.place<result 0>]
// CHECK-NEXT: host.dispatch @pack_filter
// CHECK-NEXT: host.dispatch @conv_1 [{{.*}}, #host.place<result 0>]
// CHECK-NEXT: host.dispatch @pack_filter
// CHECK-NEXT: host.copy 288 from <result 0> to <result 1>
// CHECK-NEXT: host.dispatch @conv_1 [{{.*}}, #host.place<result 1>]
// CHECK-NEXT: return
!whole = tensor<9x8xf32>
!rows = tensor<3x8xf32>
func.func @main(%x: !rows, %w: tensor<8x8xf32>, %kept: !whole, %at: tensor<i32>) -> (!whole, !whole) {
  %y0 = stablehlo.dot %x, %w : (!rows, tensor<8x8xf32>) -> !rows
  %a = stablehlo.dynamic_update_slice %kept, %y0, %at, %at : (!whole, !rows, tensor<i32>, tensor<i32>) -> !whole
  %y1 = stablehlo.dot %x, %w : (!rows, tensor<8x8xf32>) -> !rows
  %b = stablehlo.dynamic_update_slice %a, %y1, %at, %at : (!whole, !rows, tensor<i32>, tensor<i32>) -> !whole
  %y2 = stablehlo.dot %x, %w : (!rows, tensor<8x8xf32>) -> !rows
  %c = stablehlo.dynamic_update_slice %b, %y2, %at, %at : (!whole, !rows, tensor<i32>, tensor<i32>) -> !whole
  return %b, %c : !whole, !whole
}
