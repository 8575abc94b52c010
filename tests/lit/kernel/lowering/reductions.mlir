// RUN: faltung-opt %s --kernel-convert-stablehlo --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: func @from_the_identity
// CHECK: %[[MAX:.*]] = kernel.reduce ["maximumf"] over [8] : tensor<4xf32>
// CHECK-NOT: kernel.map
// CHECK: return %[[MAX]]
func.func @from_the_identity(%x: tensor<4x8xf32>) -> tensor<4xf32> {
  %least = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %0 = stablehlo.reduce(%x init: %least) applies stablehlo.maximum across dimensions = [1] : (tensor<4x8xf32>, tensor<f32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: func @narrow_sum_from_any_value
// CHECK: kernel.reduce ["addf"] over [4] : tensor<8xf32>
// CHECK: kernel.map : tensor<8xf16>
// CHECK: arith.addf %{{.*}} : f32
// CHECK-NEXT: arith.truncf
func.func @narrow_sum_from_any_value(%x: tensor<4x8xf16>, %init: tensor<f16>) -> tensor<8xf16> {
  %0 = stablehlo.reduce(%x init: %init) applies stablehlo.add across dimensions = [0] : (tensor<4x8xf16>, tensor<f16>) -> tensor<8xf16>
  return %0 : tensor<8xf16>
}

// CHECK-LABEL: func @only_used_results_are_computed
// CHECK-NOT: kernel.map : tensor<f32>
// CHECK: kernel.map : tensor<i32>
// CHECK: scf.for %{{.*}} to %c8 {{.*}} -> (f32, i32)
// CHECK-NOT: kernel.map
func.func @only_used_results_are_computed(%x: tensor<8xf32>, %i: tensor<8xi32>, %x0: tensor<f32>, %i0: tensor<i32>) -> tensor<i32> {
  %0:2 = "stablehlo.reduce"(%x, %i, %x0, %i0) <{dimensions = array<i64: 0>}> ({
  ^bb0(%a: tensor<f32>, %ai: tensor<i32>, %b: tensor<f32>, %bi: tensor<i32>):
    %keeps = stablehlo.compare GE, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %value = stablehlo.select %keeps, %a, %b : tensor<i1>, tensor<f32>
    %index = stablehlo.select %keeps, %ai, %bi : tensor<i1>, tensor<i32>
    stablehlo.return %value, %index : tensor<f32>, tensor<i32>
  }) : (tensor<8xf32>, tensor<8xi32>, tensor<f32>, tensor<i32>) -> (tensor<f32>, tensor<i32>)
  return %0#1 : tensor<i32>
}

// CHECK-LABEL: func @pooling
// CHECK: kernel.map : tensor<4x16xf32>
// CHECK: scf.for %[[TAP:.*]] = %c0 to %c3 {{.*}} iter_args(%[[BEST:.*]] = %{{.*}})
// CHECK-NOT: scf.for
// CHECK: affine.apply affine_map<(d0, d1) -> (d0 * 2 + d1 - 1)>(%{{.*}}, %[[TAP]])
// CHECK: scf.if
// CHECK: arith.maximumf %[[BEST]]
// CHECK: } else {
// CHECK-NEXT: scf.yield %[[BEST]]
func.func @pooling(%x: tensor<8x16xf32>, %init: tensor<f32>) -> tensor<4x16xf32> {
  %0 = "stablehlo.reduce_window"(%x, %init) <{window_dimensions = array<i64: 3, 1>, window_strides = array<i64: 2, 1>, padding = dense<[[1, 0], [0, 0]]> : tensor<2x2xi64>}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %max = stablehlo.maximum %a, %b : tensor<f32>
    stablehlo.return %max : tensor<f32>
  }) : (tensor<8x16xf32>, tensor<f32>) -> tensor<4x16xf32>
  return %0 : tensor<4x16xf32>
}

