// RUN: faltung-opt --ttnn-expand-ops %s | FileCheck %s

// CHECK-LABEL:   @f32_is_pooled_by_slices
// CHECK-COUNT-2: stablehlo.slice
// CHECK:         stablehlo.maximum
// CHECK-NOT:     reduce_window
func.func @f32_is_pooled_by_slices(%x: tensor<4xf32>) -> tensor<3xf32> {
  %init = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %y = "stablehlo.reduce_window"(%x, %init) <{window_dimensions = array<i64: 2>}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = stablehlo.maximum %a, %b : tensor<f32>
    stablehlo.return %c : tensor<f32>
  }) : (tensor<4xf32>, tensor<f32>) -> tensor<3xf32>
  return %y : tensor<3xf32>
}

// CHECK-LABEL: @bf16_is_left_to_the_library
// CHECK:       stablehlo.reduce_window
func.func @bf16_is_left_to_the_library(%x: tensor<4xbf16>) -> tensor<3xbf16> {
  %init = stablehlo.constant dense<0xFF80> : tensor<bf16>
  %y = "stablehlo.reduce_window"(%x, %init) <{window_dimensions = array<i64: 2>}> ({
  ^bb0(%a: tensor<bf16>, %b: tensor<bf16>):
    %c = stablehlo.maximum %a, %b : tensor<bf16>
    stablehlo.return %c : tensor<bf16>
  }) : (tensor<4xbf16>, tensor<bf16>) -> tensor<3xbf16>
  return %y : tensor<3xbf16>
}

// Three doublings and the start, in f32.
// CHECK-LABEL:   @cumulative_sum
// CHECK-COUNT-4: stablehlo.add {{.*}}xf32>
// CHECK-NOT:     stablehlo.add
func.func @cumulative_sum(%x: tensor<8xbf16>) -> tensor<8xbf16> {
  %init = stablehlo.constant dense<0.0> : tensor<bf16>
  %y = "stablehlo.reduce_window"(%x, %init) <{window_dimensions = array<i64: 8>,
      padding = dense<[[7, 0]]> : tensor<1x2xi64>}> ({
  ^bb0(%a: tensor<bf16>, %b: tensor<bf16>):
    %c = stablehlo.add %a, %b : tensor<bf16>
    stablehlo.return %c : tensor<bf16>
  }) : (tensor<8xbf16>, tensor<bf16>) -> tensor<8xbf16>
  return %y : tensor<8xbf16>
}

// CHECK-LABEL: @largest_of_i64
// CHECK:       dense<-2147483648> : tensor<i64>
func.func @largest_of_i64(%x: tensor<4xi64>) -> tensor<i64> {
  %init = stablehlo.constant dense<-9223372036854775808> : tensor<i64>
  %y = stablehlo.reduce(%x init: %init) applies stablehlo.maximum across dimensions = [0]
      : (tensor<4xi64>, tensor<i64>) -> tensor<i64>
  return %y : tensor<i64>
}

// CHECK-LABEL:   @f32_is_sorted_by_halves
// CHECK-COUNT-2: ttnn.sort
// CHECK:         ttnn.gather {{.*}} -> tensor<1x1x3x2xf32>
func.func @f32_is_sorted_by_halves(%x: tensor<3x9xf32>) -> tensor<3x2xf32> {
  %y:2 = chlo.top_k(%x, k = 2) : tensor<3x9xf32> -> (tensor<3x2xf32>, tensor<3x2xi32>)
  return %y#0 : tensor<3x2xf32>
}

// CHECK-LABEL: @sign_of_integers_and_a_size
// CHECK:       stablehlo.minimum
// CHECK:       stablehlo.maximum
// CHECK:       stablehlo.constant dense<4> : tensor<i32>
func.func @sign_of_integers_and_a_size(%x: tensor<4xi32>) -> (tensor<4xi32>, tensor<i32>) {
  %y = stablehlo.sign %x : tensor<4xi32>
  %n = stablehlo.get_dimension_size %x, dim = 0 : (tensor<4xi32>) -> tensor<i32>
  return %y, %n : tensor<4xi32>, tensor<i32>
}

// CHECK-LABEL: @part_of_a_row
// CHECK:       %[[PART:.*]] = stablehlo.slice %arg0 [0:10, 0:4]
// CHECK:       "stablehlo.gather"(%[[PART]],
func.func @part_of_a_row(%table: tensor<10x8xf32>, %i: tensor<3xi32>) -> tensor<3x4xf32> {
  %y = "stablehlo.gather"(%table, %i) <{slice_sizes = array<i64: 1, 4>,
      dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0],
                                            start_index_map = [0], index_vector_dim = 1>}>
      : (tensor<10x8xf32>, tensor<3xi32>) -> tensor<3x4xf32>
  return %y : tensor<3x4xf32>
}
