#pragma once

#include "mlir/IR/Block.h"
#include "llvm/ADT/DenseMap.h"

namespace faltung::cpu {

/// Numbers the ops of a host function in the order of its text, and finds when each value is needed
/// last. A value that a loop reads from outside is needed until that loop ends.
class Timeline {
public:
  explicit Timeline(mlir::Block &body) { visit(body); }

  int64_t getStart(mlir::Operation *op) const { return spans.at(op).first; }
  /// After all that is nested in `op`.
  int64_t getEnd(mlir::Operation *op) const { return spans.at(op).second; }
  int64_t getLastUse(mlir::Value value) const;

private:
  void visit(mlir::Block &block);

  llvm::DenseMap<mlir::Operation *, std::pair<int64_t, int64_t>> spans;
  int64_t now = 0;
};

} // namespace faltung::cpu
