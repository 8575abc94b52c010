#pragma once

#include "stablehlo/building/Formulas.h"

namespace faltung::graph {

struct Complex {
  stablehlo::Tensor re, im;
};

/// The result of the elementwise op called `name`, if it has a formula and a complex result.
std::optional<Complex> applyComplexFormula(llvm::StringRef name, llvm::ArrayRef<Complex> operands);

/// The absolute value, without overflow in the squares.
stablehlo::Tensor magnitude(Complex z);

/// Complex numbers are ordered by their real parts, and then by their imaginary ones.
stablehlo::Tensor compare(Complex z, stablehlo::ComparisonDirection direction, Complex w);

} // namespace faltung::graph
