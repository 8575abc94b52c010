// Describes convolutions and attentions to prelude/layers.py, with all their methods.
#pragma once

#include "targets/triton/program/Definitions.h"

#include "mlir/IR/Operation.h"

namespace faltung::triton {

struct Layer {
  std::string name;
  /// What its methods are called with.
  llvm::SmallVector<mlir::Value> operands, extras;
  /// The first operand, if that is a filter that all calls share.
  mlir::Value weights;
};

/// `isStrict` leaves out cuDNN, which picks Winograd and FFTs as it likes.
Layer defineLayer(mlir::Operation *op, Definitions &definitions, bool isStrict);

/// Such as `[2, 3], torch.float32`.
std::string shapeAndType(mlir::Value tensor);

} // namespace faltung::triton
