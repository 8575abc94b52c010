#pragma once

#include "mlir/IR/MLIRContext.h"
#include "mlir/Support/LLVM.h"

namespace faltung::stablehlo {

/// Refuses text on which MLIR's parser would recurse without bound, or give a misleading reason.
mlir::LogicalResult checkText(llvm::StringRef text, llvm::StringRef name,
                              mlir::MLIRContext &context);

} // namespace faltung::stablehlo