// Windows overlap along the second axis only.
// CHECK-LABEL: func @select_and_scatter
// CHECK: kernel.update %{{.*}} over [4]
// CHECK: arith.cmpf oge
// CHECK: memref.store
func.func @select_and_scatter(%x: tensor<8x7x2xf32>, %source: tensor<4x3x2xf32>, %init: tensor<f32>) -> tensor<8x7x2xf32> {
  %0 = "stablehlo.select_and_scatter"(%x, %source, %init) <{window_dimensions = array<i64: 2, 3, 1>, window_strides = array<i64: 2, 2, 1>}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %keeps = stablehlo.compare GE, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %keeps : tensor<i1>
  }, {
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %sum = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %sum : tensor<f32>
  }) : (tensor<8x7x2xf32>, tensor<4x3x2xf32>, tensor<f32>) -> tensor<8x7x2xf32>
  return %0 : tensor<8x7x2xf32>
}

// A hundred elements take seven passes, and so end in the second copy of the order.
// CHECK-LABEL: func @sort
// CHECK: %[[ORDER:.*]] = kernel.update %{{.*}} over [3] : (tensor<3x2x100xi64>)
// CHECK: scf.for %{{.*}} to %c7
// CHECK: scf.for %{{.*}} to %c100
// CHECK: arith.cmpi ult
// CHECK: kernel.map : tensor<100x3xi8>
// CHECK: tensor.extract %[[ORDER]][%{{.*}}, %c1, %{{.*}}]
func.func @sort(%x: tensor<100x3xui8>) -> tensor<100x3xui8> {
  %0 = "stablehlo.sort"(%x) <{dimension = 0 : i64}> ({
  ^bb0(%a: tensor<ui8>, %b: tensor<ui8>):
    %less = stablehlo.compare LT, %a, %b : (tensor<ui8>, tensor<ui8>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
  }) : (tensor<100x3xui8>) -> tensor<100x3xui8>
  return %0 : tensor<100x3xui8>
}

// Rows are independent. Equal keys are told apart by their positions.
// CHECK-LABEL: func @top_k
// CHECK: kernel.update {{.*}} over [3] : (tensor<3x200xi16>, tensor<3x200xi32>, tensor<3x45xi32>)
// CHECK: scf.while
// CHECK: arith.cmpi eq, %{{.*}} : i16
// CHECK: kernel.map : tensor<3x2xi32>
func.func @top_k(%x: tensor<3x200xbf16>) -> tensor<3x2xi32> {
  %values, %places = chlo.top_k(%x, k = 2) : tensor<3x200xbf16> -> (tensor<3x2xbf16>, tensor<3x2xi32>)
  return %places : tensor<3x2xi32>
}

// CHECK-LABEL: func @top_k_by_a_method
// CHECK: arith.cmpi ugt, %{{.*}} : i8
// CHECK-NOT: arith.cmpi eq, %{{.*}} : i8
// CHECK: return
func.func @top_k_by_a_method(%x: tensor<200xui8>) -> tensor<2xi32> {
  %values, %places = chlo.top_k(%x, k = 2) {faltung.method = "partial_sort"} : tensor<200xui8> -> (tensor<2xui8>, tensor<2xi32>)
  return %places : tensor<2xi32>
}

// CHECK-LABEL: func @cumulative_sum
// CHECK: kernel.update %{{.*}} over [3] : (tensor<3x100xf32>)
// CHECK: scf.for %{{.*}} to %c99
// CHECK-NOT: scf.for
// CHECK: kernel.map : tensor<3x100xf16>
func.func @cumulative_sum(%x: tensor<3x100xf16>, %init: tensor<f16>) -> tensor<3x100xf16> {
  %0 = "stablehlo.reduce_window"(%x, %init) <{window_dimensions = array<i64: 1, 100>, padding = dense<[[0, 0], [99, 0]]> : tensor<2x2xi64>}> ({
  ^bb0(%a: tensor<f16>, %b: tensor<f16>):
    %sum = stablehlo.add %a, %b : tensor<f16>
    stablehlo.return %sum : tensor<f16>
  }) : (tensor<3x100xf16>, tensor<f16>) -> tensor<3x100xf16>
  return %0 : tensor<3x100xf16>
}
