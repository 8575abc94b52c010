// RUN: faltung-opt --ttnn-place-tensors %s | FileCheck %s

// CHECK-LABEL: @turned
// CHECK:       ttnn.permute {{.*}} -> tensor<1x1x100000x3xf32, "row_major">
// CHECK-NEXT:  ttnn.pad {{.*}}low = array<i64: 0, 0, 2, 1>
// CHECK-NEXT:  ttnn.concat {{.*}} {dim = 3 : i64}
// CHECK-NEXT:  ttnn.permute {{.*}} -> tensor<1x1x4x100002xf32, "row_major">
func.func @turned(%x: tensor<1x1x3x100000xf32>) -> tensor<1x1x4x100002xf32> {
  %0 = ttnn.pad %x {low = array<i64: 0, 0, 1, 2>, high = array<i64: 0, 0, 0, 0>, value = 0.0}
      : (tensor<1x1x3x100000xf32>) -> tensor<1x1x4x100002xf32>
  %1 = ttnn.concat %0 {dim = 2} : (tensor<1x1x4x100002xf32>) -> tensor<1x1x4x100002xf32>
  return %1 : tensor<1x1x4x100002xf32>
}

// CHECK-LABEL: @in_tiles
// CHECK:       ttnn.permute {{.*}} -> tensor<3x2x100000xf32, "tile">
func.func @in_tiles(%x: tensor<2x3x100000xf32>) -> tensor<3x2x100000xf32> {
  %0 = ttnn.permute %x {dims = array<i64: 1, 0, 2>} : (tensor<2x3x100000xf32>) -> tensor<3x2x100000xf32>
  return %0 : tensor<3x2x100000xf32>
}
