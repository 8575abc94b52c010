#pragma once

#include "mlir/IR/TypeUtilities.h"

namespace faltung::ttnn {

inline bool isNarrowInteger(mlir::Type element) {
  return element.isInteger(8) || element.isInteger(16);
}

/// The element type in which TTNN stores one of the model's, or null. Booleans are 0 and 1 in bf16.
inline mlir::Type storedType(mlir::Type element) {
  mlir::MLIRContext *context = element.getContext();
  if (element.isBF16() || element.isInteger(1))
    return mlir::BFloat16Type::get(context);
  if (element.isF16() || element.isF32() || element.isF64())
    return mlir::Float32Type::get(context);
  if (element.isUnsignedInteger(32) || element.isUnsignedInteger(64))
    return mlir::IntegerType::get(context, 32, mlir::IntegerType::Unsigned);
  if (element.isInteger(32) || element.isInteger(64) || isNarrowInteger(element))
    return mlir::IntegerType::get(context, 32);
  return {};
}

/// The same, for the elements of a tensor of the model.
inline mlir::Type storedTypeOf(mlir::Value tensor) {
  return storedType(getElementTypeOrSelf(tensor));
}

} // namespace faltung::ttnn
