// RUN: faltung-opt %s --cpu-widen-half-floats --cpu-approximate-math --cpu-call-libm | FileCheck %s

// CHECK-LABEL: @polynomials
// CHECK-NOT: {{math\.(exp|log|tanh|erf)|call}}
// CHECK: vector.fma
// CHECK-NOT: {{math\.(exp|log|tanh|erf)|call}}
// CHECK: return
func.func @polynomials(%x: vector<8xf32>, %s: f32) -> (vector<8xf32>, f32) {
  %a = math.exp %x : vector<8xf32>
  %b = math.expm1 %a : vector<8xf32>
  %c = math.log %b : vector<8xf32>
  %d = math.log1p %c : vector<8xf32>
  %e = math.erf %d : vector<8xf32>
  %f = math.erfc %e : vector<8xf32>
  %t = math.tanh %s : f32
  return %f, %t : vector<8xf32>, f32
}

// CHECK-LABEL: @library
// CHECK-COUNT-2: call @erf({{.*}}) : (f64) -> f64
// CHECK: %[[WIDE:.*]] = arith.extf %arg1 : f16 to f32
// CHECK: %[[ROOT:.*]] = call @cbrtf(%[[WIDE]])
// CHECK: arith.truncf %[[ROOT]] : f32 to f16
func.func @library(%x: vector<2xf64>, %h: f16) -> (vector<2xf64>, f16) {
  %a = math.erf %x : vector<2xf64>
  %b = math.cbrt %h : f16
  return %a, %b : vector<2xf64>, f16
}

// The larger of two needs no rounding.
// CHECK-LABEL: @exact_bfloat
// CHECK-NOT: arith.addi
// CHECK: return
func.func @exact_bfloat(%x: bf16, %y: bf16) -> bf16 {
  %larger = arith.maximumf %x, %y : bf16
  return %larger : bf16
}

// CHECK-LABEL: @bfloat
// CHECK: arith.constant 16256 : i16
// CHECK-NOT: {{extf|truncf}}
// CHECK: arith.addf {{.*}} : f32
// CHECK: arith.addi
// CHECK-NOT: {{extf|truncf}}
// CHECK: return
func.func @bfloat(%x: bf16) -> bf16 {
  %one = arith.constant 1.0 : bf16
  %sum = arith.addf %x, %one : bf16
  return %sum : bf16
}

// CHECK-LABEL: @moved_bfloat
// CHECK-SAME: (%{{.*}}: memref<8xi16>, %[[X:.*]]: i16, %{{.*}}: index)
// CHECK: vector.broadcast %[[X]] : i16 to vector<8xi16>
// CHECK-NOT: bf16
func.func @moved_bfloat(%to: memref<8xbf16>, %x: bf16, %i: index) {
  %all = vector.broadcast %x : bf16 to vector<8xbf16>
  vector.store %all, %to[%i] : memref<8xbf16>, vector<8xbf16>
  return
}
