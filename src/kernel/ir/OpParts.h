// Building and verifying what several kernel ops have: scalar regions, and kinds of reduction.
#pragma once

#include "kernel/ir/KernelOps.h"

namespace faltung::kernel {

/// Adds a region that takes indices and then `others`.
void addRegion(mlir::OpBuilder &builder, mlir::OperationState &state, size_t indices,
               mlir::TypeRange others, ElementsBuilder fill);
void addElementRegion(mlir::OpBuilder &builder, mlir::OperationState &state, size_t indices,
                      mlir::TypeRange others, ElementBuilder element);

/// Checks that the region takes its indices and then `others`, and captures only tensors.
mlir::LogicalResult verifyInputs(mlir::Region &region, mlir::TypeRange others);
/// The same, and what it yields.
mlir::LogicalResult verifyRegion(mlir::Region &region, mlir::TypeRange others,
                                 mlir::TypeRange yielded);

/// Null if the region does not end in a yield.
YieldOp findYield(mlir::Region &region);

llvm::SmallVector<mlir::Type> getElementTypes(mlir::TypeRange tensors);

/// Checks that each of the tensors has a kind that can combine its elements.
mlir::LogicalResult verifyKinds(mlir::Operation *op, mlir::ArrayAttr kinds,
                                mlir::TypeRange tensors);
llvm::SmallVector<mlir::arith::AtomicRMWKind> parseKinds(mlir::ArrayAttr kinds);

} // namespace faltung::kernel
