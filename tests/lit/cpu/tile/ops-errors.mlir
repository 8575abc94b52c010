// RUN: faltung-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{a tile has 2 dimensions, not 3}}
func.func private @rank(!tile.tile<2x2x2xf32>)

// -----

// expected-error @+1 {{a tile needs at least one row and one column}}
func.func private @empty(!tile.tile<0x2xf32>)

// -----

// expected-error @+1 {{a tile holds floats or signless integers of whole bytes, not 'i1'}}
func.func private @bits(!tile.tile<2x2xi1>)

// -----

func.func @no_strides(%m: memref<8xf32>, %i: index) {
  // expected-error @+1 {{needs a matrix, or a flat buffer and strides; got 'memref<8xf32>' without strides}}
  %t = tile.create %m[%i] : memref<8xf32> -> !tile.tile<2x2xf32>
  return
}

// -----

func.func @indices(%m: memref<8x8xf32>, %i: index) {
  // expected-error @+1 {{has 1 indices for 'memref<8x8xf32>'}}
  %t = tile.create %m[%i] : memref<8x8xf32> -> !tile.tile<2x2xf32>
  return
}

// -----

func.func @element(%m: memref<8x8xf32>, %i: index) {
  // expected-error @+1 {{makes a tile of 'f16' from a buffer of 'f32'}}
  %t = tile.create %m[%i, %i] : memref<8x8xf32> -> !tile.tile<2x2xf16>
  return
}

// -----

func.func @layout(%m: memref<8xf32, strided<[2]>>, %i: index) {
  // expected-error @+1 {{needs a dense buffer in the default memory space}}
  %t = tile.create_rows %m[%i] : memref<8xf32, strided<[2]>> -> !tile.tile<1x2xf32>
  return
}

// -----

func.func @offsets(%m: memref<8xf32>, %i: index) {
  // expected-error @+1 {{has 1 offsets for 2 rows}}
  %t = tile.create_rows %m[%i] : memref<8xf32> -> !tile.tile<2x2xf32>
  return
}

// -----

func.func @contents(%t: !tile.tile<2x2xf32>) {
  // expected-error @+1 {{'!tile.tile<2x2xf32>' holds 'vector<2x2xf32>', not 'vector<4xf32>'}}
  %v = tile.load %t : !tile.tile<2x2xf32> -> vector<4xf32>
  return
}

// -----

func.func @product(%a: vector<2x3xf32>, %c: vector<2x3xf32>) {
  // expected-error @+1 {{needs MxK, KxN and MxN vectors of one element type}}
  %v = tile.mac %a, %a, %c : vector<2x3xf32>, vector<2x3xf32>, vector<2x3xf32>
  return
}

// -----

func.func @pairs(%t: !tile.tile<2x2xf16>) {
  // expected-error @+1 {{takes pairs of bf16, not of 'f16'}}
  %v = tile.load %t pairs : !tile.tile<2x2xf16> -> vector<2x2xi32>
  return
}
