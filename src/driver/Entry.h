#pragma once

#include "runtime/Program.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"

namespace faltung {

/// The function called `name`. Without a name it is `main`, or else the only public function, or
/// else the only one that nothing calls. Otherwise the error lists the candidates.
mlir::FailureOr<mlir::func::FuncOp> findEntry(mlir::ModuleOp module, llvm::StringRef name);

/// Makes the entry the only public function.
mlir::LogicalResult selectEntry(mlir::ModuleOp module, llvm::StringRef name);

/// The names and types of a function without tuples. A dynamic extent is negative. Reports each
/// type that the runtime does not have. Results with the attribute `faltung.check` are its checks.
mlir::FailureOr<runtime::Signature> readSignature(mlir::func::FuncOp function);

} // namespace faltung
