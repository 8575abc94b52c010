// RUN: faltung-opt %s --kernel-assign-layouts | FileCheck %s
// That pass simplifies each kernel once.

// The two positions prove to be equal only when they have been merged. Then the test is decided,
// and the branch goes.
// CHECK-LABEL: func @settles_in_one_call
// CHECK:         kernel.map
// CHECK-NEXT:    ^bb0(%[[I:.*]]: index):
// CHECK-NEXT:      %[[X:.*]] = tensor.extract %arg0[%[[I]]]
// CHECK-NEXT:      kernel.yield %[[X]]
func.func @settles_in_one_call(%x: tensor<8xf32>, %positions: tensor<8xi32>) -> tensor<8xf32> {
  %y = kernel.map : tensor<8xf32> {
  ^bb0(%i: index):
    %p = tensor.extract %positions[%i] : tensor<8xi32>
    %q = tensor.extract %positions[%i] : tensor<8xi32>
    %a = arith.index_cast %p : i32 to index
    %b = arith.index_cast %q : i32 to index
    %same = arith.cmpi eq, %a, %b : index
    %v = scf.if %same -> f32 {
      %element = tensor.extract %x[%i] : tensor<8xf32>
      scf.yield %element : f32
    } else {
      %zero = arith.constant 0.0 : f32
      scf.yield %zero : f32
    }
    kernel.yield %v : f32
  }
  return %y : tensor<8xf32>
}
