#pragma once

#include "stablehlo/TensorBuilder.h"
#include "targets/ttnn/ir/TtnnOps.h"

#include "mlir/IR/TypeUtilities.h"

namespace faltung::ttnn {

using stablehlo::Shape;
using stablehlo::shapeOf;

/// Creates `ttnn` ops for tensors of any rank that are not empty. Each function reshapes its
/// operands to the few, wide axes that suit the library, and its result back. Reshapes compose, so
/// only the shapes that some op works on ever exist.
class Builder {
public:
  Builder(mlir::OpBuilder &builder, mlir::Location loc) : builder(builder), loc(loc) {}

  /// Creates an `Op` whose result has this shape and element type.
  template <typename Op, typename... Arguments>
  mlir::Value create(llvm::ArrayRef<int64_t> shape, mlir::Type element, Arguments &&...arguments) {
    return Op::create(builder, loc, mlir::RankedTensorType::get(shape, element),
                      std::forward<Arguments>(arguments)...);
  }

  // Data movement, in BuildMovement.cpp.
  mlir::Value full(llvm::ArrayRef<int64_t> shape, double value, mlir::Type element);
  /// Between i32 and ui32 the bits stay.
  mlir::Value typecast(mlir::Value x, mlir::Type element);
  mlir::Value reshape(mlir::Value x, llvm::ArrayRef<int64_t> shape);
  mlir::Value permute(mlir::Value x, llvm::ArrayRef<int64_t> order);
  mlir::Value slice(mlir::Value x, llvm::ArrayRef<int64_t> starts, llvm::ArrayRef<int64_t> sizes,
                    llvm::ArrayRef<int64_t> steps);
  mlir::Value sliceAxis(mlir::Value x, int64_t axis, int64_t start, int64_t size, int64_t step = 1);
  /// Negative amounts crop.
  mlir::Value pad(mlir::Value x, llvm::ArrayRef<int64_t> low, llvm::ArrayRef<int64_t> high,
                  double fill);
  /// Puts `gap` elements between the neighbours along an axis.
  mlir::Value spread(mlir::Value x, int64_t axis, int64_t gap, double fill);
  mlir::Value concat(llvm::ArrayRef<mlir::Value> parts, int64_t axis);
  /// Repeats the axes of size 1. The ranks are equal.
  mlir::Value broadcast(mlir::Value x, llvm::ArrayRef<int64_t> shape);

  // Data movement by an index (ir/Indices.h), in BuildRows.cpp.
  mlir::Value sliceRows(mlir::Value x, int64_t axis, mlir::Value start, int64_t size);
  mlir::Value updateRows(mlir::Value x, mlir::Value update, int64_t axis, mlir::Value start);
  mlir::Value gatherRows(mlir::Value x, int64_t axis, mlir::Value numbers);
  mlir::Value selectRows(mlir::Value mask, mlir::Value x, mlir::Value other, int64_t axis);

  // Arithmetic, in BuildArithmetic.cpp.
  /// The operands have one rank and element type. Their axes of size 1 are broadcast.
  mlir::Value apply(llvm::StringRef function, llvm::ArrayRef<mlir::Value> operands);
  mlir::Value apply(llvm::StringRef function, mlir::Value x, double scalar);
  /// Among the types of 32 bits.
  mlir::Value bitcast(mlir::Value x, mlir::Type element);
  /// Leaves the reduced axes with size 1.
  mlir::Value reduce(llvm::StringRef function, mlir::Value x, llvm::ArrayRef<int64_t> axes);

  mlir::OpBuilder &builder;
  mlir::Location loc;
};

/// The value of every element, if `x` is a fill.
std::optional<double> fillOf(mlir::Value x);

} // namespace faltung::ttnn
