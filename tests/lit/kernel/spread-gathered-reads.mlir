// RUN: faltung-opt %s --kernel-convert-stablehlo --kernel-fuse --kernel-spread-gathered-reads | FileCheck %s

// CHECK: %[[SPREAD:.*]] = kernel.map : tensor<32xf32>
// CHECK: tensor.extract %arg1
// CHECK: kernel.map : tensor<100x32xf32>
// CHECK-NEXT: ^bb0(%{{.*}}: index, %[[CHANNEL:.*]]: index):
// CHECK: tensor.extract %[[SPREAD]][%[[CHANNEL]]]
func.func @main(%x: tensor<100x32xf32>, %mean: tensor<8xf32>) -> tensor<100x32xf32> {
  %groups = stablehlo.broadcast_in_dim %mean, dims = [1] : (tensor<8xf32>) -> tensor<100x8x4xf32>
  %channels = stablehlo.reshape %groups : (tensor<100x8x4xf32>) -> tensor<100x32xf32>
  %y = stablehlo.subtract %x, %channels : tensor<100x32xf32>
  return %y : tensor<100x32xf32>
}
