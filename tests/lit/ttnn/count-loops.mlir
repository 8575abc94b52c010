// RUN: faltung-opt --ttnn-count-loops %s | FileCheck %s

// 10, 7, 4 and 1 are four trips, and leave -2.
// CHECK-LABEL: @down_to_a_limit_in_the_state
// CHECK:       %[[END:.*]] = stablehlo.constant dense<-2> : tensor<i32>
// CHECK:       stablehlo.while
// CHECK:       %[[TRIPS:.*]] = stablehlo.constant dense<4> : tensor<i64>
// CHECK-NEXT:  stablehlo.compare LT, %{{.*}}, %[[TRIPS]]
// CHECK:       return %[[END]]
func.func @down_to_a_limit_in_the_state(%x: tensor<i32>) -> (tensor<i32>, tensor<i32>) {
  %start = stablehlo.constant dense<10> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %three = stablehlo.constant dense<3> : tensor<i32>
  %0:3 = stablehlo.while(%i = %start, %limit = %one, %sum = %x) : tensor<i32>, tensor<i32>, tensor<i32> cond {
    %more = stablehlo.compare GE, %i, %limit : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %next = stablehlo.subtract %i, %three : tensor<i32>
    %total = stablehlo.add %sum, %i : tensor<i32>
    stablehlo.return %next, %limit, %total : tensor<i32>, tensor<i32>, tensor<i32>
  }
  return %0#0, %0#2 : tensor<i32>, tensor<i32>
}

// CHECK-LABEL: @steps_over_its_limit
// CHECK:       stablehlo.compare NE
func.func @steps_over_its_limit() -> tensor<i8> {
  %two = stablehlo.constant dense<2> : tensor<i8>
  %seven = stablehlo.constant dense<7> : tensor<i8>
  %0 = stablehlo.while(%i = %two) : tensor<i8> cond {
    %more = stablehlo.compare NE, %i, %seven : (tensor<i8>, tensor<i8>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %next = stablehlo.add %i, %two : tensor<i8>
    stablehlo.return %next : tensor<i8>
  }
  return %0 : tensor<i8>
}
