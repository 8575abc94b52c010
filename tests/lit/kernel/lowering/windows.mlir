// RUN: faltung-opt %s --kernel-convert-stablehlo | FileCheck %s

// A large window is folded one axis after the other, and its initial value counts once.
// CHECK-LABEL: @large
// CHECK: %[[ROWS:.*]] = kernel.map : tensor<14x20xf32>
// CHECK-NOT: tensor.extract %arg1
// CHECK: scf.for
// CHECK-NOT: scf.for
// CHECK: kernel.map : tensor<14x14xbf16>
// CHECK: tensor.extract %arg1[]
// CHECK: scf.for
// CHECK: tensor.extract %[[ROWS]]
func.func @large(%x: tensor<20x20xbf16>, %init: tensor<bf16>) -> tensor<14x14xbf16> {
  %y = "stablehlo.reduce_window"(%x, %init) ({
  ^bb0(%a: tensor<bf16>, %b: tensor<bf16>):
    %sum = stablehlo.add %a, %b : tensor<bf16>
    stablehlo.return %sum : tensor<bf16>
  }) {window_dimensions = array<i64: 7, 7>} : (tensor<20x20xbf16>, tensor<bf16>) -> tensor<14x14xbf16>
  return %y : tensor<14x14xbf16>
}

// CHECK-LABEL: @without_overlap
// CHECK-NEXT: kernel.map : tensor<2x2xf32>
// CHECK-NOT: kernel.map
func.func @without_overlap(%x: tensor<14x14xf32>, %init: tensor<f32>) -> tensor<2x2xf32> {
  %y = "stablehlo.reduce_window"(%x, %init) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %sum = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %sum : tensor<f32>
  }) {window_dimensions = array<i64: 7, 7>, window_strides = array<i64: 7, 7>} : (tensor<14x14xf32>, tensor<f32>) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}
