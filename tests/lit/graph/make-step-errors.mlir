// RUN: faltung-opt %s --split-input-file --make-step=dimension=1 --verify-diagnostics

!x = tensor<4x64xf32>
func.func @norm(%x: !x) -> !x {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  // expected-error @+2 {{reduce needs all of dimension 1 of the input, as a norm or a mean over that dimension does, so the model cannot be a stream}}
  // expected-note @+1 {{for a length that is known, a memory limit runs such a model in slabs}}
  %sum = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [1] : (!x, tensor<f32>) -> tensor<4xf32>
  %sums = stablehlo.broadcast_in_dim %sum, dims = [0] : (tensor<4xf32>) -> !x
  %y = stablehlo.divide %x, %sums : !x
  return %y : !x
}

// -----

!x = tensor<4x64xf32>
func.func @flip(%x: !x) -> !x {
  // expected-error @+2 {{reverse needs all of dimension 1 of the input, so the model cannot be a stream}}
  // expected-note @+1 {{a memory limit}}
  %flipped = stablehlo.reverse %x, dims = [1] : !x
  %y = stablehlo.abs %flipped : !x
  return %y : !x
}

// -----

!x = tensor<4x64xf32>
func.func @positions(%x: !x, %table: !x {faltung.argument_type = "parameter"}) -> !x {
  // expected-error @+1 {{add reads a tensor that has the example's length along the axis, so the model cannot be a stream}}
  %y = stablehlo.add %x, %table : !x
  return %y : !x
}

// -----

func.func @head(%x: tensor<4x64xf32>) -> tensor<4x2xf32> {
  // expected-error @+1 {{slice keeps only a short range of the axis, so the model cannot be a stream}}
  %y = stablehlo.slice %x [0:4, 0:2] : (tensor<4x64xf32>) -> tensor<4x2xf32>
  return %y : tensor<4x2xf32>
}

// -----

func.func @twice(%x: tensor<4x64xf32>) -> tensor<4x128xf32> {
  %a = stablehlo.abs %x : tensor<4x64xf32>
  // expected-error @+1 {{concatenate puts rows that differ from each other after the input's last, so the model cannot be a stream}}
  %y = stablehlo.concatenate %x, %a, dim = 1 : (tensor<4x64xf32>, tensor<4x64xf32>) -> tensor<4x128xf32>
  return %y : tensor<4x128xf32>
}

// -----

// expected-error @+1 {{the example f32[4,1] is too short in dimension 1 to show how the model treats it}}
func.func @short(%x: tensor<4x1xf32>) -> tensor<4x1xf32> {
  return %x : tensor<4x1xf32>
}
