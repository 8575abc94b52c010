// RUN: faltung-opt %s --generalize-shapes | FileCheck %s

// The sample of one row has no slice and no broadcast, and so is only compared.
// CHECK: module attributes {jax.uses_shape_polymorphism = true}
// CHECK: func.func @centre(%[[X:.*]]: tensor<?x4xf32>) -> tensor<?xf32>
// CHECK: %[[SIZE:.*]] = stablehlo.get_dimension_size %[[X]], dim = 0
// CHECK: %[[N:.*]] = stablehlo.convert %[[SIZE]] : (tensor<i32>) -> tensor<i64>
// CHECK: %[[FOUR:.*]] = stablehlo.constant dense<4> : tensor<i64>
// CHECK: %[[FITS:.*]] = stablehlo.compare LE, %[[N]], %[[FOUR]]
// CHECK: stablehlo.custom_call @shape_assertion(%[[FITS]], %[[N]]) {error_message = "{0} rows"
// CHECK: %[[COUNT:.*]] = stablehlo.convert %[[N]] : (tensor<i64>) -> tensor<f32>
// CHECK: stablehlo.dynamic_broadcast_in_dim %[[COUNT]], %{{.*}}, dims = []
// CHECK: stablehlo.real_dynamic_slice %[[X]]
// CHECK: stablehlo.dynamic_broadcast_in_dim %{{.*}}, dims = [0, 1]
// CHECK: %[[ALL:.*]] = stablehlo.multiply %[[N]], %[[FOUR]]
// CHECK: %[[SHAPE:.*]] = stablehlo.reshape %[[ALL]]
// CHECK: stablehlo.dynamic_reshape %{{.*}}, %[[SHAPE]]
module {
  func.func @sizes(%n: tensor<i64>) -> (tensor<i64>, tensor<i1> {faltung.check = "{0} rows"}) {
    %most = stablehlo.constant dense<4> : tensor<i64>
    %fits = stablehlo.compare LE, %n, %most : (tensor<i64>, tensor<i64>) -> tensor<i1>
    return %n, %fits : tensor<i64>, tensor<i1>
  }
}
module {
  func.func @centre(%x: tensor<1x4xf32>) -> tensor<4xf32> {
    %count = stablehlo.constant dense<1.0> : tensor<1x4xf32>
    %share = stablehlo.divide %x, %count : tensor<1x4xf32>
    %rest = stablehlo.subtract %share, %x : tensor<1x4xf32>
    %flat = stablehlo.reshape %rest : (tensor<1x4xf32>) -> tensor<4xf32>
    return %flat : tensor<4xf32>
  }
}
module {
  func.func @centre(%x: tensor<2x4xf32>) -> tensor<8xf32> {
    %count = stablehlo.constant dense<2.0> : tensor<2x4xf32>
    %share = stablehlo.divide %x, %count : tensor<2x4xf32>
    %row = stablehlo.slice %x [1:2, 0:4] : (tensor<2x4xf32>) -> tensor<1x4xf32>
    %rows = stablehlo.broadcast_in_dim %row, dims = [0, 1] : (tensor<1x4xf32>) -> tensor<2x4xf32>
    %rest = stablehlo.subtract %share, %rows : tensor<2x4xf32>
    %flat = stablehlo.reshape %rest : (tensor<2x4xf32>) -> tensor<8xf32>
    return %flat : tensor<8xf32>
  }
}
module {
  func.func @centre(%x: tensor<5x4xf32>) -> tensor<20xf32> {
    %count = stablehlo.constant dense<5.0> : tensor<5x4xf32>
    %share = stablehlo.divide %x, %count : tensor<5x4xf32>
    %row = stablehlo.slice %x [4:5, 0:4] : (tensor<5x4xf32>) -> tensor<1x4xf32>
    %rows = stablehlo.broadcast_in_dim %row, dims = [0, 1] : (tensor<1x4xf32>) -> tensor<5x4xf32>
    %rest = stablehlo.subtract %share, %rows : tensor<5x4xf32>
    %flat = stablehlo.reshape %rest : (tensor<5x4xf32>) -> tensor<20xf32>
    return %flat : tensor<20xf32>
  }
}
