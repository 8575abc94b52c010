// RUN: faltung-opt --ttnn-merge-transposes %s | FileCheck %s --check-prefix=MERGED
// RUN: faltung-opt --ttnn-merge-transposes --ttnn-reorder-columns %s | FileCheck %s --check-prefix=REORDERED

// MERGED:      stablehlo.convert
// MERGED-NEXT: stablehlo.reshape {{.*}} -> tensor<3x5x8x2x2xbf16>
// MERGED-NEXT: stablehlo.transpose {{.*}} dims = [0, 3, 1, 4, 2]
// MERGED-NEXT: stablehlo.reshape {{.*}} -> tensor<6x10x8xbf16>

// REORDERED:      stablehlo.reshape %arg1 {{.*}} -> tensor<7x8x2x2xf32>
// REORDERED-NEXT: stablehlo.transpose {{.*}} dims = [0, 2, 3, 1]
// REORDERED:      stablehlo.dot_general
// REORDERED-NEXT: stablehlo.convert
// REORDERED-NEXT: stablehlo.reshape {{.*}} -> tensor<3x5x2x2x8xbf16>
// REORDERED-NEXT: stablehlo.transpose {{.*}} dims = [0, 2, 1, 3, 4]
func.func @main(%x: tensor<3x5x7xf32>, %w: tensor<7x32xf32>) -> tensor<6x10x8xbf16> {
  %0 = stablehlo.dot_general %x, %w, contracting_dims = [2] x [0]
      : (tensor<3x5x7xf32>, tensor<7x32xf32>) -> tensor<3x5x32xf32>
  %rounded = stablehlo.convert %0 : (tensor<3x5x32xf32>) -> tensor<3x5x32xbf16>
  %1 = stablehlo.transpose %rounded, dims = [2, 0, 1] : (tensor<3x5x32xbf16>) -> tensor<32x3x5xbf16>
  %2 = stablehlo.reshape %1 : (tensor<32x3x5xbf16>) -> tensor<8x2x2x3x5xbf16>
  %3 = stablehlo.transpose %2, dims = [0, 3, 1, 4, 2] : (tensor<8x2x2x3x5xbf16>) -> tensor<8x3x2x5x2xbf16>
  %4 = stablehlo.reshape %3 : (tensor<8x3x2x5x2xbf16>) -> tensor<8x6x10xbf16>
  %5 = stablehlo.transpose %4, dims = [1, 2, 0] : (tensor<8x6x10xbf16>) -> tensor<6x10x8xbf16>
  return %5 : tensor<6x10x8xbf16>
}
