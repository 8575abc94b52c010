// RUN: faltung-opt %s --cpu-expand-functions | FileCheck %s

// CHECK-LABEL: @doubles
// CHECK-NOT: math.{{exp|log|tanh|erf|atan|asin}}
// CHECK: return
func.func @doubles(%x: vector<4xf64>, %s: f64) -> (vector<4xf64>, f64) {
  %a = math.exp %x : vector<4xf64>
  %b = math.log1p %a : vector<4xf64>
  %c = math.erf %b : vector<4xf64>
  %d = math.atan2 %c, %x : vector<4xf64>
  %e = math.asinh %d : vector<4xf64>
  %t = math.tanh %s : f64
  return %e, %t : vector<4xf64>, f64
}

// CHECK-LABEL: @singles_use_the_basic_functions
// CHECK-NOT: math.sinh
// CHECK: math.expm1
func.func @singles_use_the_basic_functions(%x: vector<8xf32>) -> vector<8xf32> {
  %y = math.sinh %x : vector<8xf32>
  return %y : vector<8xf32>
}

// CHECK-LABEL: @only_huge_angles_are_calls
// CHECK-NOT: math.cos
// CHECK: %[[ANY:.*]] = vector.reduction <or>
// CHECK-NEXT: scf.if %[[ANY]]
// CHECK-NEXT: math.cos %arg0
func.func @only_huge_angles_are_calls(%x: vector<8xf32>) -> vector<8xf32> {
  %y = math.cos %x : vector<8xf32>
  return %y : vector<8xf32>
}

// CHECK-LABEL: @left_to_llvm
// CHECK-NEXT: arith.constant
// CHECK-NEXT: math.powf
// CHECK-NEXT: arith.remf
// CHECK-NEXT: return
func.func @left_to_llvm(%x: vector<8xf32>) -> vector<8xf32> {
  %two = arith.constant dense<2.0> : vector<8xf32>
  %square = math.powf %x, %two : vector<8xf32>
  %y = arith.remf %square, %two : vector<8xf32>
  return %y : vector<8xf32>
}
