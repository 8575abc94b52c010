// RUN: faltung-opt %s --kernel-convert-stablehlo --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: func @while
// CHECK: scf.while {{.*}} : (tensor<i32>) -> tensor<i32>
// CHECK: arith.cmpi ult
// CHECK: %[[GOES_ON:.*]] = tensor.extract %{{.*}}[] : tensor<i1>
// CHECK-NEXT: scf.condition(%[[GOES_ON]])
// CHECK: arith.addi
func.func @while(%start: tensor<ui32>, %end: tensor<ui32>) -> tensor<ui32> {
  %0 = stablehlo.while(%i = %start) : tensor<ui32>
  cond {
    %less = stablehlo.compare LT, %i, %end : (tensor<ui32>, tensor<ui32>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  } do {
    %twice = stablehlo.add %i, %i : tensor<ui32>
    stablehlo.return %twice : tensor<ui32>
  }
  return %0 : tensor<ui32>
}

// The comparison is unsigned, so a negative index takes the last branch.
// CHECK-LABEL: func @case
// CHECK-SAME: %[[X:arg1]]: tensor<2xf32>, %[[Y:arg2]]: tensor<2xf32>
// CHECK: arith.cmpi ult, %{{.*}}, %c1_i64
// CHECK: scf.if
// CHECK-NEXT: scf.yield %[[X]]
// CHECK-NEXT: } else {
// CHECK-NEXT: scf.yield %[[Y]]
func.func @case(%i: tensor<i32>, %x: tensor<2xf32>, %y: tensor<2xf32>) -> tensor<2xf32> {
  %0 = "stablehlo.case"(%i) ({
    stablehlo.return %x : tensor<2xf32>
  }, {
    stablehlo.return %y : tensor<2xf32>
  }) : (tensor<i32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}
