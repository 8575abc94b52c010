// RUN: faltung-opt %s --split-input-file --kernel-convert-stablehlo --kernel-fuse --cpu-plan-convolutions \
// RUN:   --cpu-hoist-constants --cpu-outline-kernels --cpu-plan-memory | FileCheck %s

// The third product adds to the first one's result where that is. The second has it as its input
// too, and an argument is never written.
// CHECK-LABEL: func.func @faltung_run() attributes {host.arena = 256 : i64}
// CHECK-NEXT: #host.place<argument 0>, #host.place<arena [[A:[0-9]+]]>]
// CHECK-NEXT: #host.place<arena [[A]]>, #host.place<arena [[B:[0-9]+]]>]
// CHECK-NEXT: #host.place<arena [[B]]>, #host.place<arena [[A]]>, #host.place<arena [[A]]>]
// CHECK-NEXT: #host.place<arena [[A]]>, #host.place<arena [[B]]>]
// CHECK-NEXT: #host.place<arena [[B]]>, #host.place<result 0>]
!rows = tensor<4x8xf32>
!filter = tensor<8x8xf32>
func.func @residual(%x: !rows, %w: !filter {faltung.argument_type = "parameter"}) -> !rows {
  %p = stablehlo.dot %x, %w : (!rows, !filter) -> !rows
  %a = stablehlo.add %p, %x : !rows
  %b = stablehlo.dot %a, %w : (!rows, !filter) -> !rows
  %q = stablehlo.dot %b, %w : (!rows, !filter) -> !rows
  %c = stablehlo.add %q, %a : !rows
  %r = stablehlo.dot %c, %w : (!rows, !filter) -> !rows
  %d = stablehlo.add %r, %c : !rows
  %y = stablehlo.dot %d, %w : (!rows, !filter) -> !rows
  return %y : !rows
}

// -----

// A sum stays in its slot. A history's slot is not taken, since its next value is written there.
// CHECK-LABEL: func.func @faltung_run()
// CHECK-NEXT: host.dispatch @conv{{.*}} #host.place<argument 0>, #host.place<state 0>, #host.place<arena 0>]
// CHECK-NEXT: host.dispatch @map{{.*}} [#host.place<argument 0>, #host.place<state 0>]
// CHECK-NEXT: host.dispatch @conv{{.*}} #host.place<arena 0>, #host.place<state 128>, #host.place<state 128>]
// CHECK-NEXT: return
!rows = tensor<4x8xf32>
!filter = tensor<8x8xf32>
func.func @state(%x: !rows, %w: !filter {faltung.argument_type = "parameter"},
                 %history: !rows {faltung.state}, %sum: !rows {faltung.state}) -> (!rows, !rows) {
  %p = stablehlo.dot %x, %w : (!rows, !filter) -> !rows
  %a = stablehlo.add %p, %history : !rows
  %next_history = stablehlo.negate %x : !rows
  %q = stablehlo.dot %a, %w : (!rows, !filter) -> !rows
  %next_sum = stablehlo.add %q, %sum : !rows
  return %next_history, %next_sum : !rows, !rows
}
