// RUN: faltung-opt %s --kernel-convert-stablehlo --cpu-plan-convolutions | FileCheck %s --check-prefix=PLAN
// RUN: faltung-opt %s --kernel-convert-stablehlo --cpu-plan-convolutions --cpu-hoist-constants --cpu-outline-kernels \
// RUN:   --cpu-plan-memory --cpu-open-kernels --cpu-generate-kernels > %t
// RUN: FileCheck %s --check-prefix=PACK < %t
// RUN: FileCheck %s --check-prefix=CONV < %t
// RUN: faltung-opt %s --kernel-convert-stablehlo --cpu-plan-strict-convolutions --cpu-hoist-constants --cpu-outline-kernels \
// RUN:   --cpu-plan-memory --cpu-open-kernels --cpu-generate-kernels | FileCheck %s --check-prefix=STRICT --implicit-check-not=arith.bitcast

// PLAN: kernel.conv {{.*}}#cpu.plan<winograd{{.*}}direct_rows = {{[4-8]}}

// Packing notes each channel's largest weight, and its largest distance from a whole number.
// PACK-LABEL: func.func private @pack_filter
// PACK: %[[SUMMARY:.*]]:2 = scf.for
// PACK: arith.constant 0x4B400000 : f32
// PACK: arith.bitcast %[[SUMMARY]]#0
// PACK: vector.store
// PACK: arith.bitcast %[[SUMMARY]]#1
// PACK: vector.store

// CONV-LABEL: func.func private @conv
// The patch is measured as it is filled, and the filter decides whether Winograd runs.
// CONV: %[[USES_WINOGRAD:.*]] = arith.cmpi eq, {{.*}} : i32
// CONV: arith.maxsi {{.*}} : vector<8xi32>
// CONV: scf.if %[[USES_WINOGRAD]]
// CONV: tile.mac
// Each tile's least peak is compared with a floor.
// CONV: arith.minsi {{.*}} : i32
// CONV: arith.cmpi ult, {{.*}} : i32
// Listed sums are taken in register tiles, if there are any.
// CONV: %[[ANY:.*]] = arith.cmpi ne, {{.*}} : index
// CONV-NEXT: scf.if %[[ANY]]
// CONV: tile.create_rows
// CONV: tile.mac {{.*}} vector<{{[4-8]}}x{{16|24}}xf32>
// CONV: scf.if %[[USES_WINOGRAD]]

// STRICT: tile.mac
module attributes {cpu.target = "x86-64-v3"} {
func.func @main(%x: tensor<1x66x66x64xf32>, %w: tensor<3x3x64x64xf32>) -> tensor<1x64x64x64xf32> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x66x66x64xf32>, tensor<3x3x64x64xf32>) -> tensor<1x64x64x64xf32>
  return %y : tensor<1x64x64x64xf32>
}
}
