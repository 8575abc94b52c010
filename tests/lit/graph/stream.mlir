// RUN: faltung-opt %s --split-input-file --stream=budget=16384 | FileCheck %s

!x = tensor<1x8x4096xf32>
!w = tensor<8x8x3xf32>

// The second layer reaches two rows back, which the state holds with channels last.
// CHECK: faltung.streaming = [{carried = 64 : i64, dimension = 2 : i64, {{.*}} kind = "region"
// CHECK-LABEL: @history
// CHECK: stablehlo.while(%[[T:[^ ]*]] = %{{[^,]*}}, %[[OUT:[^ ]*]] = %{{[^,]*}}, %[[OLD:[^ ]*]] = %{{[^,]*}})
// CHECK-SAME: tensor<i64>, tensor<1x8x4096xf32>, tensor<1x2x8xf32>
// CHECK-SAME: faltung.steps = {{.*}}, faltung.unset = array<i64: 1>
// CHECK: stablehlo.dynamic_slice %arg0
// CHECK: %[[A:.*]] = stablehlo.convolution{{.*}} window = {} {{.*}} -> tensor<1x8x[[#N:]]xf32>
// CHECK: %[[KEPT:.*]] = stablehlo.transpose %[[A]], dims = [0, 2, 1]
// CHECK: stablehlo.concatenate %[[OLD]], %[[KEPT]], dim = 1
// CHECK: stablehlo.select
// CHECK: stablehlo.convolution{{.*}} window = {} {{.*}}(tensor<1x8x[[#N+2]]xf32>, {{.*}} -> tensor<1x8x[[#N]]xf32>
// CHECK: %[[NEW:.*]] = stablehlo.slice %[[KEPT]] [0:1, [[#N-2]]:[[#N]], 0:8]
// CHECK: %[[WRITTEN:.*]] = stablehlo.dynamic_update_slice %[[OUT]]
// CHECK: stablehlo.return %{{.*}}, %[[WRITTEN]], %[[NEW]]
// CHECK-NOT: stablehlo.convolution
func.func @history(%x: !x, %w: !w {faltung.argument_type = "parameter"}) -> !x {
  %a = stablehlo.convolution(%x, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {pad = [[2, 0]]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (!x, !w) -> !x
  %b = stablehlo.convolution(%a, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {pad = [[2, 0]]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (!x, !w) -> !x
  return %b : !x
}

// -----

!x = tensor<1x8x4096xf32>
!w = tensor<8x8x3xf32>
!padded = tensor<1x8x4098xf32>

// Edge padding copies a row that is at hand, and costs no state beyond the window's.
// CHECK-LABEL: @edge
// CHECK: stablehlo.while{{.*}} : tensor<i64>, tensor<1x8x4096xf32>, tensor<1x2x8xf32> attributes
// CHECK: stablehlo.convolution
// CHECK: %[[ROWS:.*]] = stablehlo.concatenate
// CHECK: %[[WINDOW:.*]] = stablehlo.transpose %[[ROWS]]
// CHECK: %[[PADDED:.*]] = "stablehlo.gather"(%[[WINDOW]]
// CHECK: stablehlo.convolution(%[[PADDED]]
func.func @edge(%x: !x, %w: !w {faltung.argument_type = "parameter"}) -> !x {
  %a = stablehlo.convolution(%x, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {pad = [[1, 1]]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (!x, !w) -> !x
  %first = stablehlo.slice %a [0:1, 0:8, 0:1] : (!x) -> tensor<1x8x1xf32>
  %p = stablehlo.concatenate %first, %first, %a, dim = 2 : (tensor<1x8x1xf32>, tensor<1x8x1xf32>, !x) -> !padded
  %b = stablehlo.convolution(%p, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {pad = [[0, 0]]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (!padded, !w) -> !x
  return %b : !x
}

// -----

!x = tensor<1x8x4096xf32>
!w = tensor<8x8x3xf32>

// The skip connection waits for 300 rows, in a ring. The second layer is idle meanwhile.
// CHECK-LABEL: @skip
// CHECK: stablehlo.while({{.*}}, %[[RING:[^ ]*]] = %{{[^,]*}}) : {{.*}} tensor<1x384x8xf32> attributes {faltung.steps = 69
// CHECK: %[[A:.*]] = "stablehlo.if"
// CHECK: stablehlo.convolution
// CHECK: {faltung.steps = 65
// CHECK: stablehlo.remainder
// CHECK: %[[FILLED:.*]] = stablehlo.dynamic_update_slice %[[RING]], %[[A]]
// CHECK: "stablehlo.if"
// CHECK: "stablehlo.gather"(%[[FILLED]], {{.*}} -> tensor<1x64x8xf32>
// CHECK: "stablehlo.gather"(%[[FILLED]], {{.*}} -> tensor<1x364x8xf32>
// CHECK: stablehlo.convolution
// CHECK: {faltung.steps = 64
// CHECK: stablehlo.return %{{.*}}, %[[FILLED]] :
func.func @skip(%x: !x, %w: !w {faltung.argument_type = "parameter"}) -> !x {
  %a = stablehlo.convolution(%x, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {pad = [[1, 1]]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (!x, !w) -> !x
  %b = stablehlo.convolution(%a, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {rhs_dilate = [150], pad = [[0, 300]]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (!x, !w) -> !x
  %c = stablehlo.add %a, %b : !x
  return %c : !x
}

// -----

!x = tensor<1x8x4096xf32>
!w = tensor<8x8x3xf32>

// A sum over the axis is gathered slab by slab.
// CHECK: {kind = "barrier", op = "reduce"
// CHECK-LABEL: @total
// CHECK: %[[LOOP:.*]]:2 = stablehlo.while({{.*}}, %[[SUM:[^ ]*]] = %{{[^,]*}}) : tensor<i64>, tensor<1x8xf32>
// CHECK: %[[A:.*]] = stablehlo.convolution
// CHECK: %[[VALID:.*]] = stablehlo.select %{{.*}}, %[[A]]
// CHECK: %[[SHARE:.*]] = stablehlo.reduce(%[[VALID]]
// CHECK: stablehlo.add %[[SUM]], %[[SHARE]]
// CHECK: return %[[LOOP]]#1
func.func @total(%x: !x, %w: !w {faltung.argument_type = "parameter"}) -> tensor<1x8xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %a = stablehlo.convolution(%x, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {pad = [[1, 1]]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (!x, !w) -> !x
  %sum = stablehlo.reduce(%a init: %zero) applies stablehlo.add across dimensions = [2] : (!x, tensor<f32>) -> tensor<1x8xf32>
  return %sum : tensor<1x8xf32>
}

// -----

!x = tensor<1x8x64xf32>
!w = tensor<8x8x3xf32>

// CHECK-NOT: faltung.streaming
// CHECK-LABEL: @fits
// CHECK-NOT: stablehlo.while
func.func @fits(%x: !x, %w: !w {faltung.argument_type = "parameter"}) -> !x {
  %a = stablehlo.convolution(%x, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {pad = [[1, 1]]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (!x, !w) -> !x
  %b = stablehlo.convolution(%a, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {pad = [[1, 1]]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (!x, !w) -> !x
  return %b : !x
}

// -----

!q = tensor<1x8x4096x!quant.uniform<i8:f32, 0.1:3>>
!w = tensor<8x8x3x!quant.uniform<i8:f32, 0.1>>

// No constant could pad a quantised tensor or start its history, so it stays whole.
// CHECK-LABEL: @quantised
// CHECK-NOT: stablehlo.while
func.func @quantised(%x: !q, %w: !w {faltung.argument_type = "parameter"}) -> !q {
  %a = stablehlo.convolution(%x, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {pad = [[1, 1]]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (!q, !w) -> !q
  %b = stablehlo.convolution(%a, %w) dim_numbers = [b, f, 0]x[o, i, 0]->[b, f, 0], window = {pad = [[1, 1]]}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (!q, !w) -> !q
  return %b : !q
}
