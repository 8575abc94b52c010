// The whole tensors of an entry that is being written anew, after its old ops.
#pragma once

#include "graph/stream/Stages.h"

namespace faltung::graph {

class Wholes {
public:
  Wholes(mlir::func::FuncOp entry, const Stages &stages);

  /// The new value for an old one. An inlined one is computed here, unless it was just now.
  mlir::Value get(mlir::Value old);
  /// Runs a stage on whole tensors.
  void compute(const Stage &stage);
  /// Takes what a loop has written, with channels last unless it is a result.
  void set(mlir::Value old, mlir::Value written);
  bool isChannelsLast(mlir::Value old) const;
  /// What is inlined must not stay alive through a loop.
  void forgetInlined() { inlined.clear(); }
  /// Returns these, and erases the old ops.
  void finish(mlir::ValueRange results);

  mlir::OpBuilder builder;

private:
  mlir::Operation *copy(mlir::Operation *op);

  const Stages &stages;
  mlir::Operation *terminator;
  llvm::SmallVector<mlir::Operation *> oldOps;
  llvm::DenseMap<mlir::Value, mlir::Value> stored, inlined;
  llvm::DenseSet<mlir::Value> fromLoops;
};

} // namespace faltung::graph
