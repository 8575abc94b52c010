#pragma once

#include "stablehlo/TensorBuilder.h"
#include "targets/ttnn/ir/CoreMemory.h"

#include "mlir/IR/TypeUtilities.h"

namespace faltung::ttnn {

using stablehlo::Shape;
using stablehlo::shapeOf;

inline mlir::LogicalResult expectShape(mlir::Operation *op, llvm::StringRef role,
                                       mlir::Value tensor, llvm::ArrayRef<int64_t> shape) {
  if (shapeOf(tensor) == shape)
    return mlir::success();
  return op->emitOpError() << role << " must have shape [" << shape << "], but has ["
                           << shapeOf(tensor) << "]";
}

/// Checks the result's shape, and that its elements are those of every operand.
inline mlir::LogicalResult expectResult(mlir::Operation *op, llvm::ArrayRef<int64_t> shape) {
  for (mlir::Value operand : op->getOperands())
    if (getElementTypeOrSelf(operand) != getElementTypeOrSelf(op->getResult(0)))
      return op->emitOpError("operands and result must have one element type");
  return expectShape(op, "the result", op->getResult(0), shape);
}

/// Checks that the result has the shape and the elements of one operand.
inline mlir::LogicalResult expectLike(mlir::Operation *op, mlir::Value operand) {
  if (getElementTypeOrSelf(operand) != getElementTypeOrSelf(op->getResult(0)))
    return op->emitOpError("the input and the result must have one element type");
  return expectShape(op, "the result", op->getResult(0), shapeOf(operand));
}

/// Checks that an op can run on each chip, and that what it needs of a core's memory is there.
inline mlir::LogicalResult expectFit(mlir::Operation *op,
                                     llvm::function_ref<const char *(const Chip &)> findObstacle,
                                     llvm::function_ref<int64_t(const Chip &)> coreBytes) {
  for (const Chip &chip : chipsOf(op)) {
    if (const char *obstacle = findObstacle ? findObstacle(chip) : nullptr)
      return op->emitOpError() << "cannot run on " << chip.name << ": " << obstacle;
    if (int64_t bytes = coreBytes(chip); bytes > chip.coreMemory)
      return op->emitOpError() << "needs " << bytes << " bytes in a core, but one of " << chip.name
                               << " has " << chip.coreMemory;
  }
  return mlir::success();
}

/// Checks that a list has `length` entries, none below `least`.
inline mlir::LogicalResult expectList(mlir::Operation *op, llvm::StringRef name,
                                      llvm::ArrayRef<int64_t> list, size_t length, int64_t least) {
  if (list.size() == length && llvm::all_of(list, [&](int64_t entry) { return entry >= least; }))
    return mlir::success();
  return op->emitOpError() << name << " must have " << length << " entries of at least " << least
                           << ", but is [" << list << "]";
}

inline mlir::LogicalResult expectAxes(mlir::Operation *op, llvm::ArrayRef<int64_t> axes) {
  auto rank = std::ssize(shapeOf(op->getOperand(0)));
  if (llvm::all_of(axes,
                   [&](int64_t d) { return d >= 0 && d < rank && llvm::count(axes, d) == 1; }))
    return mlir::success();
  return op->emitOpError() << "[" << axes << "] are not distinct axes of a tensor of rank " << rank;
}

} // namespace faltung::ttnn
