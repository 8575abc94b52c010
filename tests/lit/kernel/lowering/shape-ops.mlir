// RUN: faltung-opt %s --kernel-convert-stablehlo --mlir-print-local-scope | FileCheck %s

// An axis that the reshape leaves alone keeps its plain index.
// CHECK-LABEL: func @reshape
// CHECK: ^bb0(%[[I:.*]]: index, %[[J:.*]]: index, %[[K:.*]]: index, %[[L:.*]]: index):
// CHECK-NEXT: %[[A:.*]] = affine.apply affine_map<(d0) -> (d0 floordiv 3)>(%[[I]])
// CHECK-NEXT: %[[B:.*]] = affine.apply affine_map<(d0) -> (d0 mod 3)>(%[[I]])
// CHECK-NEXT: %[[C:.*]] = affine.apply affine_map<(d0, d1) -> (d0 * 4 + d1)>(%[[K]], %[[L]])
// CHECK-NEXT: tensor.extract %{{.*}}[%[[A]], %[[B]], %[[J]], %[[C]]]
func.func @reshape(%x: tensor<2x3x5x8xf32>) -> tensor<6x5x2x4xf32> {
  %0 = stablehlo.reshape %x : (tensor<2x3x5x8xf32>) -> tensor<6x5x2x4xf32>
  return %0 : tensor<6x5x2x4xf32>
}

// CHECK-LABEL: func @transpose
// CHECK: ^bb0(%[[I:.*]]: index, %[[J:.*]]: index, %[[K:.*]]: index):
// CHECK-NEXT: tensor.extract %{{.*}}[%[[K]], %[[I]], %[[J]]]
func.func @transpose(%x: tensor<2x3x4xf32>) -> tensor<3x4x2xf32> {
  %0 = stablehlo.transpose %x, dims = [1, 2, 0] : (tensor<2x3x4xf32>) -> tensor<3x4x2xf32>
  return %0 : tensor<3x4x2xf32>
}

// The first axis is only cropped, so it needs no test.
// CHECK-LABEL: func @pad
// CHECK: %[[FILL:.*]] = tensor.extract %{{.*}}[]
// CHECK: %[[ROW:.*]] = affine.apply affine_map<(d0) -> (d0 + 1)>
// CHECK: %[[OFFSET:.*]] = affine.apply affine_map<(d0) -> (d0 - 2)>
// CHECK: arith.cmpi sge, %[[OFFSET]], %c0
// CHECK: arith.cmpi slt, %[[OFFSET]], %c7
// CHECK: scf.if
// CHECK-NEXT: %[[COLUMN:.*]] = affine.apply
// CHECK-NEXT: tensor.extract %{{.*}}[%[[ROW]], %[[COLUMN]]]
// CHECK: } else {
// CHECK-NEXT: scf.yield %[[FILL]]
// CHECK-NOT: scf.if
func.func @pad(%x: tensor<3x4xf32>, %fill: tensor<f32>) -> tensor<2x10xf32> {
  %0 = stablehlo.pad %x, %fill, low = [-1, 2], high = [0, 1], interior = [0, 1] : (tensor<3x4xf32>, tensor<f32>) -> tensor<2x10xf32>
  return %0 : tensor<2x10xf32>
}

// CHECK-LABEL: func @concatenate_is_a_balanced_tree
// CHECK: arith.cmpi slt, %{{.*}}, %c4
// CHECK: arith.cmpi slt, %{{.*}}, %c2
// CHECK: arith.cmpi slt, %{{.*}}, %c6
// CHECK-NOT: tensor<0xf32>
func.func @concatenate_is_a_balanced_tree(%x: tensor<2xf32>, %empty: tensor<0xf32>) -> tensor<8xf32> {
  %0 = stablehlo.concatenate %x, %x, %x, %x, %empty, dim = 0 : (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<0xf32>) -> tensor<8xf32>
  return %0 : tensor<8xf32>
}
