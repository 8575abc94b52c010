// A graph as its fused form will see it. A *stage* is an op whose results are *stored*: a
// convolution or a product with the elementwise ops and shuffles after it, a reduction, a residual
// sum. Every other op is *inlined*: each stage that reads it computes it for itself.
#pragma once

#include "graph/WeightAnalysis.h"
#include "graph/stream/Stream.h"

#include "llvm/ADT/SetVector.h"

namespace faltung::graph {

int64_t bytesOf(mlir::Value tensor);
/// The operands of `op`, and what its regions read from outside.
llvm::SetVector<mlir::Value> readsOf(mlir::Operation *op);

struct Stage {
  mlir::Operation *op = nullptr;
  /// The convolution or product that `op` finishes, or else `op`.
  mlir::Operation *core = nullptr;
  /// The stored values and the inputs that it reads through inlined ops.
  llvm::SmallVector<mlir::Value> inputs;
  /// The inlined values on that way.
  llvm::SmallVector<mlir::Value> inlined;
};

class Stages {
public:
  /// The `recomputed` ops would be stages, but are inlined.
  explicit Stages(mlir::func::FuncOp entry,
                  const llvm::DenseSet<mlir::Operation *> &recomputed = {});

  /// In an order in which they can run.
  llvm::ArrayRef<Stage> all() const { return stages; }
  const Stage &operator[](size_t index) const { return stages[index]; }
  size_t size() const { return stages.size(); }

  std::optional<size_t> producerOf(mlir::Value value) const;
  /// The stages that have the value among their inputs, in order.
  llvm::ArrayRef<size_t> readersOf(mlir::Value value) const;
  bool isResult(mlir::Value value) const { return results.contains(value); }
  bool isWeight(mlir::Value value) const { return weights.isWeight(value); }
  bool isInlined(mlir::Value value) const;
  /// Whether an inlined value takes memory even where elementwise ops and movement are fused.
  bool resistsFusion(mlir::Value value) const { return unfused.contains(value); }
  /// The stored values and inputs from which a value is computed, or itself if it is one.
  llvm::SmallVector<mlir::Value> rootsOf(mlir::Value value) const;

private:
  void findEpilogues(mlir::Block &body);
  bool mustBeStored(mlir::Operation *op) const;
  Stage describe(mlir::Operation *op);
  void putSideBranchesFirst();

  struct Origin {
    llvm::SmallSetVector<mlir::Value, 4> roots;
    int64_t depth = 0;
  };

  WeightAnalysis weights;
  llvm::DenseSet<mlir::Value> results, unfused;
  /// Weights that light ops compute, but from too many ranges to be inlined.
  llvm::DenseSet<mlir::Value> wholeWeights;
  /// The core of each op that ends an epilogue, and the ops before those ends.
  llvm::DenseMap<mlir::Operation *, mlir::Operation *> cores;
  llvm::DenseSet<mlir::Operation *> absorbed;
  /// Of each inlined value that is not a weight.
  llvm::DenseMap<mlir::Value, Origin> origins;
  std::vector<Stage> stages;
  llvm::DenseMap<mlir::Operation *, size_t> indices;
  llvm::DenseMap<mlir::Value, llvm::SmallVector<size_t, 2>> readers;
};

} // namespace faltung::graph
