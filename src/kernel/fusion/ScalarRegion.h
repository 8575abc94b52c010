// Editing and measuring scalar regions.
#pragma once

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Builders.h"

namespace faltung::kernel {

class MapOp;
class RegionIndices;
struct Digit;

/// What one evaluation of a scalar region does, with the bodies of loops counted once.
struct RegionCost {
  int64_t size = 0;
  int64_t reads = 0;
  /// Ops on elements, as opposed to indices, counters and constants.
  int64_t arithmetic = 0;
  /// Whether there is a division or a transcendental function.
  bool isExpensive = false;
  bool hasBranch = false;
  bool hasLoop = false;

  /// Whether the region only picks an element, or gives a constant or an index.
  bool isFree() const {
    return !hasBranch && !hasLoop && (reads ? reads == 1 && !arithmetic : isTiny());
  }
  bool isTiny() const { return !isExpensive && arithmetic <= 2; }
};

RegionCost costOf(mlir::Region &region);

/// The scalar region of a kernel op that holds `op`, at any depth; null if there is none.
mlir::Region *getScalarRegion(mlir::Operation *op);

/// How often `op` runs in one evaluation of its scalar region, at most. Zero if that is not known.
int64_t repetitionsOf(mlir::Operation *op);

/// Copies the ops of a scalar region to the builder, and returns what it yields.
llvm::SmallVector<mlir::Value> cloneRegion(mlir::OpBuilder &builder, mlir::Region &region,
                                           mlir::ValueRange arguments);

bool readsOnly(mlir::Region &region, llvm::function_ref<bool(mlir::Value tensor)> isAllowed);

/// Whether a value in a scalar region is computed, with no branch or loop, from nothing but tensors
/// and arguments of the region that are allowed.
bool dependsOnlyOn(mlir::Value value, llvm::function_ref<bool(mlir::Value)> isAllowed);

/// Whether a digit of an index comes from tensors alone, as the start of a slice does, and so is
/// the same at every point of its region.
bool isFixed(RegionIndices &indices, const Digit &digit);

/// Copies the ops that compute a value with no branch or loop. `mapping` must hold the arguments
/// that it depends on.
mlir::Value cloneExpression(mlir::OpBuilder &builder, mlir::Value value, mlir::IRMapping &mapping);

/// Replaces a read of the map's result by the computation of that element.
void inlineRead(mlir::tensor::ExtractOp read, MapOp producer);

/// Gives the region `count` new indices, of which the old ones are `oldIndices`.
void reindexRegion(mlir::Region &region, size_t count, llvm::ArrayRef<mlir::AffineExpr> oldIndices);

} // namespace faltung::kernel
