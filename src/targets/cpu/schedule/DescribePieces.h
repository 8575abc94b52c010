// Each result of `prepare` is a piece, which programs share if they would compute it alike.
#pragma once

#include "runtime/Program.h"
#include "targets/cpu/schedule/HostFunction.h"

namespace faltung::cpu {

/// Records on the module the key of each result of the function that `call` calls, which weights it
/// is made from, and by which of `steps`. The kernels must be as they were outlined.
///
/// A key covers the compiler, the CPU, and the kernels and constants on the way to the result. What
/// comes out of a loop or a branch has none. It is thus always made, and so the host's code never
/// takes a decision by a tensor whose steps were left out.
mlir::LogicalResult describePieces(mlir::func::CallOp call, llvm::ArrayRef<HostStep> steps,
                                   const mlir::SymbolTable &symbols);

/// What that has recorded. Each step must have become one of the first `layers`, in order.
std::vector<runtime::PreparedPiece> readPieces(mlir::ModuleOp module,
                                               llvm::ArrayRef<runtime::Layer> layers);

} // namespace faltung::cpu
