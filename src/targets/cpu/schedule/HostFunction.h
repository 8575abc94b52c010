#pragma once

#include "targets/cpu/schedule/HostOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/MapVector.h"

namespace faltung::cpu {

/// Each distinct constant, with its offset in the block that holds them all.
struct ConstantBlock {
  llvm::MapVector<mlir::Attribute, int64_t> offsets;
  int64_t bytes = 0;
};

/// Where the tensors that cross a function's boundary are.
struct Boundary {
  llvm::SmallVector<host::PlaceAttr> arguments;
  /// A result in the state has the place of the argument that it replaces.
  llvm::SmallVector<host::PlaceAttr> results;
  /// The results of its call of the `prepare` function.
  llvm::SmallVector<host::PlaceAttr> prepared;
};

/// A dispatch or a copy.
struct HostStep {
  mlir::Operation *op;
  /// The op that it serves, which is in the source function's own block.
  mlir::Operation *origin;
};

/// Fills the empty function `target` with the `host` ops that do what `source` does on tensors, and
/// records the sizes of its arena and its file. Adds the constants that it reads to `constants`.
/// Gives its steps, in the order of the text.
mlir::FailureOr<llvm::SmallVector<HostStep>>
buildHostFunction(mlir::func::FuncOp source, mlir::func::FuncOp target, const Boundary &boundary,
                  const mlir::SymbolTable &symbols, ConstantBlock &constants);

} // namespace faltung::cpu
