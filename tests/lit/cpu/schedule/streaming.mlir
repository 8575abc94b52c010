// RUN: faltung-opt %s --split-input-file --kernel-convert-stablehlo --kernel-view-reshapes \
// RUN:   --cpu-outline-kernels --cpu-plan-memory --cpu-open-kernels | FileCheck %s

// The state leaves the signature, so the check is result 1.
// CHECK-LABEL: module attributes {host.arguments = 2 : i64, host.prepared = 0 : i64, host.state = 128 : i64}
// CHECK: func.func @faltung_run() attributes {host.arena = 0 : i64}
// CHECK-NEXT: [#host.place<argument 0>, #host.place<state 0>, #host.place<result 0>, #host.place<constant
// CHECK-NEXT: [#host.place<argument 0>, #host.place<state 0>, #host.place<constant
// CHECK-NEXT: [#host.place<argument 1>, #host.place<result 1>, #host.place<constant
// CHECK-NEXT: return
func.func @step(%x: tensor<8xf32>, %holds: tensor<i1>, %last: tensor<8xf32> {faltung.state},
                %same: tensor<2xf32> {faltung.state})
    -> (tensor<8xf32>, tensor<8xf32>, tensor<2xf32>, tensor<i1> {faltung.check = "no"}) {
  %sum = stablehlo.add %x, %last : tensor<8xf32>
  %next = stablehlo.negate %x : tensor<8xf32>
  return %sum, %next, %same, %holds : tensor<8xf32>, tensor<8xf32>, tensor<2xf32>, tensor<i1>
}

// -----

// Nothing fills a tensor that is unset, and one in the file takes no room in the arena.
// CHECK-LABEL: func.func @faltung_run() attributes {host.arena = {{[0-9][0-9][0-9]}} : i64, host.file = 8192 : i64}
// CHECK-NOT: <file
// CHECK: scf.while
// CHECK: host.dispatch {{.*}} {host.times = 9 : i64}
// CHECK: } do {
// CHECK: scf.if
// CHECK-NEXT: host.dispatch {{.*}} {host.times = 5 : i64}
// CHECK: else
// CHECK-NEXT: host.dispatch {{.*}} {host.times = 3 : i64}
// CHECK: host.dispatch {{.*}}#host.place<file 0>, {{.*}} {host.times = 8 : i64}
func.func @file(%x: tensor<1x256xf32>, %steps: tensor<i64>) -> tensor<1x256xf32> {
  %zero = stablehlo.constant dense<0> : tensor<i64>
  %one = stablehlo.constant dense<1> : tensor<i64>
  %none = stablehlo.constant dense<0.0> : tensor<f32>
  %unset = stablehlo.broadcast_in_dim %none, dims = [] : (tensor<f32>) -> tensor<8x256xf32>
  %r:2 = stablehlo.while(%t = %zero, %whole = %unset) : tensor<i64>, tensor<8x256xf32>
      attributes {faltung.steps = 8 : i64, faltung.unset = array<i64: 1>, faltung.in_file = array<i64: 1>}
  cond {
    %goes = stablehlo.compare LT, %t, %steps : (tensor<i64>, tensor<i64>) -> tensor<i1>
    stablehlo.return %goes : tensor<i1>
  } do {
    %busy = stablehlo.compare GT, %t, %one : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %row = "stablehlo.if"(%busy) ({
      %a = stablehlo.negate %t : tensor<i64>
      stablehlo.return %a : tensor<i64>
    }, {
      %b = stablehlo.abs %t : tensor<i64>
      stablehlo.return %b : tensor<i64>
    }) {faltung.steps = 5 : i64} : (tensor<i1>) -> tensor<i64>
    %written = stablehlo.dynamic_update_slice %whole, %x, %row, %zero
        : (tensor<8x256xf32>, tensor<1x256xf32>, tensor<i64>, tensor<i64>) -> tensor<8x256xf32>
    %next = stablehlo.add %t, %one : tensor<i64>
    stablehlo.return %next, %written : tensor<i64>, tensor<8x256xf32>
  }
  %first = stablehlo.slice %r#1 [0:1, 0:256] : (tensor<8x256xf32>) -> tensor<1x256xf32>
  return %first : tensor<1x256xf32>
}
