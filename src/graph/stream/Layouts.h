// A loop's state has one layout for all who read and write it, and no back end chooses that. So
// streaming does: channels are last, as every convolution wants them.
#pragma once

#include "graph/axes/Axis.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace faltung::graph {

/// How rows of a tensor are kept: its dimensions in another order, and each run by itself.
class Form {
public:
  Form(stablehlo::Shape order, Axis axis);

  /// The dimension of a kept tensor that counts rows.
  int64_t dimension() const { return place + (runs > 1); }
  /// The kept type of so many rows of `tensor`.
  mlir::RankedTensorType typeOf(mlir::Value tensor, int64_t rows) const;
  /// In how many places a range of rows of the kept tensor lies.
  int64_t countStretches(mlir::Value tensor) const;
  stablehlo::Tensor keep(stablehlo::TensorBuilder &b, mlir::Value tensor) const;
  stablehlo::Tensor restore(stablehlo::TensorBuilder &b, mlir::Value kept) const;

private:
  stablehlo::Shape order;
  int64_t place;
  int64_t runs;
};

class Layouts {
public:
  /// Follows the channels from each convolution and product.
  explicit Layouts(mlir::func::FuncOp entry);

  Form channelsLast(mlir::Value tensor, Axis axis) const;
  static Form asItIs(mlir::Value tensor, Axis axis);

private:
  llvm::DenseMap<mlir::Value, int64_t> channels;
};

} // namespace faltung::graph
