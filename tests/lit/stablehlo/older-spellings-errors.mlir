// RUN: split-file %s %t
// RUN: not faltung-translate %t/list %t/lines %t/booleans %t/short %t/complex %t/quoted 2>&1 | FileCheck %s

// What follows an older spelling keeps its line and column.
// CHECK: list:1:73: error: expected attribute value
// CHECK: lines:2:28: error: expected attribute value
// CHECK: booleans:1:70: error: expected attribute value

// A list that is wrong is reported once, where it stands.
// CHECK-NOT: error:
// CHECK: short:1:38: error: inferred shape of elements literal ([2]) does not match type ([3])
// CHECK-NOT: error:
// CHECK: complex:1:1: error: a constant has the wrong number of elements

// Strings, comments and names are not looked into.
// CHECK: quoted:3:7: error: expected attribute value

//--- list
func.func @f() attributes {strides = dense<[1, 0]> : tensor<2xi64>, bad=?}
//--- lines
func.func @f() attributes {strides = dense<[1,
  0]> : tensor<2xi64>, bad=?}
//--- booleans
func.func @f() attributes {a = dense<"0x000101"> : tensor<3xi1>, bad=?}
//--- short
func.func @f() attributes {strides = dense<[1, 0]> : tensor<3xi64>}
//--- complex
func.func @f() attributes {strides = dense<(1, 0)> : tensor<9xi64>}
//--- quoted
func.func @affine_map() attributes {
  a = "\" affine_map opaque<", // affine_set
  bad=?}
