#pragma once

#include "kernel/indexing/IndexSpace.h"
#include "targets/cpu/opening/OpenFunction.h"

#include "mlir/IR/IRMapping.h"

namespace faltung::cpu {

/// Writes a region of an open op from the scalar regions of a kernel op.
///
/// An index is *open* if its extent may differ at another size. What is likely to differ with it
/// goes into the table: the strides outside the innermost open index of an address, its offset, the
/// bounds that such an index meets, and factors such as the count of a mean.
class OpenRegion {
public:
  /// The region takes an index for each of `extents`.
  OpenRegion(OpenFunction &function, mlir::Region &region, llvm::ArrayRef<int64_t> extents,
             llvm::ArrayRef<bool> areOpen);

  llvm::SmallVector<mlir::AffineExpr> getIndices() const { return arguments; }
  mlir::Value addArgument(mlir::Type type);
  /// An index value of the new region, as a dimension of `space`.
  mlir::AffineExpr addIndex(mlir::Value value, kernel::Interval range, bool isOpen);

  /// For where an open innermost index has only one value, and so does not show in addresses.
  void openAllStrides() { keptStride = 1; }

  /// Copies a scalar region, at `indices` and with its further arguments, and gives what it yields.
  llvm::SmallVector<mlir::Value> copy(mlir::Region &source,
                                      llvm::ArrayRef<mlir::AffineExpr> indices,
                                      mlir::ValueRange others = {});
  mlir::Value valueOf(mlir::AffineExpr index);
  void store(mlir::Value value, mlir::Value buffer, mlir::AffineExpr address);
  void yield(mlir::ValueRange results);

  mlir::OpBuilder builder;
  kernel::IndexSpace space;

private:
  void copyOp(mlir::Operation *op);
  void copyAsItIs(mlir::Operation *op);
  mlir::Value load(mlir::OpBuilder &where, mlir::Value buffer, mlir::Value address,
                   mlir::Type type);
  mlir::Value valueOf(mlir::OpOperand &use);
  mlir::AffineExpr indexOf(mlir::Value original);
  mlir::AffineExpr addressOf(mlir::Value shaped, mlir::ValueRange originals);
  bool isOpen(mlir::AffineExpr index) const;
  bool isOpen(mlir::Value original) const;
  bool mayDiffer(mlir::TypedAttr constant, mlir::OpOperand &use) const;

  OpenFunction &function;
  mlir::Location loc;
  mlir::Block &block;
  llvm::SmallVector<mlir::AffineExpr> arguments;
  int64_t keptStride = unbounded;
  /// For each dimension of `space`.
  llvm::SmallVector<mlir::Value> dimensions;
  llvm::SmallVector<bool> openDimensions;
  /// By a digit and its stride. Tensors of one shape then share the arithmetic of their addresses.
  llvm::DenseMap<std::pair<mlir::AffineExpr, int64_t>, mlir::Value> strides;

  // By the values of the source.
  mlir::IRMapping values;
  llvm::DenseMap<mlir::Value, mlir::AffineExpr> indices;
  llvm::DenseSet<mlir::Value> openValues;
};

} // namespace faltung::cpu
