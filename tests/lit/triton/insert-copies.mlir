// RUN: faltung-opt %s --split-input-file --kernel-convert-stablehlo --triton-insert-copies | FileCheck %s

// An argument is copied before it is overwritten, and the copy is then overwritten again.
// CHECK-LABEL: @updates
// CHECK: %[[COPY:.*]] = kernel.map : tensor<8xf32>
// CHECK: %[[ONCE:.*]] = kernel.update %[[COPY]]
// CHECK-NOT: kernel.map
// CHECK: %[[TWICE:.*]] = kernel.update %[[ONCE]]
// CHECK-NOT: kernel.map
// CHECK: return %[[TWICE]]
func.func @updates(%x: tensor<8xf32>, %part: tensor<2xf32>, %at: tensor<i32>) -> tensor<8xf32> {
  %once = stablehlo.dynamic_update_slice %x, %part, %at : (tensor<8xf32>, tensor<2xf32>, tensor<i32>) -> tensor<8xf32>
  %twice = stablehlo.dynamic_update_slice %once, %part, %at : (tensor<8xf32>, tensor<2xf32>, tensor<i32>) -> tensor<8xf32>
  return %twice : tensor<8xf32>
}

// -----

// CHECK-LABEL: @still_needed
// CHECK: %[[Y:.*]] = kernel.map
// CHECK: arith.negf
// CHECK: %[[COPY:.*]] = kernel.map
// CHECK: %[[UPDATED:.*]] = kernel.update %[[COPY]]
// CHECK: %[[SECOND:.*]] = kernel.map
// CHECK-NOT: kernel.map
// CHECK: return %[[UPDATED]], %[[SECOND]], %[[Y]]
func.func @still_needed(%x: tensor<8xf32>, %part: tensor<2xf32>, %at: tensor<i32>) -> (tensor<8xf32>, tensor<8xf32>, tensor<8xf32>) {
  %y = stablehlo.negate %x : tensor<8xf32>
  %updated = stablehlo.dynamic_update_slice %y, %part, %at : (tensor<8xf32>, tensor<2xf32>, tensor<i32>) -> tensor<8xf32>
  return %updated, %y, %y : tensor<8xf32>, tensor<8xf32>, tensor<8xf32>
}
