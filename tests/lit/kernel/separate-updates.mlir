// RUN: faltung-opt %s --kernel-convert-stablehlo --kernel-fuse --kernel-separate-updates | FileCheck %s

!whole = tensor<9x8xf32>
!rows = tensor<3x8xf32>
!at = tensor<i32>

// CHECK-LABEL: @own_element
// CHECK-NEXT: kernel.update %arg0
// CHECK-NOT: tensor.extract %arg0
// CHECK: memref.load %[[BUFFER:.*]][%[[ROW:.*]], %[[COLUMN:.*]]] :
// CHECK-NOT: tensor.extract %arg0
// CHECK: memref.store %{{.*}}, %[[BUFFER]][%[[ROW]], %[[COLUMN]]]
func.func @own_element(%x: !whole, %at: !at) -> !whole {
  %old = stablehlo.dynamic_slice %x, %at, %at, sizes = [3, 8] : (!whole, !at, !at) -> !rows
  %new = stablehlo.tanh %old : !rows
  %y = stablehlo.dynamic_update_slice %x, %new, %at, %at : (!whole, !rows, !at, !at) -> !whole
  return %y : !whole
}

// CHECK-LABEL: @other_elements
// CHECK-NEXT: %[[SLICE:.*]] = kernel.map : tensor<3x8xf32>
// CHECK: tensor.extract %arg0
// CHECK: math.tanh
// CHECK: kernel.update %arg0
// CHECK-NOT: tensor.extract %arg0
// CHECK: tensor.extract %[[SLICE]]
// CHECK-NOT: tensor.extract %arg0
// CHECK: return
func.func @other_elements(%x: !whole, %from: !at, %to: !at) -> !whole {
  %old = stablehlo.dynamic_slice %x, %from, %from, sizes = [3, 8] : (!whole, !at, !at) -> !rows
  %new = stablehlo.tanh %old : !rows
  %y = stablehlo.dynamic_update_slice %x, %new, %to, %to : (!whole, !rows, !at, !at) -> !whole
  return %y : !whole
}
