// RUN: faltung-opt %s --split-input-file --cpu-lower-vectors | FileCheck %s

// CHECK-LABEL: @by_lanes
// CHECK-COUNT-4: memref.load
// CHECK-NEXT: vector.from_elements
module attributes {cpu.target = "x86-64-v3"} {
  func.func @by_lanes(%x: memref<99xf32>, %base: index, %offsets: vector<4xi32>, %other: vector<4xf32>) -> vector<4xf32> {
    %all = arith.constant dense<true> : vector<4xi1>
    %y = vector.gather %x[%base] [%offsets], %all, %other : memref<99xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
    return %y : vector<4xf32>
  }
}

// -----

// CHECK-LABEL: @at_once
// CHECK: vector.gather
module attributes {cpu.target = "x86-64-v4"} {
  func.func @at_once(%x: memref<99xf32>, %base: index, %offsets: vector<4xi32>, %other: vector<4xf32>) -> vector<4xf32> {
    %all = arith.constant dense<true> : vector<4xi1>
    %y = vector.gather %x[%base] [%offsets], %all, %other : memref<99xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
    return %y : vector<4xf32>
  }
}
