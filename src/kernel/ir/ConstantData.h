#pragma once

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Location.h"

namespace faltung::kernel {

/// Appends a constant's elements as they lie in memory, with a byte for each i1. A resource whose
/// data is missing or has the wrong size is an error at `loc`.
mlir::LogicalResult appendConstant(mlir::ElementsAttr value, mlir::Location loc,
                                   std::string &block);

} // namespace faltung::kernel
