#pragma once

#include "mlir/IR/Operation.h"
#include "mlir/IR/OwningOpRef.h"

namespace faltung::stablehlo {

/// Creates the op that `state` describes, outside any block, for callers that cannot vouch for
/// operands, attributes or regions. If `state` has no result types, the op's shape rule gives them.
///
/// The op is verified, apart from the symbols that it names. If it is invalid, the reason is
/// reported and the result is null.
mlir::OwningOpRef<mlir::Operation *> createOp(mlir::OperationState &state);

} // namespace faltung::stablehlo
