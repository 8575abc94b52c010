// RUN: faltung-opt %s --kernel-convert-stablehlo --cpu-outline-kernels | FileCheck %s

// CHECK-LABEL: func.func @main
// CHECK-NEXT: %[[A:.*]] = call @map_0(%arg0, %arg1)
// CHECK-NEXT: %[[B:.*]] = call @map_0(%arg1, %[[A]])
// Reading one tensor twice is another kernel, and so is another op.
// CHECK-NEXT: %[[C:.*]] = call @map_1(%[[B]])
// CHECK-NEXT: %[[D:.*]] = call @map_2(%[[C]], %arg0)
// CHECK-NEXT: %[[ONES:.*]] = call @map_3()
// CHECK-NEXT: return %[[D]], %[[ONES]]
// CHECK: func.func private @map_0(%arg0: tensor<8xf32>, %arg1: tensor<8xf32>) -> tensor<8xf32> attributes {host.kernel}
// CHECK-NEXT: kernel.map
// CHECK-NOT: math.exp
func.func @main(%x: tensor<8xf32>, %y: tensor<8xf32>) -> (tensor<8xf32>, tensor<9999xf32>) {
  %a = stablehlo.subtract %x, %y : tensor<8xf32> loc("first")
  %b = stablehlo.subtract %y, %a : tensor<8xf32> loc("second")
  %c = stablehlo.subtract %b, %b : tensor<8xf32>
  %d = stablehlo.add %c, %x : tensor<8xf32>
  %unused = stablehlo.exponential %x : tensor<8xf32>
  %ones = stablehlo.constant dense<1.0> : tensor<9999xf32>
  return %d, %ones : tensor<8xf32>, tensor<9999xf32>
}
