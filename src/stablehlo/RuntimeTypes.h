// The runtime's element types as MLIR's, and back.
#pragma once

#include "runtime/TensorType.h"

#include "mlir/IR/Types.h"

namespace faltung::stablehlo {

mlir::Type mlirTypeOf(runtime::ElementType element, mlir::MLIRContext &context);

/// Nothing for a type that the runtime lacks.
std::optional<runtime::ElementType> runtimeTypeOf(mlir::Type element);

} // namespace faltung::stablehlo
