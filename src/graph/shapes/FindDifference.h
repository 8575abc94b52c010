#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace faltung::graph {

/// What a message says of an op. The user knows a constant by what reads it.
struct Culprit {
  explicit Culprit(mlir::Operation *op);

  mlir::Location location;
  mlir::OperationName name;
};

/// An op at which `general`, specialized to the arguments of `sample`, computes something else than
/// `sample` does. Its assertions are left out, and neither function is changed. `origin` is the
/// sample that `general` was made from.
std::optional<Culprit> findDifference(mlir::func::FuncOp general, mlir::func::FuncOp sample,
                                      mlir::func::FuncOp origin);

} // namespace faltung::graph
