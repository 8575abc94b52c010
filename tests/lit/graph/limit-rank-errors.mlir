// RUN: faltung-opt --limit-rank --verify-diagnostics %s

func.func @main(%x: tensor<1x2x3x4x5xf32>, %y: tensor<?x2x3x4x5xf32>, %z: tensor<?x2xf32>)
    -> (tensor<1x2x3x4x5xf32>, tensor<?x2x3x4x5xf32>, tensor<?x2xf32>) {
  // expected-error @below {{custom_call: f32[1,2,3,4,5] has more than the profile's 4 axes, and this op cannot}}
  %0 = stablehlo.custom_call @mine(%x) : (tensor<1x2x3x4x5xf32>) -> tensor<1x2x3x4x5xf32>
  // expected-error @below {{tanh: f32[?,2,3,4,5] has more than the profile's 4 axes, and only tensors of static}}
  %1 = stablehlo.tanh %y : tensor<?x2x3x4x5xf32>
  %2 = stablehlo.custom_call @mine(%z) : (tensor<?x2xf32>) -> tensor<?x2xf32>
  return %0, %1, %2 : tensor<1x2x3x4x5xf32>, tensor<?x2x3x4x5xf32>, tensor<?x2xf32>
}
