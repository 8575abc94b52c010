#pragma once

#include "mlir/IR/Operation.h"

namespace faltung::ttnn {

/// Which of the loops' state stays on the host: the tensors that a loop writes by rows and that
/// outlive it. They are as long as the axis, so the device's memory then does not depend on that.
/// PyTorch overwrites their rows, which is safe because each step reads them only before it writes.
class HostState {
public:
  /// For converted ops whose tensors are yet to be placed.
  explicit HostState(mlir::Operation *root);

  /// For an argument of a loop's body.
  bool contains(mlir::Value state) const { return states.contains(state); }

  /// Whether `op` writes such a tensor, or only picks the rows for ops that do.
  bool isWrittenBy(mlir::Operation *op) const;

private:
  llvm::DenseSet<mlir::Value> states;
  llvm::DenseSet<mlir::Operation *> writes;
};

} // namespace faltung::ttnn
