// RUN: sed s/NAME/znver4/ %s | faltung-opt --cpu-lower-pair-products | FileCheck %s --check-prefixes=CHECK,QUICK
// RUN: sed s/NAME/x86-64-v4/ %s | faltung-opt --cpu-lower-pair-products | FileCheck %s --implicit-check-not=dpbf16ps

module attributes {cpu.target = "NAME"} {
  // CHECK-LABEL: @flushing
  // QUICK: llvm.call_intrinsic "llvm.x86.avx512bf16.dpbf16ps.512"(%arg2,
  func.func @flushing(%a: vector<16xi32>, %b: vector<16xi32>, %sum: vector<16xf32>) -> vector<16xf32> {
    %y = tile.mac_pairs %a, %b, %sum may_flush : vector<16xi32>, vector<16xf32>
    return %y : vector<16xf32>
  }

  // CHECK-LABEL: @exact
  // CHECK: arith.constant dense<-65536>
  // CHECK: arith.andi %arg0
  // CHECK: arith.andi %arg1
  // CHECK: %[[HIGH:.*]] = vector.fma %{{.*}}, %{{.*}}, %arg2
  // CHECK: arith.shli %arg0
  // CHECK: arith.shli %arg1
  // CHECK: vector.fma %{{.*}}, %{{.*}}, %[[HIGH]]
  func.func @exact(%a: vector<16xi32>, %b: vector<16xi32>, %sum: vector<16xf32>) -> vector<16xf32> {
    %y = tile.mac_pairs %a, %b, %sum : vector<16xi32>, vector<16xf32>
    return %y : vector<16xf32>
  }
}
