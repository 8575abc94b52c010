#pragma once

#include "kernel/indexing/IndexSpace.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Builders.h"

namespace faltung::kernel {

/// The index values of a scalar region, as expressions. The first dimensions are the region's own
/// indices; a value that is not affine in those, such as a clamp, is a further dimension.
class RegionIndices {
public:
  enum class Clamps : uint8_t {
    Opaque,
    /// Pretends that a clamp, or other arithmetic that is not affine, gives its first operand that
    /// varies, and that a table of positions counts upwards. That is good enough to judge a layout.
    Ignored
  };

  explicit RegionIndices(mlir::Region &region, Clamps clamps = Clamps::Opaque);

  IndexSpace &getSpace() { return space; }
  llvm::ArrayRef<int64_t> getExtents() const { return extents; }

  mlir::AffineExpr exprOf(mlir::Value index);
  llvm::SmallVector<mlir::AffineExpr> indicesOf(mlir::tensor::ExtractOp read);
  /// The position of the element in its tensor.
  mlir::AffineExpr addressOf(mlir::tensor::ExtractOp read);
  mlir::AffineExpr addressOf(mlir::ShapedType type, mlir::ValueRange indices);

  mlir::Value valueOf(mlir::AffineDimExpr dimension) const {
    return dimensions[dimension.getPosition()];
  }
  /// The expression as a value, by at most one op.
  mlir::Value materialize(mlir::OpBuilder &builder, mlir::Location loc, mlir::AffineExpr expr);

private:
  mlir::AffineExpr analyse(mlir::Value index);
  llvm::SmallVector<mlir::AffineExpr> indicesOf(mlir::ShapedType type, mlir::ValueRange values);

  llvm::SmallVector<int64_t> extents;
  IndexSpace space;
  Clamps clamps;
  llvm::SmallVector<mlir::Value> dimensions;
  llvm::SmallDenseMap<mlir::Value, mlir::AffineExpr, 16> exprs;
};

/// Whether the op reads a tensor of a single integer, such as the counter of a loop.
bool readsCounter(mlir::Operation *op);
/// Whether the op computes one integer or index from nothing but others.
bool isIntegerArithmetic(mlir::Operation *op);

/// `expr` over `dimensions`, by at most one op.
mlir::Value applyIndex(mlir::OpBuilder &builder, mlir::Location loc, mlir::AffineExpr expr,
                       mlir::ValueRange dimensions);
llvm::SmallVector<mlir::Value> applyIndices(mlir::OpBuilder &builder, mlir::Location loc,
                                            llvm::ArrayRef<mlir::AffineExpr> exprs,
                                            mlir::ValueRange dimensions);

/// The range of the index of an `scf.for`, where its bounds are constants.
Interval rangeOfLoopIndex(mlir::Value index);

/// If `address` visits each of the positions below the product of `extents` once as the first
/// dimensions of `space` run over those, gives the dimensions as expressions of `position`.
std::optional<llvm::SmallVector<mlir::AffineExpr>> invertAddress(IndexSpace &space,
                                                                 mlir::AffineExpr address,
                                                                 llvm::ArrayRef<int64_t> extents,
                                                                 mlir::AffineExpr position);

} // namespace faltung::kernel
