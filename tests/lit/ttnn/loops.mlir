// RUN: faltung-opt --ttnn-pipeline %s 2>&1 | FileCheck %s --implicit-check-not remark --implicit-check-not permute

// The weight goes to the device before the loop, the history stays there, and the result on the
// host. Indices stay StableHLO.
// CHECK-LABEL: @main
// CHECK-NEXT:  %[[W:.*]]:2 = call @main_prepare(%arg1)
// CHECK:       stablehlo.while{{.*}} : tensor<i64>, tensor<1x32xf32, "row_major">, tensor<8x32xf32, "torch">
// CHECK:       %[[AT:.*]] = stablehlo.multiply
// CHECK:       ttnn.slice_rows %{{.*}}, %[[AT]] {dim = 2 : i64} {{.*}} -> tensor<1x1x2x32xf32, "torch">
// CHECK:       "stablehlo.if"
// CHECK:       ttnn.gather_rows {{.*}} {dim = 2 : i64} {{.*}} "row_major">
// CHECK:       ttnn.select_rows {{.*}} {dim = 2 : i64, fill = 0.000000e+00 : f64} {{.*}} "row_major">
// CHECK:       ttnn.linear %{{.*}}, %[[W]]#
// CHECK:       ttnn.update_rows {{.*}} -> tensor<1x1x8x32xf32, "torch">
func.func @main(%x: tensor<8x32xf32>, %w: tensor<32x32xf32> {faltung.argument_type = "parameter"})
    -> tensor<8x32xf32> {
  %c0 = stablehlo.constant dense<0> : tensor<i64>
  %c1 = stablehlo.constant dense<1> : tensor<i64>
  %c2 = stablehlo.constant dense<2> : tensor<i64>
  %c4 = stablehlo.constant dense<4> : tensor<i64>
  %none = stablehlo.constant dense<0.0> : tensor<1x32xf32>
  %unset = stablehlo.constant dense<0.0> : tensor<8x32xf32>
  %loop:3 = stablehlo.while(%t = %c0, %history = %none, %y = %unset)
      : tensor<i64>, tensor<1x32xf32>, tensor<8x32xf32> cond {
    %more = stablehlo.compare LT, %t, %c4 : (tensor<i64>, tensor<i64>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %at = stablehlo.multiply %t, %c2 : tensor<i64>
    %slab = stablehlo.dynamic_slice %x, %at, %c0, sizes = [2, 32]
        : (tensor<8x32xf32>, tensor<i64>, tensor<i64>) -> tensor<2x32xf32>
    %zeros = stablehlo.constant dense<0.0> : tensor<2x32xf32>
    %busy = stablehlo.compare GE, %t, %c1 : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %found = "stablehlo.if"(%busy) ({
      %joined = stablehlo.concatenate %history, %slab, dim = 0
          : (tensor<1x32xf32>, tensor<2x32xf32>) -> tensor<3x32xf32>
      %offsets = stablehlo.iota dim = 0 : tensor<2xi64>
      %ts = stablehlo.broadcast_in_dim %t, dims = [] : (tensor<i64>) -> tensor<2xi64>
      %rows = stablehlo.multiply %ts, %offsets : tensor<2xi64>
      %picked = "stablehlo.gather"(%joined, %rows) <{slice_sizes = array<i64: 1, 32>,
          dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0],
                                                start_index_map = [0], index_vector_dim = 1>}>
          : (tensor<3x32xf32>, tensor<2xi64>) -> tensor<2x32xf32>
      %valid = stablehlo.compare LE, %rows, %offsets : (tensor<2xi64>, tensor<2xi64>) -> tensor<2xi1>
      %mask = stablehlo.broadcast_in_dim %valid, dims = [0] : (tensor<2xi1>) -> tensor<2x32xi1>
      %masked = stablehlo.select %mask, %picked, %zeros : tensor<2x32xi1>, tensor<2x32xf32>
      %product = stablehlo.dot_general %masked, %w, contracting_dims = [1] x [0]
          : (tensor<2x32xf32>, tensor<32x32xf32>) -> tensor<2x32xf32>
      stablehlo.return %product : tensor<2x32xf32>
    }, {
      stablehlo.return %zeros : tensor<2x32xf32>
    }) : (tensor<i1>) -> tensor<2x32xf32>
    %last = stablehlo.slice %slab [1:2, 0:32] : (tensor<2x32xf32>) -> tensor<1x32xf32>
    %written = stablehlo.dynamic_update_slice %y, %found, %at, %c0
        : (tensor<8x32xf32>, tensor<2x32xf32>, tensor<i64>, tensor<i64>) -> tensor<8x32xf32>
    %next = stablehlo.add %t, %c1 : tensor<i64>
    stablehlo.return %next, %last, %written : tensor<i64>, tensor<1x32xf32>, tensor<8x32xf32>
  }
  return %loop#2 : tensor<8x32xf32>
}
