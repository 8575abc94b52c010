// RUN: faltung-opt %s --split-input-file --cpu-planning-pipeline --cpu-chain-convolutions | FileCheck %s

// CHECK-LABEL: @large
// CHECK-COUNT-2: kernel.pack_filter
// CHECK: %[[RESULT:.*]] = cpu.chain in {{[0-9]+}} tasks
// CHECK-NEXT: %[[MIDDLE:.*]] = kernel.conv {{.*}}owns_results
// CHECK: %[[LAST:.*]] = kernel.conv
// CHECK-NOT: owns_results
// CHECK: tensor.extract %[[MIDDLE]]
// CHECK: kernel.yield %[[LAST]]
// CHECK: return %[[RESULT]]
!wide = tensor<100000x96xf32>
module attributes {cpu.target = "x86-64-v3"} {
func.func @large(%x: tensor<100000x16xf32>, %up: tensor<16x96xf32>, %down: tensor<96x16xf32>) -> tensor<100000x16xf32> {
  %a = stablehlo.dot %x, %up : (tensor<100000x16xf32>, tensor<16x96xf32>) -> !wide
  %y = stablehlo.dot %a, %down : (!wide, tensor<96x16xf32>) -> tensor<100000x16xf32>
  return %y : tensor<100000x16xf32>
}
}

// -----

// CHECK-LABEL: @in_the_cache_anyway
// CHECK-NOT: cpu.chain
!wide = tensor<1000x96xf32>
module attributes {cpu.target = "x86-64-v3"} {
func.func @in_the_cache_anyway(%x: tensor<1000x16xf32>, %up: tensor<16x96xf32>, %down: tensor<96x16xf32>) -> tensor<1000x16xf32> {
  %a = stablehlo.dot %x, %up : (tensor<1000x16xf32>, tensor<16x96xf32>) -> !wide
  %y = stablehlo.dot %a, %down : (!wide, tensor<96x16xf32>) -> tensor<1000x16xf32>
  return %y : tensor<1000x16xf32>
}
}

// -----

// CHECK-LABEL: @read_in_another_order
// CHECK-NOT: cpu.chain
!wide = tensor<100000x96xf32>
module attributes {cpu.target = "x86-64-v3"} {
func.func @read_in_another_order(%x: tensor<100000x16xf32>, %up: tensor<16x96xf32>, %down: tensor<96x16xf32>) -> tensor<100000x16xf32> {
  %a = stablehlo.dot %x, %up : (tensor<100000x16xf32>, tensor<16x96xf32>) -> !wide
  %b = stablehlo.reverse %a, dims = [0] : !wide
  %y = stablehlo.dot %b, %down : (!wide, tensor<96x16xf32>) -> tensor<100000x16xf32>
  return %y : tensor<100000x16xf32>
}
}

// -----

// Blocks of three rows would give one core 30 of the 56, and the other 26.
// CHECK-LABEL: @even_shares
// CHECK: cpu.chain in 2 tasks
// CHECK: #cpu.plan<sliding, {{.*}} block = [1, {{1|2|4|7}}, 56]
module attributes {cpu.target = "x86-64-v3", cpu.cores = 2} {
func.func @even_shares(%x: tensor<1x112x112x16xf32>, %up: tensor<1x1x16x96xf32>, %w: tensor<3x3x1x96xf32>) -> tensor<1x56x56x96xf32> {
  %a = stablehlo.convolution(%x, %up) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x112x112x16xf32>, tensor<1x1x16x96xf32>) -> tensor<1x112x112x96xf32>
  %y = stablehlo.convolution(%a, %w) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {stride = [2, 2], pad = [[1, 1], [1, 1]]} {batch_group_count = 1 : i64, feature_group_count = 96 : i64} : (tensor<1x112x112x96xf32>, tensor<3x3x1x96xf32>) -> tensor<1x56x56x96xf32>
  return %y : tensor<1x56x56x96xf32>
}
}
