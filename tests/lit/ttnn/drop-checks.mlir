// RUN: faltung-opt --ttnn-drop-checks %s 2>&1 | FileCheck %s

// CHECK:      remark: a TTNN program leaves out this check: must be positive
// CHECK:      func.func @main({{.*}}) -> (tensor<i1> {faltung.name = "flag"}) {
// CHECK-NEXT:   return %arg0 : tensor<i1>
func.func @main(%flag: tensor<i1>, %holds: tensor<i1>) -> (tensor<i1> {faltung.name = "flag"},
    tensor<i1> {faltung.check = "must be positive", faltung.check_kind = "value"}) {
  return %flag, %holds : tensor<i1>, tensor<i1>
}
