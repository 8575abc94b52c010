// RUN: faltung-opt %s --split-input-file --triton-pipeline | FileCheck %s

// The counter takes the values 1, 3, 5, 7 and 9. The scale never changes, so it is no state.
// CHECK-LABEL: @main
// CHECK: %[[STEPS:.*]] = arith.constant 5 : index
// CHECK: scf.for %[[STEP:.*]] = %{{.*}} to %[[STEPS]] {{.*}} -> (tensor<i32>, tensor<4xf32>) {
// CHECK: %[[FIRST:.*]] = arith.constant 2 : index
// CHECK: %[[BEGUN:.*]] = arith.cmpi sge, %[[STEP]], %[[FIRST]]
// CHECK: %[[TAKEN:.*]] = arith.andi %[[BEGUN]],
// CHECK: scf.if %[[TAKEN]]
func.func @main(%x: tensor<4xf32>, %scale: tensor<4xf32>) -> tensor<4xf32> {
  %one = stablehlo.constant dense<1> : tensor<i32>
  %two = stablehlo.constant dense<2> : tensor<i32>
  %four = stablehlo.constant dense<4> : tensor<i32>
  %ten = stablehlo.constant dense<10> : tensor<i32>
  %r:3 = stablehlo.while(%i = %one, %v = %x, %s = %scale) : tensor<i32>, tensor<4xf32>, tensor<4xf32>
  cond {
    %goes = stablehlo.compare LT, %i, %ten : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %goes : tensor<i1>
  } do {
    %late = stablehlo.compare GT, %i, %four : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %next = "stablehlo.if"(%late) ({
      %scaled = stablehlo.multiply %v, %s : tensor<4xf32>
      stablehlo.return %scaled : tensor<4xf32>
    }, {
      stablehlo.return %v : tensor<4xf32>
    }) : (tensor<i1>) -> tensor<4xf32>
    %j = stablehlo.add %i, %two : tensor<i32>
    stablehlo.return %j, %next, %s : tensor<i32>, tensor<4xf32>, tensor<4xf32>
  }
  return %r#1 : tensor<4xf32>
}

// -----

// CHECK-LABEL: @main
// CHECK-NOT: scf.for
// CHECK: scf.while
func.func @main(%start: tensor<i32>) -> tensor<i32> {
  %ten = stablehlo.constant dense<10> : tensor<i32>
  %r = stablehlo.while(%i = %start) : tensor<i32>
  cond {
    %goes = stablehlo.compare LT, %i, %ten : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %goes : tensor<i1>
  } do {
    %j = stablehlo.add %i, %i : tensor<i32>
    stablehlo.return %j : tensor<i32>
  }
  return %r : tensor<i32>
}
