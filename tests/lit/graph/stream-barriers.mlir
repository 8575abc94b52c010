// Two tensors of 8 MiB stand before sums over their whole axis. What becomes of them depends on
// the budget and on the back end.
// RUN: faltung-opt %s --stream=budget=10000000 | FileCheck %s --check-prefix=PLACE
// RUN: faltung-opt %s --stream='budget=3000000 files=true' | FileCheck %s --check-prefix=FILE
// RUN: faltung-opt %s --stream=budget=3000000 | FileCheck %s --check-prefix=AGAIN

!x = tensor<1x32x65536xf32>
!w = tensor<32x32x3xf32>

// PLACE: kept = "in place"
// PLACE: %[[A:.*]] = stablehlo.convolution(%arg0, {{.*}} -> tensor<1x32x65536xf32>
// PLACE: stablehlo.reduce(%[[A]]
// PLACE: %[[KEPT:.*]] = stablehlo.transpose %[[A]], dims = [0, 2, 1]
// PLACE: stablehlo.while({{.*}}, %[[STATE:[^ ]*]] = %[[KEPT]],
// PLACE-NOT: faltung.unset
// PLACE: stablehlo.dynamic_slice %[[STATE]]
// PLACE: stablehlo.convolution
// PLACE: stablehlo.dynamic_update_slice %[[STATE]]
// PLACE: stablehlo.reduce{{.*}}(tensor<1x32x65536xf32>

// FILE: kept = "file"{{.*}} kept = "file"
// FILE: %[[FIRST:.*]]:3 = stablehlo.while{{.*}}faltung.in_file = array<i64: 1>
// FILE: stablehlo.convolution
// FILE: stablehlo.reduce
// FILE: %[[SECOND:.*]]:3 = stablehlo.while{{.*}}faltung.in_file = array<i64: 1>
// FILE: stablehlo.dynamic_slice %[[FIRST]]#1
// FILE: stablehlo.convolution
// FILE: stablehlo.reduce
// FILE: stablehlo.while
// FILE: stablehlo.dynamic_slice %[[SECOND]]#1
// FILE-NOT: stablehlo.convolution

// AGAIN: kept = "again"{{.*}} kept = "again"
// AGAIN: stablehlo.while{{.*}} : tensor<i64>, tensor<1xf32> attributes
// AGAIN: stablehlo.convolution
// AGAIN: stablehlo.while{{.*}} : tensor<i64>, tensor<1xf32> attributes
// AGAIN-COUNT-2: stablehlo.convolution
// AGAIN: stablehlo.while{{.*}} : tensor<i64>, tensor<1x32x65536xf32> attributes
// AGAIN-COUNT-2: stablehlo.convolution
func.func @main(%x: !x, %w: !w {faltung.argument_type = "parameter"}) -> !x {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %a = stablehlo.convolution(%x, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {pad = [[1, 1]]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (!x, !w) -> !x
  %n_sum = stablehlo.reduce(%a init: %zero) applies stablehlo.add across dimensions = [1, 2] : (!x, tensor<f32>) -> tensor<1xf32>
  %n_sums = stablehlo.broadcast_in_dim %n_sum, dims = [0] : (tensor<1xf32>) -> !x
  %n = stablehlo.divide %a, %n_sums : !x
  %b = stablehlo.convolution(%n, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {pad = [[1, 1]]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (!x, !w) -> !x
  %m_sum = stablehlo.reduce(%b init: %zero) applies stablehlo.add across dimensions = [1, 2] : (!x, tensor<f32>) -> tensor<1xf32>
  %m_sums = stablehlo.broadcast_in_dim %m_sum, dims = [0] : (tensor<1xf32>) -> !x
  %m = stablehlo.divide %b, %m_sums : !x
  return %m : !x
}
