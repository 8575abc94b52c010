// RUN: faltung-opt %s --simplify --stream=budget=4096 | FileCheck %s

// CHECK-LABEL: func @from_numbers
// CHECK-NOT: {{floor|tensor<200x64xf32>}}
// CHECK: stablehlo.while
// CHECK-NOT: {{floor|tensor<200x64xf32>}}
func.func @from_numbers(%x: tensor<200x2xf32>, %w: tensor<2x64xf32>, %given: tensor<400xf32>) -> tensor<400x2xf32> {
  %wide = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (tensor<200x2xf32>, tensor<2x64xf32>) -> tensor<200x64xf32>
  %positions = stablehlo.iota dim = 0 : tensor<400xf32>
  %two = stablehlo.constant dense<2.0> : tensor<400xf32>
  %scaled = stablehlo.divide %positions, %two : tensor<400xf32>
  %floored = stablehlo.floor %scaled : tensor<400xf32>
  %rows = stablehlo.convert %floored : (tensor<400xf32>) -> tensor<400xi32>
  %table = stablehlo.broadcast_in_dim %rows, dims = [0] : (tensor<400xi32>) -> tensor<400x1xi32>
  %resized = "stablehlo.gather"(%wide, %table) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 64>}> : (tensor<200x64xf32>, tensor<400x1xi32>) -> tensor<400x64xf32>
  %y = stablehlo.dot_general %resized, %w, contracting_dims = [1] x [1] : (tensor<400x64xf32>, tensor<2x64xf32>) -> tensor<400x2xf32>
  return %y : tensor<400x2xf32>
}

// CHECK-LABEL: func @from_an_input
// CHECK: stablehlo.floor
func.func @from_an_input(%x: tensor<200x2xf32>, %w: tensor<2x64xf32>, %given: tensor<400xf32>) -> tensor<400x2xf32> {
  %wide = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (tensor<200x2xf32>, tensor<2x64xf32>) -> tensor<200x64xf32>
  %positions = stablehlo.iota dim = 0 : tensor<400xf32>
  %scaled = stablehlo.divide %positions, %given : tensor<400xf32>
  %floored = stablehlo.floor %scaled : tensor<400xf32>
  %rows = stablehlo.convert %floored : (tensor<400xf32>) -> tensor<400xi32>
  %table = stablehlo.broadcast_in_dim %rows, dims = [0] : (tensor<400xi32>) -> tensor<400x1xi32>
  %resized = "stablehlo.gather"(%wide, %table) <{dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 64>}> : (tensor<200x64xf32>, tensor<400x1xi32>) -> tensor<400x64xf32>
  %y = stablehlo.dot_general %resized, %w, contracting_dims = [1] x [1] : (tensor<400x64xf32>, tensor<2x64xf32>) -> tensor<400x2xf32>
  return %y : tensor<400x2xf32>
}
