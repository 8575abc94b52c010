// RUN: faltung-opt %s --split-input-file --kernel-convert-stablehlo --kernel-fuse --cpu-plan-strict-convolutions | FileCheck %s
// RUN: faltung-opt %s --split-input-file --kernel-convert-stablehlo --kernel-fuse --cpu-plan-strict-convolutions --cpu-hoist-constants \
// RUN:   --cpu-outline-kernels --cpu-plan-memory --cpu-open-kernels --cpu-generate-kernels | FileCheck %s --check-prefix=CODE

// CHECK-LABEL: @main
// CHECK: kernel.conv {{.*}}sparse_columns = 64, sparse_depth = 64

// A word has a bit for each input that is not zero.
// CODE: arith.cmpf une, {{.*}} : vector<64xf32>
// CODE: vector.bitcast {{.*}} : vector<64xi1> to vector<1xi64>
// The weights must be finite.
// CODE: arith.cmpf olt
// CODE: scf.if
// One row goes through four panels for each bit.
// CODE: math.cttz
// CODE-COUNT-4: tile.mac {{.*}} vector<1x16xf32>
// CODE: } else {
// CODE: tile.mac {{.*}} vector<6x16xf32>
module attributes {cpu.target = "x86-64-v3"} {
  func.func @main(%x: tensor<784x256xf32>, %gate: tensor<784x256xf32>, %w: tensor<256x128xf32>) -> tensor<784x128xf32> {
    %zero = stablehlo.constant dense<0.0> : tensor<784x256xf32>
    %six = stablehlo.constant dense<6.0> : tensor<784x256xf32>
    %r = stablehlo.clamp %zero, %x, %six : tensor<784x256xf32>
    %g = stablehlo.multiply %gate, %r : tensor<784x256xf32>
    %y = stablehlo.dot %g, %w : (tensor<784x256xf32>, tensor<256x128xf32>) -> tensor<784x128xf32>
    return %y : tensor<784x128xf32>
  }
}

// -----

// A block is one word of channels, of rows that fill half of the first cache at most. Meanwhile
// the same rows of the next block are fetched.
// CHECK-LABEL: @main
// CHECK: kernel.conv {{.*}}usual_block = [64], input_block = 64{{.*}}sparse_depth = 64{{.*}}reads_in_place
// CODE: arith.cmpf une
// CODE: tile.prefetch {{.*}}1x64xf32
// CODE: math.cttz
// CODE: } else {
module attributes {cpu.target = "x86-64-v3"} {
  func.func @main(%x: tensor<768x64xf32>, %v: tensor<64x512xf32>, %w: tensor<512x128xf32>) -> tensor<768x128xf32> {
    %zero = stablehlo.constant dense<0.0> : tensor<768x512xf32>
    %wide = stablehlo.dot %x, %v : (tensor<768x64xf32>, tensor<64x512xf32>) -> tensor<768x512xf32>
    %r = stablehlo.maximum %wide, %zero : tensor<768x512xf32>
    %y = stablehlo.dot %r, %w : (tensor<768x512xf32>, tensor<512x128xf32>) -> tensor<768x128xf32>
    return %y : tensor<768x128xf32>
  }
}

// -----

// A sum leaves no zeros.
// CHECK-LABEL: @main
// CHECK-NOT: sparse_columns
// CODE-NOT: math.cttz
module attributes {cpu.target = "x86-64-v3"} {
  func.func @main(%x: tensor<784x256xf32>, %w: tensor<256x128xf32>) -> tensor<784x128xf32> {
    %zero = stablehlo.constant dense<0.0> : tensor<784x256xf32>
    %r = stablehlo.maximum %x, %zero : tensor<784x256xf32>
    %s = stablehlo.add %r, %x : tensor<784x256xf32>
    %y = stablehlo.dot %s, %w : (tensor<784x256xf32>, tensor<256x128xf32>) -> tensor<784x128xf32>
    return %y : tensor<784x128xf32>
  }
}

// -----

// The sums of so few columns would wait for each other.
// CHECK-LABEL: @main
// CHECK-NOT: sparse_columns
module attributes {cpu.target = "x86-64-v3"} {
  func.func @main(%x: tensor<784x256xf32>, %w: tensor<256x32xf32>) -> tensor<784x32xf32> {
    %zero = stablehlo.constant dense<0.0> : tensor<784x256xf32>
    %r = stablehlo.maximum %x, %zero : tensor<784x256xf32>
    %y = stablehlo.dot %r, %w : (tensor<784x256xf32>, tensor<256x32xf32>) -> tensor<784x32xf32>
    return %y : tensor<784x32xf32>
  }
}
