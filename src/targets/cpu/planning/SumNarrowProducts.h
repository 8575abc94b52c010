#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace faltung::cpu {

/// On a reduction that stands for a product: the FLOPs of that.
inline constexpr llvm::StringLiteral flopsAttributeName = "cpu.flops";

/// Makes a reduction of a matrix product, or a pointwise layer, that has only a few rows or columns
/// and whose large operand is contiguous along the others. A convolution would transpose or pack
/// all of that operand, which takes longer than the sums. The reduction reads it once, where it is,
/// and has a result for each of the few. A map then applies the output region.
///
///     conv: y[x, o] = sum over c of input[c, x] * filter[c, o], for 2 values of o
///     =>  %y0, %y1 = kernel.reduce [x] over [c] { input[c, x] * filter[c, 0], ... * filter[c, 1] }
///
/// A module that forces a method is left alone. Run it after layouts are assigned.
mlir::LogicalResult sumNarrowProducts(mlir::ModuleOp module);

} // namespace faltung::cpu
