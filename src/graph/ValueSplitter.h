#pragma once

#include "stablehlo/TensorBuilder.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace faltung::graph {

/// Passes the values of some types as several parts wherever they cross a region's boundary. A
/// value is taken apart before the boundary and joined again after it, so that the ops in between
/// stay valid. The caller then cancels each taking apart against its joining.
class ValueSplitter {
public:
  virtual ~ValueSplitter() = default;

  /// Splits the operands and results of `op`, and what its regions take and return. The op must
  /// accept any number of each. It is replaced if anything changes.
  void splitAround(mlir::Operation *op);

  /// Splits the arguments and results of a function that is never called.
  void splitSignature(mlir::func::FuncOp function);

protected:
  using Values = llvm::SmallVector<mlir::Value>;

  virtual bool isSplit(mlir::Type type) = 0;
  // These are only given types that are split.
  virtual llvm::SmallVector<mlir::Type> partTypes(mlir::Type type) = 0;
  virtual Values split(stablehlo::TensorBuilder &b, mlir::Value whole) = 0;
  virtual mlir::Value join(stablehlo::TensorBuilder &b, mlir::Type type,
                           mlir::ValueRange parts) = 0;

  // These take any types.
  llvm::SmallVector<mlir::Type> allPartTypes(mlir::TypeRange types);
  Values splitAll(stablehlo::TensorBuilder &b, mlir::ValueRange wholes);
  Values joinAll(stablehlo::TensorBuilder &b, mlir::TypeRange types, mlir::ValueRange parts);

private:
  bool isAnySplit(mlir::TypeRange types);
  /// With `inPairs`, each part of an argument is followed by the same part of the next argument.
  void splitBlock(mlir::Block &block, bool inPairs);
};

} // namespace faltung::graph
