#pragma once

#include "kernel/Policy.h"

#include "mlir/IR/BuiltinOps.h"

namespace faltung::kernel {

/// Reports every op and type that `convertStableHlo` cannot lower, each with its location
/// and the reason. Changes nothing. Run it after the graph passes, which expand many ops into
/// others.
mlir::LogicalResult checkSupport(mlir::ModuleOp module, const Policy &policy);

/// Why an op that has no lowering is refused, and what to do about it.
std::string explainMissing(mlir::OperationName op, const Policy &policy);

/// Whether an op is one that shape specialisation replaces by its static twin.
bool takesSizesAsTensors(mlir::OperationName op);

} // namespace faltung::kernel
