// RUN: faltung-opt %s --split-input-file --triton-narrow-tensors | FileCheck %s

// CHECK-LABEL: @widened
// CHECK: %[[NARROW:.*]] = kernel.map : tensor<8xbf16>
// CHECK-NOT: arith.extf
// CHECK: kernel.reduce
// CHECK: %[[READ:.*]] = tensor.extract %[[NARROW]]
// CHECK: arith.extf %[[READ]] : bf16 to f32
func.func @widened(%x: tensor<8xf32>) -> tensor<f32> {
  %wide = kernel.map : tensor<8xf32> {
  ^bb0(%i: index):
    %v = tensor.extract %x[%i] : tensor<8xf32>
    %rounded = arith.truncf %v : f32 to bf16
    %widened = arith.extf %rounded : bf16 to f32
    kernel.yield %widened : f32
  }
  %sum = kernel.reduce ["addf"] over [8] : tensor<f32> {
  ^bb0(%i: index):
    %v = tensor.extract %wide[%i] : tensor<8xf32>
    kernel.yield %v : f32
  }
  return %sum : tensor<f32>
}

// -----

// CHECK-LABEL: @a_result_keeps_its_type
// CHECK: kernel.map : tensor<8xf32>
func.func @a_result_keeps_its_type(%x: tensor<8xf16>) -> tensor<8xf32> {
  %wide = kernel.map : tensor<8xf32> {
  ^bb0(%i: index):
    %v = tensor.extract %x[%i] : tensor<8xf16>
    %widened = arith.extf %v : f16 to f32
    kernel.yield %widened : f32
  }
  return %wide : tensor<8xf32>
}

// -----

// CHECK-LABEL: @attention
// CHECK: kernel.attention {{.*}}xbf16>) -> tensor<1x16x8xbf16>
// CHECK-NOT: arith.truncf
func.func @attention(%x: tensor<1x16x8xbf16>) -> tensor<16xbf16> {
  %q = kernel.map : tensor<1x16x8xf32> {
  ^bb0(%g: index, %i: index, %j: index):
    %e = tensor.extract %x[%g, %i, %j] : tensor<1x16x8xbf16>
    %wide = arith.extf %e : bf16 to f32
    kernel.yield %wide : f32
  }
  %k = kernel.map : tensor<1x16x8xf32> {
  ^bb0(%g: index, %i: index, %j: index):
    %e = tensor.extract %x[%g, %i, %j] : tensor<1x16x8xbf16>
    %wide = arith.extf %e : bf16 to f32
    kernel.yield %wide : f32
  }
  %v = kernel.map : tensor<1x16x8xf32> {
  ^bb0(%g: index, %i: index, %j: index):
    %e = tensor.extract %x[%g, %i, %j] : tensor<1x16x8xbf16>
    %wide = arith.extf %e : bf16 to f32
    kernel.yield %wide : f32
  }
  %y = kernel.attention %q, %k, %v : (tensor<1x16x8xf32>, tensor<1x16x8xf32>, tensor<1x16x8xf32>) -> tensor<1x16x8xf32> {
  ^bb0(%g: index, %i: index, %j: index, %product: f32):
    kernel.yield %product : f32
  }
  %rounded = kernel.map : tensor<16xbf16> {
  ^bb0(%i: index):
    %zero = arith.constant 0 : index
    %e = tensor.extract %y[%zero, %i, %zero] : tensor<1x16x8xf32>
    %narrow = arith.truncf %e : f32 to bf16
    kernel.yield %narrow : bf16
  }
  return %rounded : tensor<16xbf16>
}

// -----

// CHECK-LABEL: @finer_result
// CHECK: kernel.attention {{.*}}xf32>) -> tensor<1x16x8xf32>
func.func @finer_result(%x: tensor<1x16x8xbf16>) -> tensor<16xf16> {
  %q = kernel.map : tensor<1x16x8xf32> {
  ^bb0(%g: index, %i: index, %j: index):
    %e = tensor.extract %x[%g, %i, %j] : tensor<1x16x8xbf16>
    %wide = arith.extf %e : bf16 to f32
    kernel.yield %wide : f32
  }
  %k = kernel.map : tensor<1x16x8xf32> {
  ^bb0(%g: index, %i: index, %j: index):
    %e = tensor.extract %x[%g, %i, %j] : tensor<1x16x8xbf16>
    %wide = arith.extf %e : bf16 to f32
    kernel.yield %wide : f32
  }
  %v = kernel.map : tensor<1x16x8xf32> {
  ^bb0(%g: index, %i: index, %j: index):
    %e = tensor.extract %x[%g, %i, %j] : tensor<1x16x8xbf16>
    %wide = arith.extf %e : bf16 to f32
    kernel.yield %wide : f32
  }
  %y = kernel.attention %q, %k, %v : (tensor<1x16x8xf32>, tensor<1x16x8xf32>, tensor<1x16x8xf32>) -> tensor<1x16x8xf32> {
  ^bb0(%g: index, %i: index, %j: index, %product: f32):
    kernel.yield %product : f32
  }
  %rounded = kernel.map : tensor<16xf16> {
  ^bb0(%i: index):
    %zero = arith.constant 0 : index
    %e = tensor.extract %y[%zero, %i, %zero] : tensor<1x16x8xf32>
    %narrow = arith.truncf %e : f32 to f16
    kernel.yield %narrow : f16
  }
  return %rounded : tensor<16xf16>
}
