// RUN: faltung-opt %s --kernel-convert-stablehlo --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: func @narrow_floats_compute_in_f32
// CHECK: kernel.map : tensor<4xbf16>
// CHECK-COUNT-2: arith.extf %{{.*}} : bf16 to f32
// CHECK-NEXT: %[[SUM:.*]] = arith.addf
// CHECK-NEXT: arith.truncf %[[SUM]] : f32 to bf16
func.func @narrow_floats_compute_in_f32(%x: tensor<4xbf16>, %y: tensor<4xbf16>) -> tensor<4xbf16> {
  %0 = stablehlo.add %x, %y : tensor<4xbf16>
  return %0 : tensor<4xbf16>
}

// CHECK-LABEL: func @unsigned_becomes_signless
// CHECK-SAME: (%{{.*}}: tensor<4xi8> {jax.arg_info = "x"}, %{{.*}}: tensor<4xi8>) -> tensor<4xi8>
// CHECK: arith.maxui
func.func @unsigned_becomes_signless(%x: tensor<4xui8> {jax.arg_info = "x"}, %y: tensor<4xui8>) -> tensor<4xui8> {
  %0 = stablehlo.maximum %x, %y : tensor<4xui8>
  return %0 : tensor<4xui8>
}

// CHECK-LABEL: func @division_never_traps
// CHECK: %[[BY_ZERO:.*]] = arith.cmpi eq
// CHECK: arith.constant -2147483648
// CHECK: %[[DIVISOR:.*]] = arith.select
// CHECK: %[[QUOTIENT:.*]] = arith.divsi %{{.*}}, %[[DIVISOR]]
// CHECK: arith.select %[[BY_ZERO]], %c-1_i32{{.*}}, %[[QUOTIENT]]
func.func @division_never_traps(%x: tensor<4xi32>, %y: tensor<4xi32>) -> tensor<4xi32> {
  %0 = stablehlo.divide %x, %y : tensor<4xi32>
  return %0 : tensor<4xi32>
}

// CHECK-LABEL: func @shifts_stay_below_the_width
// CHECK: %[[AMOUNT:.*]] = arith.minui %{{.*}}, %c15_i16
// CHECK: arith.shli %{{.*}}, %[[AMOUNT]]
func.func @shifts_stay_below_the_width(%x: tensor<4xi16>, %y: tensor<4xi16>) -> tensor<4xi16> {
  %0 = stablehlo.shift_left %x, %y : tensor<4xi16>
  return %0 : tensor<4xi16>
}

// CHECK-LABEL: func @scalar_predicate
// CHECK: tensor.extract %{{.*}}[] : tensor<i1>
// CHECK: arith.select %{{.*}} : f16
func.func @scalar_predicate(%p: tensor<i1>, %x: tensor<4xf16>, %y: tensor<4xf16>) -> tensor<4xf16> {
  %0 = stablehlo.select %p, %x, %y : tensor<i1>, tensor<4xf16>
  return %0 : tensor<4xf16>
}

// CHECK-LABEL: func @bitcasts
// CHECK: arith.bitcast %{{.*}} : f32 to i32
// CHECK: kernel.view %{{.*}} : tensor<4xi32> to tensor<4x4xi8>
func.func @bitcasts(%x: tensor<4xf32>) -> tensor<4x4xui8> {
  %0 = stablehlo.bitcast_convert %x : (tensor<4xf32>) -> tensor<4xi32>
  %1 = stablehlo.bitcast_convert %0 : (tensor<4xi32>) -> tensor<4x4xui8>
  return %1 : tensor<4x4xui8>
}

// CHECK-LABEL: func @constants
// CHECK: kernel.map : tensor<2xf32>
// CHECK: arith.constant 1.500000e+00 : f32
// CHECK: arith.constant dense<[1, -1]> : tensor<2xi8>
func.func @constants() -> (tensor<2xf32>, tensor<2xui8>) {
  %0 = stablehlo.constant dense<1.5> : tensor<2xf32>
  %1 = stablehlo.constant dense<[1, 255]> : tensor<2xui8>
  return %0, %1 : tensor<2xf32>, tensor<2xui8>
}
