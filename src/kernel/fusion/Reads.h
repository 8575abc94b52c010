#pragma once

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace faltung::kernel {

/// Reads of one element in one block of a scalar region. The first comes before the others.
struct ReadSite {
  mlir::Region *region = nullptr;
  llvm::SmallVector<mlir::tensor::ExtractOp, 1> reads;

  mlir::Operation *getKernel() const { return region->getParentOp(); }
  bool isUnconditional() const { return reads.front()->getParentRegion() == region; }

  /// Leaves one read to stand for all, and returns it.
  mlir::tensor::ExtractOp merge();
};

/// The reads of a tensor, if it has no other use, there are at most `limit` sites, and all of them
/// are in kernels beside its producer.
std::optional<llvm::SmallVector<ReadSite>> findReadSites(mlir::Value tensor, size_t limit);

/// If the site reads each element of the tensor for exactly one point of its region, gives that
/// point as expressions of the element's `position`.
std::optional<llvm::SmallVector<mlir::AffineExpr>> invertRead(const ReadSite &site,
                                                              mlir::AffineExpr position);

} // namespace faltung::kernel
