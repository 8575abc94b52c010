// RUN: faltung-opt %s --split-input-file --cpu-planning-pipeline='cpu=x86-64-v3' --cpu-hoist-constants \
// RUN:   --cpu-outline-kernels --cpu-plan-memory --cpu-open-kernels -o %t
// RUN: faltung-opt %t --split-input-file --mlir-print-local-scope | FileCheck %s
// RUN: faltung-opt %t --split-input-file --cpu-generate-kernels | FileCheck %s --check-prefix=CODE

// Padding cuts a row into spans, none of which tests its index.
// CHECK: cpu.loops {{.*}} lanes 8 along 1 spans (%c2{{.*}}, %{{[0-9]+}}, %c3{{.*}})
// CHECK-NOT: scf.if
// CHECK: host.constant
func.func @main(%x: tensor<20x100xf32>) -> tensor<20x105xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %y = stablehlo.pad %x, %zero, low = [0, 2], high = [0, 3], interior = [0, 0] : (tensor<20x100xf32>, tensor<f32>) -> tensor<20x105xf32>
  return %y : tensor<20x105xf32>
}

// -----

// Parts along an outer axis are spans of one loop.
// CHECK: cpu.loops (%{{[0-9]+}}) {{.*}} along 0 spans (%{{[0-9]+}}, %{{[0-9]+}})
// CHECK-NOT: scf.if
// CHECK: host.constant
func.func @main(%x: tensor<20x9xf32>, %y: tensor<30x9xf32>) -> tensor<50x9xf32> {
  %z = stablehlo.concatenate %x, %y, dim = 0 : (tensor<20x9xf32>, tensor<30x9xf32>) -> tensor<50x9xf32>
  return %z : tensor<50x9xf32>
}

// -----

// Rows that share their gathered places run inside the lanes.
// CHECK: cpu.loops {{.*}} lanes 8 along 0 {
// CHECK-NEXT: ^bb0(%{{.*}}: index, %{{.*}}: index):
func.func @main(%x: tensor<20x100xf32>, %i: tensor<50xi32>) -> tensor<20x50xf32> {
  %y = "stablehlo.torch_index_select"(%x, %i) {dim = 1 : i64, batch_dims = 0 : i64} : (tensor<20x100xf32>, tensor<50xi32>) -> tensor<20x50xf32>
  return %y : tensor<20x50xf32>
}

// -----

// Long columns are summed a few rows at a time.
// CHECK: cpu.loops {{.*}} ["addf"] over {{.*}} {sweep = 8 : i64}
func.func @main(%x: tensor<40x1000xf32>) -> tensor<1000xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %y = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<40x1000xf32>, tensor<f32>) -> tensor<1000xf32>
  return %y : tensor<1000xf32>
}

// -----

// A scatter of whole rows has lanes along them.
// CHECK: name = "update
// CHECK: cpu.loops (%c64{{.*}} lanes 32 along 0
func.func @main(%x: tensor<20x64xf32>, %i: tensor<50x1xi32>, %u: tensor<50x64xf32>) -> tensor<20x64xf32> {
  %y = "stablehlo.scatter"(%x, %i, %u) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %sum = stablehlo.add %a, %b : tensor<f32>
    stablehlo.return %sum : tensor<f32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}
      : (tensor<20x64xf32>, tensor<50x1xi32>, tensor<50x64xf32>) -> tensor<20x64xf32>
  return %y : tensor<20x64xf32>
}

// -----

// A reversed row needs no gather.
// CODE-LABEL: name = "map f32[32] -> f32[32]"
// CODE-NOT: vector.gather
// CODE: vector.shuffle %{{.*}} [7, 6, 5, 4, 3, 2, 1, 0]
// CODE-NOT: vector.gather
func.func @main(%x: tensor<32xf32>) -> tensor<32xf32> {
  %y = stablehlo.reverse %x, dims = [0] : tensor<32xf32>
  return %y : tensor<32xf32>
}
