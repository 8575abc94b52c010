// A portable artifact is MLIR bytecode of `vhlo`, a frozen copy of StableHLO in which each op has a
// version. It is decoded here straight to StableHLO. MLIR's own reader would need that second
// dialect, and trusts the counts and indices in a file.
#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

namespace faltung::stablehlo::vhlo {

/// Reads an artifact of StableHLO 0.15 or later. Does not verify the module. The dialects of
/// `registerDialects` must be loaded.
mlir::OwningOpRef<mlir::ModuleOp> readPortableArtifact(llvm::StringRef bytes, llvm::StringRef name,
                                                       mlir::MLIRContext &context);

} // namespace faltung::stablehlo::vhlo
