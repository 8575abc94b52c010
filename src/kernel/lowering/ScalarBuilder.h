#pragma once

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Builders.h"

namespace faltung::kernel {

using Values = llvm::SmallVector<mlir::Value>;

/// Writes scalar code. Callbacks run with this same builder moved into the new region.
class ScalarBuilder : public mlir::ImplicitLocOpBuilder {
public:
  using ImplicitLocOpBuilder::ImplicitLocOpBuilder;

  template <typename Op, typename... Arguments>
  mlir::Value make(Arguments &&...arguments) {
    return Op::create(*this, std::forward<Arguments>(arguments)...);
  }

  mlir::Value constant(mlir::TypedAttr value);
  mlir::Value zero(mlir::Type type) { return constant(getZeroAttr(type)); }
  mlir::Value index(int64_t value) { return constant(getIndexAttr(value)); }
  /// Constants of the type of `model`.
  mlir::Value floatLike(mlir::Value model, double value);
  mlir::Value integerLike(mlir::Value model, int64_t value);
  mlir::Value integerLike(mlir::Value model, const llvm::APInt &value);

  mlir::Value compare(mlir::arith::CmpIPredicate predicate, mlir::Value x, mlir::Value y);
  mlir::Value compare(mlir::arith::CmpFPredicate predicate, mlir::Value x, mlir::Value y);
  mlir::Value select(mlir::Value condition, mlir::Value ifTrue, mlir::Value ifFalse);
  /// Logical and. A null condition is true, here and in `branch`.
  mlir::Value both(mlir::Value x, mlir::Value y);
  mlir::Value toBits(mlir::Value x);

  mlir::AffineExpr dim(size_t position) { return getAffineDimExpr(position); }
  /// Evaluates `expression`, whose dimensions are `indices`.
  mlir::Value apply(mlir::AffineExpr expression, mlir::ValueRange indices);
  mlir::Value isBelow(mlir::Value position, int64_t limit);
  mlir::Value isAtLeast(mlir::Value position, int64_t limit);

  Values branch(mlir::Value condition, llvm::function_ref<Values()> ifTrue,
                llvm::function_ref<Values()> ifFalse);
  void runIf(mlir::Value condition, llvm::function_ref<void()> body);

  using LoopBody = llvm::function_ref<Values(mlir::ValueRange indices, mlir::ValueRange carried)>;
  /// Visits the points of `extents` in row-major order. An extent of one makes no loop.
  Values loops(llvm::ArrayRef<int64_t> extents, mlir::ValueRange initial, LoopBody body);
  /// Replaces the values by what `step` makes of them for as long as `holds`, and gives the last.
  Values repeatWhile(mlir::ValueRange initial,
                     llvm::function_ref<mlir::Value(mlir::ValueRange)> holds,
                     llvm::function_ref<Values(mlir::ValueRange)> step);
};

/// The position of `indices` in a row-major `shape`, and the inverse of that.
mlir::AffineExpr linearize(mlir::MLIRContext *context, llvm::ArrayRef<mlir::AffineExpr> indices,
                           llvm::ArrayRef<int64_t> shape);
llvm::SmallVector<mlir::AffineExpr> delinearize(mlir::AffineExpr position,
                                                llvm::ArrayRef<int64_t> shape);

} // namespace faltung::kernel
