// As streaming leaves it: a tensor of 64 MiB in the temporary file, which one loop writes in thin
// slabs of an inner axis, and another reads by rows. The result is 32640 * x.
func.func @main(%x: tensor<64x1024xf32>) -> tensor<64x1024xf32> {
  %zero = stablehlo.constant dense<0> : tensor<i64>
  %one = stablehlo.constant dense<1> : tensor<i64>
  %rows = stablehlo.constant dense<64> : tensor<i64>
  %columns = stablehlo.constant dense<256> : tensor<i64>
  %none = stablehlo.constant dense<0.0> : tensor<f32>
  %unset = stablehlo.broadcast_in_dim %none, dims = [] : (tensor<f32>) -> tensor<64x256x1024xf32>
  %filled:2 = stablehlo.while(%t = %zero, %whole = %unset) : tensor<i64>, tensor<64x256x1024xf32>
      attributes {faltung.steps = 256 : i64, faltung.unset = array<i64: 1>, faltung.in_file = array<i64: 1>}
  cond {
    %goes = stablehlo.compare LT, %t, %columns : (tensor<i64>, tensor<i64>) -> tensor<i1>
    stablehlo.return %goes : tensor<i1>
  } do {
    %number = stablehlo.convert %t : (tensor<i64>) -> tensor<f32>
    %factor = stablehlo.broadcast_in_dim %number, dims = [] : (tensor<f32>) -> tensor<64x1x1024xf32>
    %column = stablehlo.reshape %x : (tensor<64x1024xf32>) -> tensor<64x1x1024xf32>
    %slab = stablehlo.multiply %column, %factor : tensor<64x1x1024xf32>
    %written = stablehlo.dynamic_update_slice %whole, %slab, %zero, %t, %zero
        : (tensor<64x256x1024xf32>, tensor<64x1x1024xf32>, tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<64x256x1024xf32>
    %next = stablehlo.add %t, %one : tensor<i64>
    stablehlo.return %next, %written : tensor<i64>, tensor<64x256x1024xf32>
  }
  %empty = stablehlo.broadcast_in_dim %none, dims = [] : (tensor<f32>) -> tensor<64x1024xf32>
  %summed:2 = stablehlo.while(%t = %zero, %sums = %empty) : tensor<i64>, tensor<64x1024xf32>
      attributes {faltung.steps = 64 : i64, faltung.unset = array<i64: 1>}
  cond {
    %goes = stablehlo.compare LT, %t, %rows : (tensor<i64>, tensor<i64>) -> tensor<i1>
    stablehlo.return %goes : tensor<i1>
  } do {
    %row = stablehlo.dynamic_slice %filled#1, %t, %zero, %zero, sizes = [1, 256, 1024]
        : (tensor<64x256x1024xf32>, tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<1x256x1024xf32>
    %sum = stablehlo.reduce(%row init: %none) applies stablehlo.add across dimensions = [1]
        : (tensor<1x256x1024xf32>, tensor<f32>) -> tensor<1x1024xf32>
    %written = stablehlo.dynamic_update_slice %sums, %sum, %t, %zero
        : (tensor<64x1024xf32>, tensor<1x1024xf32>, tensor<i64>, tensor<i64>) -> tensor<64x1024xf32>
    %next = stablehlo.add %t, %one : tensor<i64>
    stablehlo.return %next, %written : tensor<i64>, tensor<64x1024xf32>
  }
  return %summed#1 : tensor<64x1024xf32>
}
