// RUN: faltung-opt %s --split-input-file --cpu-planning-pipeline='cpu=x86-64-v3' --cpu-hoist-constants \
// RUN:   --cpu-outline-kernels --cpu-plan-memory --cpu-open-kernels \
// RUN:   | faltung-opt --split-input-file --mlir-print-local-scope | FileCheck %s

// The table is the last place. It has the extents, the tasks' pieces, and the stride that both tensors have.
// CHECK: host.dispatch @map_0 {{.*}} #host.place<result 0>, #host.place<constant 0>]
// CHECK: func.func private @map_0({{.*}}name = "map f32[37,53], f32[37] -> f32[37,53]"{{.*}}tasks = 1
// CHECK-NOT: constant {{37|53}} :
// CHECK: cpu.loops {{.*}} lanes 8 along 1
// CHECK-NEXT: ^bb0(%[[ROW:.*]]: index, %[[COLUMN:.*]]: index):
// CHECK-NEXT: %[[START:.*]] = arith.muli %[[ROW]], %[[STRIDE:.*]] : index
// CHECK-NEXT: affine.apply affine_map<(d0, d1) -> (d0 + d1)>(%[[COLUMN]], %[[START]])
// CHECK: arith.muli %[[ROW]], %[[STRIDE]] : index
// CHECK: host.constant dense<[37, 53, 7, 1, 37, 1, 53]>
func.func @main(%x: tensor<37x53xf32>, %b: tensor<37xf32>) -> tensor<37x53xf32> {
  %wide = stablehlo.broadcast_in_dim %b, dims = [0] : (tensor<37xf32>) -> tensor<37x53xf32>
  %y = stablehlo.add %x, %wide : tensor<37x53xf32>
  return %y : tensor<37x53xf32>
}

// -----

// A few channels stay constants, and so does the stride just outside them. A mean's count does not.
// CHECK: cpu.loops (%c8{{.*}} ["addf"] over (%{{[0-9]+}}, %{{[0-9]+}})
// CHECK: affine.apply affine_map<(d0, d1, d2) -> (d0 + d2 + d1 * 8)>
// CHECK: %[[COUNT:.*]] = arith.bitcast %{{.*}} : i32 to f32
// CHECK: arith.divf %{{.*}}, %[[COUNT]]
// CHECK: host.constant dense<[37, 53, 424, 1156915200]>
func.func @main(%x: tensor<37x53x8xf32>) -> tensor<8xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %count = stablehlo.constant dense<1961.0> : tensor<8xf32>
  %sum = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0, 1] : (tensor<37x53x8xf32>, tensor<f32>) -> tensor<8xf32>
  %mean = stablehlo.divide %sum, %count : tensor<8xf32>
  return %mean : tensor<8xf32>
}

// -----

// Nothing in a convolution or in its packing says the size, and an axis of one is no loop.
// CHECK: cpu.pack #kernel.geometry<[<input = 1, output = 1>, <input = 1, output = 1, window = 3
// CHECK-SAME: block = [1, 1, 1]
// CHECK: func.func private @conv_1
// CHECK-NOT: constant {{37|53}} :
// CHECK: cpu.conv #kernel.geometry<[<input = 1, output = 1>, <input = 1, output = 1, window = 3
// CHECK-SAME: from (%c1{{[_0-9]*}}, %{{[0-9]+}}, %{{[0-9]+}})
// CHECK-NOT: usual_block
// CHECK: affine.apply affine_map<(d0, d1, d2) -> (d2 + d0 * 24 + d1)>
// CHECK: } output {
// CHECK: memref.store
// CHECK: host.constant dense<[0, 37, 37, {{.*}}, 53, 53, {{.*}}, 1272, 2120]>
func.func @main(%x: tensor<1x37x53x24xf32>, %w: tensor<3x3x24x40xf32>) -> tensor<1x37x53x40xf32> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {pad = [[1, 1], [1, 1]]} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x37x53x24xf32>, tensor<3x3x24x40xf32>) -> tensor<1x37x53x40xf32>
  return %y : tensor<1x37x53x40xf32>
}
