// RUN: faltung-opt %s --split-input-file --kernel-convert-stablehlo --cpu-hoist-constants --cpu-outline-kernels --cpu-plan-memory | FileCheck %s

// Each piece lists its own weights and steps. Those of one computation have one key.
// CHECK-LABEL: host.pieces = [
// CHECK-SAME: {bytes = 32 : i64, key = "[[NEGATED:[0-9A-F]+]]", layers = array<i64: 0>, weights = array<i64: 1>},
// CHECK-SAME: {bytes = 32 : i64, key = "[[NEGATED]]", layers = array<i64: 1>, weights = array<i64: 2>},
// CHECK-NOT: [[NEGATED]]
// CHECK-SAME: layers = array<i64: 1, 2, 3>, weights = array<i64: 1, 2>}]
// CHECK: func.func @faltung_prepare()
// CHECK-NEXT: [#host.place<argument 1>, #host.place<prepared 0>]
// CHECK-NEXT: [#host.place<argument 2>, #host.place<prepared 1>]
// CHECK-NEXT: [#host.place<prepared 1>, #host.place<arena 0>]
// CHECK-NEXT: [#host.place<argument 1>, #host.place<arena 0>, #host.place<prepared 2>]
func.func @three(%x: tensor<8xf32>, %v: tensor<8xf32> {faltung.argument_type = "parameter"},
                 %w: tensor<8xf32> {faltung.argument_type = "parameter"}) -> tensor<8xf32> {
  %a = stablehlo.negate %v : tensor<8xf32>
  %b = stablehlo.negate %w : tensor<8xf32>
  %e = stablehlo.exponential %b : tensor<8xf32>
  %c = stablehlo.subtract %v, %e : tensor<8xf32>
  %0 = stablehlo.add %x, %a : tensor<8xf32>
  %1 = stablehlo.add %0, %b : tensor<8xf32>
  %2 = stablehlo.add %1, %c : tensor<8xf32>
  return %2 : tensor<8xf32>
}

// -----

// What comes out of a branch has no key.
// CHECK-LABEL: host.pieces = [{bytes = 32 : i64, key = "", layers = array<i64: 0, 1>, weights = array<i64: 2, 1>}]
func.func @branch(%x: tensor<8xf32>, %p: tensor<i1> {faltung.argument_type = "parameter"},
                  %w: tensor<8xf32> {faltung.argument_type = "parameter"}) -> tensor<8xf32> {
  %chosen = "stablehlo.if"(%p) ({
    %a = stablehlo.negate %w : tensor<8xf32>
    stablehlo.return %a : tensor<8xf32>
  }, {
    %a = stablehlo.abs %w : tensor<8xf32>
    stablehlo.return %a : tensor<8xf32>
  }) : (tensor<i1>) -> tensor<8xf32>
  %y = stablehlo.add %x, %chosen : tensor<8xf32>
  return %y : tensor<8xf32>
}
