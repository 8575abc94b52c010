// RUN: faltung-opt %s --kernel-convert-stablehlo --kernel-fuse --kernel-view-reshapes --kernel-place-state \
// RUN:   --kernel-fuse-updates | FileCheck %s

!slab = tensor<4x8xf32>
!history = tensor<2x8xf32>
!filter = tensor<8x8xf32>
!at = tensor<i64>

// One history is written too soon and one later than it need be. Each has its own zeros.
// CHECK-LABEL: @histories
// CHECK-NEXT: kernel.conv
// CHECK-COUNT-2: kernel.map : tensor<2x8xf32>
// CHECK: scf.while
// CHECK: } do {
// CHECK: kernel.conv
// CHECK: kernel.map : tensor<2x8xf32>
// CHECK: kernel.conv
// CHECK: kernel.map : tensor<2x8xf32>
// CHECK: kernel.conv
func.func @histories(%go: tensor<i1>, %x: !slab, %w: !filter) -> !slab {
  %zeros = stablehlo.constant dense<0.0> : !history
  %first = stablehlo.dot %x, %w : (!slab, !filter) -> !slab
  %r:3 = stablehlo.while(%s = %first, %a = %zeros, %b = %zeros) : !slab, !history, !history
  cond {
    stablehlo.return %go : tensor<i1>
  } do {
    %next_a = stablehlo.slice %x [2:4, 0:8] : (!slab) -> !history
    %with_a = stablehlo.concatenate %a, %s, dim = 0 : (!history, !slab) -> tensor<6x8xf32>
    %y = stablehlo.dot %with_a, %w : (tensor<6x8xf32>, !filter) -> tensor<6x8xf32>
    %with_b = stablehlo.concatenate %b, %y, dim = 0 : (!history, tensor<6x8xf32>) -> !filter
    %z = stablehlo.dot %with_b, %w : (!filter, !filter) -> !filter
    %next_s = stablehlo.dot %x, %z : (!slab, !filter) -> !slab
    %next_b = stablehlo.slice %y [4:6, 0:8] : (tensor<6x8xf32>) -> !history
    stablehlo.return %next_s, %next_a, %next_b : !slab, !history, !history
  }
  return %r#0 : !slab
}

// The slab is its own history. Copied at the end of the step, it would be alive until then.
// CHECK-LABEL: @whole_slab
// CHECK-NEXT: %[[SLAB:.*]] = kernel.conv
// CHECK: kernel.conv
// CHECK: %[[NEXT:.*]] = kernel.map
// CHECK: tensor.extract %[[SLAB]]
// CHECK: %[[RESULT:.*]] = kernel.conv
// CHECK: return %[[RESULT]], %[[NEXT]]
func.func @whole_slab(%x: !slab, %w: !filter, %history: !slab {faltung.state}) -> (!filter, !slab) {
  %slab = stablehlo.dot %x, %w : (!slab, !filter) -> !slab
  %both = stablehlo.concatenate %history, %slab, dim = 0 : (!slab, !slab) -> !filter
  %y = stablehlo.dot %both, %w : (!filter, !filter) -> !filter
  %z = stablehlo.dot %y, %w : (!filter, !filter) -> !filter
  return %z, %slab : !filter, !slab
}

// The update moves up to its convolution, which then writes into the ring.
// CHECK-LABEL: @ring
// CHECK-NEXT: kernel.conv {{.*}} into %arg3
// CHECK-NOT: kernel.update
func.func @ring(%x: !slab, %w: !filter, %at: !at, %ring: tensor<12x8xf32> {faltung.state}) -> (!filter, tensor<12x8xf32>) {
  %slab = stablehlo.dot %x, %w : (!slab, !filter) -> !slab
  %other = stablehlo.dot %w, %w : (!filter, !filter) -> !filter
  %next = stablehlo.dynamic_update_slice %ring, %slab, %at, %at : (tensor<12x8xf32>, !slab, !at, !at) -> tensor<12x8xf32>
  return %other, %next : !filter, tensor<12x8xf32>
}
