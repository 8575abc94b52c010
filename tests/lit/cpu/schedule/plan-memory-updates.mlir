// RUN: faltung-opt %s --cpu-outline-kernels --cpu-plan-memory | FileCheck %s

// An argument and a tensor with a later use are copied; a dead one is updated where it is.
// CHECK-LABEL: func.func @faltung_run()
// CHECK-NEXT: host.copy 32 from <argument 0> to <result 0>
// CHECK-NEXT: host.dispatch @update_0 [#host.place<result 0>]
// CHECK-NEXT: host.dispatch @update_0 [#host.place<result 0>]
// CHECK-NEXT: host.copy 32 from <result 0> to <result 1>
// CHECK-NEXT: host.dispatch @update_0 [#host.place<result 1>]
// CHECK-NEXT: return
func.func @updates(%x: tensor<8xf32>) -> (tensor<8xf32>, tensor<8xf32>) {
  %a = kernel.update %x over [] : (tensor<8xf32>) -> tensor<8xf32> {
  ^bb0(%m: memref<8xf32>):
    kernel.yield
  }
  %b = kernel.update %a over [] : (tensor<8xf32>) -> tensor<8xf32> {
  ^bb0(%m: memref<8xf32>):
    kernel.yield
  }
  %c = kernel.update %b over [] : (tensor<8xf32>) -> tensor<8xf32> {
  ^bb0(%m: memref<8xf32>):
    kernel.yield
  }
  return %b, %c : tensor<8xf32>, tensor<8xf32>
}
