// RUN: faltung-opt %s --cpu-approximate-activations | FileCheck %s

// CHECK-LABEL: @sums
// CHECK-NOT: math.{{exp|erf}}
// CHECK: return
func.func @sums(%x: vector<8xf32>) -> (vector<8xf32>, vector<8xf32>) {
  %one = arith.constant dense<1.0> : vector<8xf32>
  %exp = math.exp %x : vector<8xf32>
  %divisor = arith.addf %one, %exp : vector<8xf32>
  %logistic = arith.divf %one, %divisor : vector<8xf32>
  %erf = math.erf %x : vector<8xf32>
  %sum = arith.addf %erf, %one : vector<8xf32>
  return %logistic, %sum : vector<8xf32>, vector<8xf32>
}

// CHECK-LABEL: @others
// CHECK: math.exp
// CHECK: math.erf
func.func @others(%x: vector<8xf32>) -> (vector<8xf32>, vector<8xf32>, vector<8xf32>) {
  %one = arith.constant dense<1.0> : vector<8xf32>
  %exp = math.exp %x : vector<8xf32>
  %divisor = arith.addf %one, %exp : vector<8xf32>
  %quotient = arith.divf %x, %divisor : vector<8xf32>
  %erf = math.erf %x : vector<8xf32>
  %sum = arith.addf %erf, %one : vector<8xf32>
  return %quotient, %sum, %erf : vector<8xf32>, vector<8xf32>, vector<8xf32>
}
