// RUN: faltung-opt %s --split-input-file --generalize-shapes --verify-diagnostics=only-expected

// A size that the formulas were not made from shows them to be wrong.
module {
  func.func @sizes(%n: tensor<i64>) -> tensor<i64> {
    return %n : tensor<i64>
  }
}
module {
  func.func @main(%x: tensor<1xf32> loc("x")) -> tensor<1xf32> {
    %c = stablehlo.constant dense<7.0> : tensor<1xf32>
    %y = stablehlo.add %x, %c : tensor<1xf32>
    return %y : tensor<1xf32>
  }
}
module {
  func.func @main(%x: tensor<2xf32> loc("x")) -> tensor<2xf32> {
    %c = stablehlo.constant dense<2.0> : tensor<2xf32>
    // expected-error @+1 {{add: what is computed changes when x.shape[0] goes from 2 to 1}}
    %y = stablehlo.add %x, %c : tensor<2xf32>
    return %y : tensor<2xf32>
  }
}
module {
  func.func @main(%x: tensor<3xf32> loc("x")) -> tensor<3xf32> {
    %c = stablehlo.constant dense<3.0> : tensor<3xf32>
    %y = stablehlo.add %x, %c : tensor<3xf32>
    return %y : tensor<3xf32>
  }
}

// -----

module {
  func.func @sizes(%n: tensor<i64>) -> tensor<i64> {
    return %n : tensor<i64>
  }
}
module {
  func.func @main(%x: tensor<2xf32> loc("x")) -> tensor<2xf32> {
    %c = stablehlo.constant dense<4.0> : tensor<2xf32>
    // expected-error @+1 {{add: a number that it takes is no whole multiple of a size}}
    %y = stablehlo.add %x, %c : tensor<2xf32>
    return %y : tensor<2xf32>
  }
}
module {
  func.func @main(%x: tensor<3xf32> loc("x")) -> tensor<3xf32> {
    %c = stablehlo.constant dense<9.0> : tensor<3xf32>
    %y = stablehlo.add %x, %c : tensor<3xf32>
    return %y : tensor<3xf32>
  }
}
module {
  func.func @main(%x: tensor<4xf32> loc("x")) -> tensor<4xf32> {
    %c = stablehlo.constant dense<16.0> : tensor<4xf32>
    %y = stablehlo.add %x, %c : tensor<4xf32>
    return %y : tensor<4xf32>
  }
}

// -----

module {
  func.func @sizes(%n: tensor<i64>) -> tensor<i64> {
    return %n : tensor<i64>
  }
}
module {
  func.func @main(%x: tensor<2xf32> loc("x")) -> tensor<2xf32> {
    %c = stablehlo.constant dense<[1.0, 2.0]> : tensor<2xf32>
    // expected-error @+1 {{add: a table that it reads changes when x.shape[0] goes from 2 to 3}}
    %y = stablehlo.add %x, %c : tensor<2xf32>
    return %y : tensor<2xf32>
  }
}
module {
  func.func @main(%x: tensor<3xf32> loc("x")) -> tensor<3xf32> {
    %c = stablehlo.constant dense<[1.0, 2.0, 3.0]> : tensor<3xf32>
    %y = stablehlo.add %x, %c : tensor<3xf32>
    return %y : tensor<3xf32>
  }
}

// -----

// The samples differ in an op.
module {
  func.func @sizes(%n: tensor<i64>) -> tensor<i64> {
    return %n : tensor<i64>
  }
}
module {
  func.func @main(%x: tensor<2xf32> loc("x")) -> tensor<2xf32> {
    %c = stablehlo.constant dense<1.0> : tensor<2xf32>
    // expected-error @+1 {{add: what is computed changes when x.shape[0] goes from 2 to 4}}
    %y = stablehlo.add %x, %c : tensor<2xf32>
    return %y : tensor<2xf32>
  }
}
module {
  func.func @main(%x: tensor<3xf32> loc("x")) -> tensor<3xf32> {
    %c = stablehlo.constant dense<1.0> : tensor<3xf32>
    %y = stablehlo.add %x, %c : tensor<3xf32>
    return %y : tensor<3xf32>
  }
}
module {
  func.func @main(%x: tensor<4xf32> loc("x")) -> tensor<4xf32> {
    %c = stablehlo.constant dense<1.0> : tensor<4xf32>
    %y = stablehlo.subtract %x, %c : tensor<4xf32>
    return %y : tensor<4xf32>
  }
}

// -----

// expected-error @+1 {{there is no model}}
module {
  func.func @sizes(%n: tensor<i64>) -> tensor<i64> {
    return %n : tensor<i64>
  }
}

// -----

module {
  func.func @sizes(%n: tensor<i64>) -> tensor<i64> {
    return %n : tensor<i64>
  }
}
// expected-error @+1 {{all have the same sizes}}
module {
  func.func @main(%x: tensor<2xf32> loc("x")) -> tensor<2xf32> {
    %c = stablehlo.constant dense<1.0> : tensor<2xf32>
    %y = stablehlo.add %x, %c : tensor<2xf32>
    return %y : tensor<2xf32>
  }
}

// -----

module {
  func.func @sizes(%n: tensor<i64>) -> tensor<i64> {
    return %n : tensor<i64>
  }
}
module {
  func.func @main(%x: tensor<2xf32> loc("x")) -> tensor<2xf32> {
    %c = stablehlo.constant dense<1.0> : tensor<2xf32>
    %y = stablehlo.add %x, %c : tensor<2xf32>
    return %y : tensor<2xf32>
  }
}
// expected-error @+1 {{differ in more than their sizes}}
module {
  func.func @main(%x: tensor<2x2xf32> loc("x")) -> tensor<2x2xf32> {
    %c = stablehlo.constant dense<1.0> : tensor<2x2xf32>
    %y = stablehlo.add %x, %c : tensor<2x2xf32>
    return %y : tensor<2x2xf32>
  }
}

// -----

module {
  func.func @sizes(%n: tensor<i64>) -> tensor<i64> {
    return %n : tensor<i64>
  }
}
// expected-error @+1 {{one function, with static shapes}}
module {
  func.func @main(%x: tensor<?xf32> loc("x")) -> tensor<?xf32> {
    %y = stablehlo.abs %x : tensor<?xf32>
    return %y : tensor<?xf32>
  }
}

// -----

module {
  // expected-error @+1 {{the sizes must come from 1 scalars of i64}}
  func.func @sizes() {
    return
  }
}
module {
  func.func @main(%x: tensor<2xf32> loc("x")) -> tensor<2xf32> {
    %c = stablehlo.constant dense<1.0> : tensor<2xf32>
    %y = stablehlo.add %x, %c : tensor<2xf32>
    return %y : tensor<2xf32>
  }
}
module {
  func.func @main(%x: tensor<3xf32> loc("x")) -> tensor<3xf32> {
    %c = stablehlo.constant dense<1.0> : tensor<3xf32>
    %y = stablehlo.add %x, %c : tensor<3xf32>
    return %y : tensor<3xf32>
  }
}
