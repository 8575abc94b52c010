// Chooses what becomes of the tensors between regions when memory cannot hold them.
#pragma once

#include "graph/stream/Partition.h"

namespace faltung::graph {

struct Plan {
  /// Has the stages that the partition counts, and the cones of its loops.
  std::shared_ptr<Partitioner> partitioner;
  Partition partition;
  llvm::DenseSet<mlir::Value> inFile;
  /// The values that would be stored, but are computed again by each stage that reads them.
  llvm::SmallVector<mlir::Value> recomputed;

  const Stages &stages() const { return partitioner->stages; }
};

/// The fastest within the budget, or else the smallest.
Plan choosePlan(mlir::func::FuncOp entry, const Layouts &layouts, int64_t budget,
                const BackEnd &backEnd);

/// The value of `planAttributeName`.
mlir::ArrayAttr describePlan(mlir::MLIRContext *context, const Plan &plan);

} // namespace faltung::graph
