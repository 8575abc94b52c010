// RUN: faltung-opt %s --verify-diagnostics

func.func @f(%q: tensor<1x32x8xf32>, %k: tensor<1x16x8xf32>) {
  // expected-error @+1 {{has queries, keys, values and a result that do not fit together}}
  %y = kernel.attention %q, %k, %q : (tensor<1x32x8xf32>, tensor<1x16x8xf32>, tensor<1x32x8xf32>) -> tensor<1x32x8xf32> {
  ^bb0(%group: index, %query: index, %key: index, %product: f32):
    kernel.yield %product : f32
  }
  return
}
