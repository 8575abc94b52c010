// RUN: faltung-opt %s --cpu-lower-vectors | FileCheck %s

// CHECK-LABEL: @relu
// CHECK-SAME: %[[X:.*]]: vector
// CHECK: %[[KEPT:.*]] = arith.cmpf ugt, %[[X]], %[[ZERO:[a-z_0-9]*]]
// CHECK: arith.select %[[KEPT]], %[[X]], %[[ZERO]]
func.func @relu(%x: vector<8xf32>) -> vector<8xf32> {
  %zero = arith.constant dense<0.0> : vector<8xf32>
  %y = arith.maximumf %zero, %x : vector<8xf32>
  return %y : vector<8xf32>
}

// CHECK-LABEL: @relu_of_a_sum
// CHECK-SAME: %[[X:[a-z0-9]*]]: vector<8xf32>, %[[BIAS:[a-z0-9]*]]: vector<8xf32>
// CHECK: %[[ZERO:.*]] = arith.constant dense<0.0
// CHECK: %[[TERM:.*]] = arith.addf %[[BIAS]], %[[ZERO]]
// CHECK: %[[BIASED:.*]] = arith.addf %[[X]], %[[TERM]]
// CHECK: %[[SUM:.*]] = arith.addf %[[BIASED]]
// CHECK: %[[BELOW:.*]] = arith.cmpf olt, %[[SUM]], %[[ZERO]]
// CHECK: arith.select %[[BELOW]], %[[ZERO]], %[[SUM]]
func.func @relu_of_a_sum(%x: vector<8xf32>, %bias: vector<8xf32>, %skip: vector<8xf32>) -> vector<8xf32> {
  %zero = arith.constant dense<0.0> : vector<8xf32>
  %biased = arith.addf %x, %bias : vector<8xf32>
  %sum = arith.addf %biased, %skip : vector<8xf32>
  %y = arith.maximumf %sum, %zero : vector<8xf32>
  return %y : vector<8xf32>
}

// CHECK-LABEL: @sums_that_keep_a_negative_zero
// CHECK-COUNT-2: arith.addf
// CHECK-NOT: arith.addf
// CHECK-COUNT-2: arith.cmpf ugt
func.func @sums_that_keep_a_negative_zero(%a: vector<8xf32>, %b: vector<8xf32>) -> (vector<8xf32>, vector<8xf32>, vector<8xf32>) {
  %zero = arith.constant dense<0.0> : vector<8xf32>
  %shared = arith.addf %a, %b : vector<8xf32>
  %fused = arith.addf %b, %b fastmath<contract> : vector<8xf32>
  %0 = arith.maximumf %shared, %zero : vector<8xf32>
  %1 = arith.maximumf %fused, %zero : vector<8xf32>
  return %0, %1, %shared : vector<8xf32>, vector<8xf32>, vector<8xf32>
}

// The maximum of the two zeros is the positive one, which a comparison cannot see.
// CHECK-LABEL: @negative_zero
// CHECK: arith.maximumf
func.func @negative_zero(%x: vector<8xf32>) -> vector<8xf32> {
  %zero = arith.constant dense<-0.0> : vector<8xf32>
  %y = arith.maximumf %x, %zero : vector<8xf32>
  return %y : vector<8xf32>
}
