#pragma once

#include "graph/WeightAnalysis.h"
#include "graph/rank/View.h"
#include "graph/rank/Wishes.h"
#include "stablehlo/Ops.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace faltung::graph::rank {

/// Goes through one function, and replaces each op by ops on the holders of its operands.
class Limiter : public Mover {
public:
  Limiter(stablehlo::TensorBuilder &b, const RankLimit &limit, mlir::func::FuncOp function);

  void run();

  View viewOf(mlir::Value value) const { return views.at(value); }
  /// A view of `value` whose holder has every element, in its own order.
  View rowMajorView(mlir::Value value, mlir::Value holder) const;
  const Wish *wishFor(mlir::Value value) const;
  /// Says what holds a value of the model, and fulfils the wish for it if it is time to.
  void bind(mlir::Value value, View view);

  /// The value in its own order, with its own shape or with another.
  mlir::Value plain(mlir::Value value);
  mlir::Value plain(mlir::Value value, Sizes shape);

  /// A copy of `op` whose results have `shape`, or else the shapes that they had.
  mlir::Operation *copy(mlir::Operation *op, mlir::ValueRange operands,
                        std::optional<Sizes> shape = std::nullopt);

  /// Whether the op could stay as it is.
  bool fits(mlir::Operation *op) const;

private:
  void convert(mlir::Block &block);
  void convert(mlir::Operation *op);
  void convertControlFlow(mlir::Operation *op);
  bool isWorthWaiting(mlir::Value value, const View &view) const;
  /// The type in which a value enters or leaves a region.
  mlir::Type carrierOf(mlir::Type type) const;
  mlir::Value carry(mlir::Value value);

  mlir::func::FuncOp function;
  WeightAnalysis weights;
  llvm::DenseMap<mlir::Value, Wish> wishes;
  llvm::DenseMap<mlir::Value, View> views;
};

/// Each binds the results of the ops of its family, which have elements. It gives false for any
/// other op, and for one that is best left as it is.
bool convertViewOp(Limiter &limiter, mlir::Operation *op);
bool convertPointwiseOp(Limiter &limiter, mlir::Operation *op);
bool convertAxisOp(Limiter &limiter, mlir::Operation *op);
bool convertReduction(Limiter &limiter, mlir::Operation *op);
bool convertProduct(Limiter &limiter, mlir::Operation *op);

} // namespace faltung::graph::rank
