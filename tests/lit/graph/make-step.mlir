// RUN: faltung-opt %s --split-input-file --make-step=dimension=2 | FileCheck %s

!x = tensor<1x8x64xf32>
!w = tensor<8x8x3xf32>
!y = tensor<1x8x32xf32>

// Ports are the dimension, the slab and the first position. A stride of 2 takes two rows a step.
// CHECK-LABEL: @strided
// CHECK-SAME: (%arg0: tensor<1x8x2xf32>, %arg1: {{.*}}, %arg2: tensor<i64>, %arg3: tensor<i64>,
// CHECK-SAME: %arg4: tensor<1x8x6xf32> {faltung.state}, %arg5: tensor<1x1x8xf32> {faltung.state})
// CHECK-SAME: -> (tensor<1x8x1xf32>, tensor<1xi64>, tensor<1x8x6xf32>, tensor<1x1x8xf32>)
// CHECK-SAME: ports = [array<i64: 2, 2, 0>, array<i64: 2, 1, -1>]
// CHECK-NOT: stablehlo.while
// CHECK: stablehlo.convolution{{.*}}(tensor<1x8x4xf32>, {{.*}} -> tensor<1x8x2xf32>
// CHECK: stablehlo.convolution{{.*}}(tensor<1x8x3xf32>, {{.*}} -> tensor<1x8x1xf32>
func.func @strided(%x: !x, %w: !w {faltung.argument_type = "parameter"}) -> !y {
  %a = stablehlo.convolution(%x, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {pad = [[1, 1]]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (!x, !w) -> !x
  %b = stablehlo.convolution(%a, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {stride = [2], pad = [[1, 1]]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (!x, !w) -> !y
  return %b : !y
}

// -----

// A row of a crop exists only once three more have come.
// CHECK-LABEL: @crop
// CHECK-SAME: ports = [array<i64: 2, 1, 0>, array<i64: 2, 1, -3>]
func.func @crop(%x: tensor<1x8x64xf32>) -> tensor<1x8x61xf32> {
  %y = stablehlo.slice %x [0:1, 0:8, 0:61] : (tensor<1x8x64xf32>) -> tensor<1x8x61xf32>
  return %y : tensor<1x8x61xf32>
}

// -----

// A table keeps its ends and one period.
// CHECK-LABEL: @table
// CHECK-SAME: ports = [array<i64: 2, 1, 0>, array<i64: 2, 1, -1>]
// CHECK: %[[T:.*]] = stablehlo.constant dense<{{\[+}}9.0{{.*}}, 1.0{{.*}}, 2.0{{.*}}, 7.0{{.*}}> : tensor<1x1x4xf32>
// CHECK: "stablehlo.gather"(%[[T]]
func.func @table(%x: tensor<1x1x12xf32>) -> tensor<1x1x12xf32> {
  %t = stablehlo.constant dense<[[[9., 1., 2., 1., 2., 1., 2., 1., 2., 1., 2., 7.]]]> : tensor<1x1x12xf32>
  %y = stablehlo.multiply %x, %t : tensor<1x1x12xf32>
  return %y : tensor<1x1x12xf32>
}
