// RUN: faltung-opt %s --split-input-file --kernel-convert-stablehlo --kernel-fuse --cpu-plan-convolutions \
// RUN:   | sed '/kernel.conv /s/#cpu.plan<direct/&, uncached_from = 12800/' \
// RUN:   | faltung-opt --split-input-file --cpu-hoist-constants --cpu-outline-kernels --cpu-plan-memory \
// RUN:     --cpu-open-kernels --cpu-generate-kernels | FileCheck %s

// From 100 positions of 32 channels on, an aligned vector goes past the caches.
// CHECK-LABEL: func.func private @conv
// CHECK: %[[LEAST:.*]] = arith.constant 100 : index
// CHECK: %[[LARGE:.*]] = arith.cmpi sge, %{{.*}}, %[[LEAST]]
// CHECK: memref.extract_aligned_pointer_as_index
// CHECK: %[[BOTH:.*]] = arith.andi %[[LARGE]]
// CHECK-NEXT: scf.if %[[BOTH]]
// CHECK-NEXT: vector.store {{.*}} nontemporal = true
// CHECK-NEXT: else
// CHECK-NEXT: vector.store {{[^{]*$}}
// CHECK: llvm.x86.sse.sfence
// CHECK-NEXT: return
module attributes {cpu.target = "x86-64-v3", cpu.method = "direct"} {
  func.func @main(%x: tensor<1x202x32xf32>, %w: tensor<3x32x32xf32>) -> tensor<1x200x32xf32> {
    %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x202x32xf32>, tensor<3x32x32xf32>) -> tensor<1x200x32xf32>
    return %y : tensor<1x200x32xf32>
  }
}

// -----

// Not where a residual is read.
// CHECK-LABEL: func.func private @conv
// CHECK-NOT: nontemporal
// CHECK-NOT: sfence
module attributes {cpu.target = "x86-64-v3", cpu.method = "direct"} {
  func.func @main(%x: tensor<1x202x32xf32>, %w: tensor<3x32x32xf32>, %r: tensor<1x200x32xf32>) -> tensor<1x200x32xf32> {
    %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {} {batch_group_count = 1 : i64, feature_group_count = 1 : i64} : (tensor<1x202x32xf32>, tensor<3x32x32xf32>) -> tensor<1x200x32xf32>
    %z = stablehlo.add %y, %r : tensor<1x200x32xf32>
    return %z : tensor<1x200x32xf32>
  }
}
