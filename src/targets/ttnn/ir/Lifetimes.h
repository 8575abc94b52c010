// When a program lets go of its tensors. The emitter writes this down, and DeviceMemory.h counts on
// it.
#pragma once

#include "mlir/IR/Operation.h"

namespace faltung::ttnn {

/// The tensors that a loop or a branch reads from outside. None for any other op.
llvm::SmallVector<mlir::Value> readInside(mlir::Operation *op);

/// The tensors of an op's own block that nothing needs after it, without what `prepare` made.
struct LastUses {
  /// Those that its regions do not read. A loop drops them once they have become its state.
  llvm::SmallVector<mlir::Value> operands;
  llvm::SmallVector<mlir::Value> inside;

  static LastUses of(mlir::Operation *op);
};

/// Whether two convolutions differ only in the values of their operands. The library then prepares
/// their weights in the same way.
bool areAlike(mlir::Operation *one, mlir::Operation *other);

/// Whether `op` is a 2D convolution that replaces its weights in `prepared` by the form that the
/// library makes of them on the device, so that later calls reuse that.
bool keepsItsWeights(mlir::Operation *op);

} // namespace faltung::ttnn
