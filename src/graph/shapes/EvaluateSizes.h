#pragma once

#include "stablehlo/Types.h"

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Operation.h"

#include <optional>

namespace faltung::graph {

/// The elements of `value`, if it is a constant of integers or booleans small enough to hold sizes.
std::optional<stablehlo::Shape> knownIntegers(mlir::Value value);

/// One element of the result of an elementwise op on integers, before it wraps around. Nothing for
/// an op that sizes are not computed with.
std::optional<__int128> evaluateIntegerElement(mlir::Operation *op, llvm::ArrayRef<__int128> x);

/// The result of `op`, if it is one of the ops that models compute sizes with and its operands are
/// known, and otherwise null. Its types must be static. Fails if a size does not fit its type.
mlir::FailureOr<mlir::DenseElementsAttr> evaluateSizes(mlir::Operation *op);

} // namespace faltung::graph
