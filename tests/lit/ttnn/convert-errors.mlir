// RUN: faltung-opt --convert-stablehlo-to-ttnn --verify-diagnostics %s

func.func @several(%x: tensor<4xf32>, %fill: tensor<f32>, %n: tensor<2x2xi32>, %wide: tensor<2xi64>) {
  // expected-error @+1 {{stablehlo.round_nearest_afz cannot be lowered to TTNN: the target has nothing that computes it}}
  %0 = stablehlo.round_nearest_afz %x : tensor<4xf32>
  // expected-error @+1 {{TTNN has no arithmetic on i4}}
  %1 = stablehlo.convert %x : (tensor<4xf32>) -> tensor<4xi4>
  // expected-error @+1 {{TTNN pads only with a constant}}
  %2 = stablehlo.pad %x, %fill, low = [1], high = [0], interior = [0] : (tensor<4xf32>, tensor<f32>) -> tensor<5xf32>
  // expected-error @+1 {{TTNN multiplies only matrices of floats}}
  %3 = stablehlo.dot_general %n, %n, contracting_dims = [1] x [0] : (tensor<2x2xi32>, tensor<2x2xi32>) -> tensor<2x2xi32>
  // expected-error @+1 {{TTNN's pow does not take its element type}}
  %4 = stablehlo.power %n, %n : tensor<2x2xi32>
  // expected-error @+1 {{TTNN reduces one tensor, by sum, maximum, minimum, all or any}}
  %5 = stablehlo.reduce(%x init: %fill) applies stablehlo.multiply across dimensions = [0]
      : (tensor<4xf32>, tensor<f32>) -> tensor<f32>
  // expected-error @+1 {{it would shift in the upper half of an i64}}
  %6 = stablehlo.shift_right_logical %wide, %wide : tensor<2xi64>
  // expected-error @+1 {{TTNN keeps the bits only of f32, bf16 and integers up to 32 bits}}
  %bits = stablehlo.bitcast_convert %wide : (tensor<2xi64>) -> tensor<2xf64>
  // expected-error @+1 {{it holds 4294967296, which does not fit the 32 bits of TTNN's integers}}
  %7 = stablehlo.constant dense<[1, 4294967296]> : tensor<2xi64>
  // expected-error @+1 {{TTNN's comparisons do not order NaNs and signed zeros}}
  %8 = stablehlo.compare LT, %x, %x, TOTALORDER : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xi1>
  return
}

func.func @part_of_a_row(%table: tensor<10x8xf32>, %i: tensor<3xi32>) -> tensor<3x4xf32> {
  // expected-error @+1 {{it does not take whole rows}}
  %y = "stablehlo.gather"(%table, %i) <{slice_sizes = array<i64: 1, 4>,
      dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0],
                                            start_index_map = [0], index_vector_dim = 1>}>
      : (tensor<10x8xf32>, tensor<3xi32>) -> tensor<3x4xf32>
  return %y : tensor<3x4xf32>
}

// expected-error @+3 {{TTNN pools only bf16}}
func.func @integer_pooling(%x: tensor<1x4x4x2xi32>) -> tensor<1x3x3x2xi32> {
  %init = stablehlo.constant dense<0> : tensor<i32>
  %y = "stablehlo.reduce_window"(%x, %init) <{window_dimensions = array<i64: 1, 2, 2, 1>}> ({
  ^bb0(%a: tensor<i32>, %b: tensor<i32>):
    %c = stablehlo.maximum %a, %b : tensor<i32>
    stablehlo.return %c : tensor<i32>
  }) : (tensor<1x4x4x2xi32>, tensor<i32>) -> tensor<1x3x3x2xi32>
  return %y : tensor<1x3x3x2xi32>
}

// expected-error @+2 {{TTNN has no such convolution; legalize for the ttnn profile first}}
func.func @not_legalized(%x: tensor<1x4x2xf32>, %w: tensor<3x2x2xf32>) -> tensor<1x2x2xf32> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f],
      window = {}
      {batch_group_count = 1 : i64, feature_group_count = 1 : i64}
      : (tensor<1x4x2xf32>, tensor<3x2x2xf32>) -> tensor<1x2x2xf32>
  return %y : tensor<1x2x2xf32>
}

func.func @control_flow_on_data(%n: tensor<i32>, %flag: tensor<i1>) {
  %one = stablehlo.constant dense<1> : tensor<i32>
  // expected-error @+1 {{a loop must count from a constant to a constant}}
  %0 = stablehlo.while(%t = %one) : tensor<i32> cond {
    %more = stablehlo.compare LT, %t, %n : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %next = stablehlo.add %t, %one : tensor<i32>
    stablehlo.return %next : tensor<i32>
  }
  // expected-error @+1 {{its condition must follow from a loop's counter}}
  %1 = "stablehlo.if"(%flag) ({
    stablehlo.return %n : tensor<i32>
  }, {
    stablehlo.return %one : tensor<i32>
  }) : (tensor<i1>) -> tensor<i32>
  return
}

func.func @other_orders_and_updates(%x: tensor<4x1xf32>, %i: tensor<4x1xi32>) {
  // expected-error @+1 {{TTNN sorts only by one key, with < or >}}
  %0 = "stablehlo.sort"(%x) <{dimension = 0 : i64}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = stablehlo.compare NE, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %c : tensor<i1>
  }) : (tensor<4x1xf32>) -> tensor<4x1xf32>
  // expected-error @+1 {{TTNN scatters one tensor, and only replaces, adds or multiplies}}
  %1 = "stablehlo.scatter"(%x, %i, %x) <{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1],
      inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %c = stablehlo.maximum %a, %b : tensor<f32>
    stablehlo.return %c : tensor<f32>
  }) : (tensor<4x1xf32>, tensor<4x1xi32>, tensor<4x1xf32>) -> tensor<4x1xf32>
  return
}
