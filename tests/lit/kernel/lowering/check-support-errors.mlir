// RUN: faltung-opt %s --expand --kernel-check-support --split-input-file --verify-diagnostics

func.func @every_op_is_reported(%x: tensor<4x4xf32>) -> tensor<4x4xf32> {
  // expected-error @below {{stablehlo.cholesky: linear solvers are not supported}}
  %0 = stablehlo.cholesky %x : tensor<4x4xf32>
  %1 = stablehlo.add %0, %x : tensor<4x4xf32>
  // expected-error @below {{stablehlo.custom_call: the custom call @my_kernel is not supported: its code is not in the model}}
  %2 = stablehlo.custom_call @my_kernel(%1) : (tensor<4x4xf32>) -> tensor<4x4xf32>
  return %2 : tensor<4x4xf32>
}

// -----

// A type is reported where it enters, and not at each use.
func.func @types(
    // expected-error @below {{argument 0: the sub-byte type i4 is not supported; use an 8-bit type}}
    %small: tensor<4xi4>,
    // expected-error @below {{argument 1: the shape f32[?] is not known at compile time}}
    %unknown: tensor<?xf32>,
    %x: tensor<4xf32>) -> (tensor<4xi4>, tensor<4xf8E5M2>) {
  %0 = stablehlo.add %small, %small : tensor<4xi4>
  // expected-error @below {{stablehlo.convert: the 8-bit float type f8E5M2 is not supported; use f16, bf16 or f32}}
  %1 = stablehlo.convert %x : (tensor<4xf32>) -> tensor<4xf8E5M2>
  %2 = stablehlo.negate %1 : tensor<4xf8E5M2>
  return %0, %2 : tensor<4xi4>, tensor<4xf8E5M2>
}

// -----

// expected-error @below {{argument 0: the quantised type !quant.uniform<i8:f32, 5.000000e-01> is not supported}}
func.func @quantised(%x: tensor<4x!quant.uniform<i8:f32, 0.5>>) -> tensor<4xf32> {
  // expected-error @below {{stablehlo.uniform_dequantize: quantised types are not supported}}
  %0 = stablehlo.uniform_dequantize %x : (tensor<4x!quant.uniform<i8:f32, 0.5>>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

// Only the op that could not be split is blamed.
func.func @complex(%z: tensor<4xcomplex<f32>>) -> tensor<4xcomplex<f32>> {
  // expected-error @below {{stablehlo.atan2: complex numbers are not supported here}}
  %0 = stablehlo.atan2 %z, %z : tensor<4xcomplex<f32>>
  %1 = stablehlo.multiply %0, %z : tensor<4xcomplex<f32>>
  return %1 : tensor<4xcomplex<f32>>
}

// -----

func.func @tensors_in_a_body(%x: tensor<4xf32>, %init: tensor<f32>) -> tensor<f32> {
  %0 = "stablehlo.reduce"(%x, %init) <{dimensions = array<i64: 0>}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    // expected-error @below {{stablehlo.dot: only elementwise ops on scalars are supported in the body of stablehlo.reduce}}
    %square = stablehlo.dot %x, %x : (tensor<4xf32>, tensor<4xf32>) -> tensor<f32>
    stablehlo.return %square : tensor<f32>
  }) : (tensor<4xf32>, tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}

// -----

func.func @random_bits(%state: tensor<4xui32>) -> tensor<4xui32> {
  // expected-error @below {{stablehlo.rng_bit_generator: the state must be two 64-bit integers, or three for Philox}}
  %next, %bits = stablehlo.rng_bit_generator %state, algorithm = DEFAULT : (tensor<4xui32>) -> (tensor<4xui32>, tensor<4xui32>)
  return %bits : tensor<4xui32>
}
