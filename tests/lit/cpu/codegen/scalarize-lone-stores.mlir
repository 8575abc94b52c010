// RUN: faltung-opt %s --cpu-print-assembly -o /dev/null | FileCheck %s

module attributes {cpu.target = "x86-64-v4"} {
  // CHECK-LABEL: two_bytes:
  // CHECK-NOT: (%r
  // CHECK: {{movw|vpextrw}} {{.*}}, 6(%r
  // CHECK-NOT: (%r
  // CHECK: retq
  llvm.func @two_bytes(%to: !llvm.ptr, %x: vector<8xi32>) {
    %mask = llvm.mlir.constant(dense<[false, false, false, true, false, false, false, false]> : vector<8xi1>) : vector<8xi1>
    %narrow = llvm.trunc %x : vector<8xi32> to vector<8xi16>
    llvm.intr.masked.store %narrow, %to, %mask {alignment = 2 : i32} : vector<8xi16>, vector<8xi1> into !llvm.ptr
    llvm.return
  }
}
