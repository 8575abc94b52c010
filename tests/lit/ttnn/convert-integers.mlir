// RUN: faltung-opt --convert-stablehlo-to-ttnn %s | FileCheck %s

// CHECK-LABEL: @bytes_wrap_around(%arg0: tensor<4xi32> {ttnn.model_type = i8}
// CHECK:       "add"
// CHECK-NEXT:  "bitwise_left_shift" {{.*}} {scalar = 2.4
// CHECK-NEXT:  "bitwise_right_shift" {{.*}} {scalar = 2.4
func.func @bytes_wrap_around(%x: tensor<4xi8>) -> tensor<4xi8> {
  %y = stablehlo.add %x, %x : tensor<4xi8>
  return %y : tensor<4xi8>
}

// CHECK-LABEL: @a_large_integer_is_no_scalar
// CHECK:       %[[C:.*]] = ttnn.full {{.*}} -> tensor<1x1x1x1xui32>
// CHECK:       "bitwise_xor" %{{.*}}, %[[C]]
func.func @a_large_integer_is_no_scalar(%x: tensor<4xui32>) -> tensor<4xui32> {
  %c = stablehlo.constant dense<2147483649> : tensor<4xui32>
  %y = stablehlo.xor %x, %c : tensor<4xui32>
  return %y : tensor<4xui32>
}

// CHECK-LABEL: @a_count_may_be_out_of_range
// CHECK:       %[[INSIDE:.*]] = ttnn.elementwise "eq"
// CHECK:       %[[Y:.*]] = ttnn.elementwise "logical_right_shift"
// CHECK-NEXT:  "multiply" %[[Y]], %[[INSIDE]]
func.func @a_count_may_be_out_of_range(%x: tensor<4xi32>, %n: tensor<4xi32>) -> tensor<4xi32> {
  %y = stablehlo.shift_right_logical %x, %n : tensor<4xi32>
  return %y : tensor<4xi32>
}
