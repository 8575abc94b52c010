// RUN: faltung-opt %s --split-input-file --kernel-convert-stablehlo --kernel-view-reshapes \
// RUN:   --cpu-hoist-constants --cpu-outline-kernels --cpu-plan-memory | FileCheck %s

// A chain alternates between two buffers, and ends in the caller's. A view takes none.
// CHECK-LABEL: func.func @faltung_run() attributes {host.arena = 128 : i64}
// CHECK-NEXT: host.dispatch @{{.*}} [#host.place<argument 0>, #host.place<arena 0>]
// CHECK-NEXT: host.dispatch @{{.*}} [#host.place<arena 0>, #host.place<arena 64>]
// CHECK-NEXT: host.dispatch @{{.*}} [#host.place<arena 64>, #host.place<arena 0>]
// CHECK-NEXT: host.dispatch @{{.*}} [#host.place<arena 0>, #host.place<result 0>]
// CHECK-NEXT: return
func.func @chain(%x: tensor<8xf32>) -> tensor<8xf32> {
  %a = stablehlo.negate %x : tensor<8xf32>
  %b = stablehlo.reverse %a, dims = [0] : tensor<8xf32>
  %view = stablehlo.reshape %b : (tensor<8xf32>) -> tensor<2x4xf32>
  %c = stablehlo.reverse %view, dims = [0] : tensor<2x4xf32>
  %d = stablehlo.negate %c : tensor<2x4xf32>
  %e = stablehlo.reshape %d : (tensor<2x4xf32>) -> tensor<8xf32>
  return %e : tensor<8xf32>
}

// -----

// CHECK-LABEL: func.func @faltung_run() attributes {host.arena = 0 : i64}
// CHECK-NEXT: host.dispatch @{{.*}} [#host.place<argument 0>, #host.place<result 2>]
// CHECK-NEXT: host.copy 2 from <argument 0> to <result 0>
// CHECK-NEXT: host.copy 2 from <constant 0> to <result 1>
// CHECK-NEXT: host.copy 2 from <result 2> to <result 3>
// CHECK-NEXT: return
// CHECK: host.constant dense<[true, false]>
func.func @copies(%x: tensor<2xi1>, %none: tensor<0xf32>)
    -> (tensor<2xi1>, tensor<2xi1>, tensor<2xi1>, tensor<2xi1>, tensor<0xf32>, tensor<0xf32>) {
  %c = stablehlo.constant dense<[true, false]> : tensor<2xi1>
  %n = stablehlo.not %x : tensor<2xi1>
  %e = stablehlo.negate %none : tensor<0xf32>
  return %x, %c, %n, %n, %none, %e
      : tensor<2xi1>, tensor<2xi1>, tensor<2xi1>, tensor<2xi1>, tensor<0xf32>, tensor<0xf32>
}

// -----

// CHECK-LABEL: func.func @faltung_run() attributes {host.arena = 17179869184 : i64}
// CHECK: #host.place<arena 8589934592>
func.func @large(%x: tensor<2147483648xf32>) -> tensor<2147483648xf32> {
  %a = stablehlo.negate %x : tensor<2147483648xf32>
  %b = stablehlo.reverse %a, dims = [0] : tensor<2147483648xf32>
  %c = stablehlo.negate %b : tensor<2147483648xf32>
  return %c : tensor<2147483648xf32>
}

// -----

// CHECK-LABEL: module attributes {host.arguments = 2 : i64,
// CHECK-SAME: host.prepared = 64 : i64}
// CHECK: func.func @faltung_prepare() attributes {host.arena = 64 : i64}
// CHECK-NEXT: [#host.place<argument 1>, #host.place<arena 0>]
// CHECK-NEXT: [#host.place<arena 0>, #host.place<prepared 0>]
// CHECK: func.func @faltung_run() attributes {host.arena = 0 : i64}
// CHECK-NEXT: [#host.place<argument 0>, #host.place<prepared 0>, #host.place<result 0>]
func.func @prepared(%x: tensor<8xf32>, %w: tensor<8xf32> {faltung.argument_type = "parameter"}) -> tensor<8xf32> {
  %a = stablehlo.negate %w : tensor<8xf32>
  %b = stablehlo.abs %a : tensor<8xf32>
  %c = stablehlo.add %x, %b : tensor<8xf32>
  return %c : tensor<8xf32>
}

// -----

// The body writes its slot directly once the old value is dead. What it reads from outside is kept
// for the whole loop.
// CHECK-LABEL: func.func @faltung_run() attributes {host.arena = 128 : i64}
// CHECK-NEXT: [#host.place<argument 1>, #host.place<arena [[OUTER:[0-9]+]]>]
// CHECK-NEXT: host.copy 32 from <argument 1> to <result 0>
// CHECK-NEXT: scf.while
// CHECK: %[[GO:.*]] = host.load <argument 0>
// CHECK: %[[PROCEED:.*]] = host.proceed
// CHECK: %[[BOTH:.*]] = arith.andi %[[GO]], %[[PROCEED]]
// CHECK: scf.condition(%[[BOTH]])
// CHECK-NEXT: } do {
// CHECK-NEXT: [#host.place<result 0>, #host.place<arena [[OUTER]]>, #host.place<arena [[SUM:[0-9]+]]>]
// CHECK-NEXT: [#host.place<arena [[SUM]]>, #host.place<result 0>]
// CHECK-NEXT: scf.yield
func.func @loop(%go: tensor<i1>, %x: tensor<8xf32>) -> tensor<8xf32> {
  %outer = stablehlo.abs %x : tensor<8xf32>
  %r = stablehlo.while(%v = %x) : tensor<8xf32>
  cond {
    stablehlo.return %go : tensor<i1>
  } do {
    %sum = stablehlo.add %v, %outer : tensor<8xf32>
    %next = stablehlo.negate %sum : tensor<8xf32>
    stablehlo.return %next : tensor<8xf32>
  }
  return %r : tensor<8xf32>
}

// -----

// CHECK-LABEL: func.func @faltung_run() attributes {host.arena = 0 : i64}
// CHECK: scf.if
// CHECK-NEXT: [#host.place<argument 1>, #host.place<result 0>]
// CHECK-NEXT: else
// CHECK-NEXT: host.copy 32 from <argument 1> to <result 0>
func.func @branch(%c: tensor<i1>, %x: tensor<8xf32>) -> tensor<8xf32> {
  %r = "stablehlo.if"(%c) ({
    %n = stablehlo.negate %x : tensor<8xf32>
    stablehlo.return %n : tensor<8xf32>
  }, {
    stablehlo.return %x : tensor<8xf32>
  }) : (tensor<i1>) -> tensor<8xf32>
  return %r : tensor<8xf32>
}
