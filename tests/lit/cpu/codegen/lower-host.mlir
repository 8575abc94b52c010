// RUN: faltung-opt %s --kernel-convert-stablehlo --cpu-codegen | FileCheck %s

// CHECK: host.summary = {arena = 64 : i64
// CHECK-SAME: in_prepare = true
// CHECK-SAME: name = "map f32[8] -> f32[8]"
// CHECK-SAME: name = "map f32[8], f32[8] -> f32[8]"
// CHECK-SAME: name = "copy of 32 bytes"
// CHECK-SAME: prepare_reads = array<i1: false, true, false>, prepared = 64 : i64
// CHECK-SAME: run_reads = array<i1: true, false, false>

// All three dispatches take one call.
// CHECK-LABEL: llvm.func @faltung_run(%arg0: !llvm.ptr, %arg1: !llvm.ptr) -> i32
// CHECK: llvm.call @host.run_steps
// CHECK-NEXT: %[[STATUS:.*]] = llvm.call @host.poll
// CHECK-NEXT: llvm.return %[[STATUS]]

// CHECK: llvm.func @map_1(%arg0: !llvm.ptr {llvm.noalias}, %arg1: !llvm.ptr {llvm.noalias}, %arg2: !llvm.ptr {llvm.noalias}, %arg3: !llvm.ptr {llvm.align = 64 : i64, llvm.noalias}, %arg4: i64 {llvm.range
func.func @main(%x: tensor<8xf32>, %w: tensor<8xf32> {faltung.argument_type = "parameter"},
                %unused: tensor<8xf32>) -> (tensor<8xf32>, tensor<8xf32>) {
  %a = stablehlo.negate %w : tensor<8xf32>
  %b = stablehlo.add %x, %a : tensor<8xf32>
  %c = stablehlo.negate %b : tensor<8xf32>
  return %c, %x : tensor<8xf32>, tensor<8xf32>
}
