#pragma once

#include "support/Integers.h"

#include "mlir/IR/AffineExpr.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallVector.h"

#include <optional>

namespace faltung::kernel {

/// The least and the greatest value of an index.
struct Interval {
  int64_t least = 0;
  int64_t most = 0;

  static Interval below(int64_t extent) { return {0, extent - 1}; }
  static Interval unknown();
  bool isPoint() const { return least == most; }
};

/// `(source floordiv divisor) mod modulus`, with no modulus where that is zero. Reshapes cut
/// indices into such digits and put them together again.
struct Digit {
  mlir::AffineExpr source;
  int64_t divisor = 1;
  int64_t modulus = 0;

  bool isWhole() const { return divisor == 1 && modulus == 0; }
  bool operator==(const Digit &) const = default;
};

/// The normal form of an index: a sum of scaled digits.
struct IndexForm {
  struct Term {
    Digit digit;
    int64_t scale = 1;
  };
  llvm::SmallVector<Term, 4> terms;
  int64_t offset = 0;
};

/// Simplifies index expressions over dimensions with known ranges. Unlike MLIR's own simplifier it
/// knows that `(4 * a + b) floordiv 4` is `a` when `b` is below 4, which undoes pairs of reshapes
/// and shows that the lanes of a vector are contiguous.
class IndexSpace {
public:
  /// Starts with one dimension for each extent.
  explicit IndexSpace(mlir::MLIRContext *context, llvm::ArrayRef<int64_t> extents = {});

  mlir::AffineExpr addDimension(Interval range);
  mlir::AffineExpr dimension(unsigned position) const;
  mlir::AffineExpr constant(int64_t value) const;
  unsigned size() const { return ranges.size(); }

  IndexForm formOf(mlir::AffineExpr expr);
  mlir::AffineExpr exprOf(const IndexForm &form) const;
  mlir::AffineExpr simplify(mlir::AffineExpr expr) { return exprOf(formOf(expr)); }

  Interval rangeOf(mlir::AffineExpr expr) { return rangeOf(formOf(expr)); }
  Interval rangeOf(const Digit &digit);

  /// How far `expr` moves for each step of `dimension`, if that is always the same.
  std::optional<int64_t> strideOf(mlir::AffineExpr expr, mlir::AffineExpr dimension);

  /// The position of `indices` in a row-major array.
  mlir::AffineExpr linearize(llvm::ArrayRef<mlir::AffineExpr> indices,
                             llvm::ArrayRef<int64_t> extents);
  llvm::SmallVector<mlir::AffineExpr> delinearize(mlir::AffineExpr position,
                                                  llvm::ArrayRef<int64_t> extents);

private:
  struct Division {
    IndexForm quotient;
    IndexForm remainder;
  };

  Interval rangeOf(const IndexForm &form);
  IndexForm parse(mlir::AffineExpr expr);
  IndexForm formOf(Digit digit);
  void accumulate(IndexForm &sum, const IndexForm &addend, int64_t scale);
  bool joinDigits(IndexForm &form);
  Division divide(const IndexForm &form, int64_t divisor);
  std::optional<Division> divideExactly(const IndexForm &form, int64_t divisor, bool splitDigits);

  mlir::MLIRContext *context;
  llvm::SmallVector<Interval> ranges;
  llvm::DenseMap<mlir::AffineExpr, IndexForm> forms;
};

/// The distance between neighbours along each axis of a row-major array.
llvm::SmallVector<int64_t> rowMajorStrides(llvm::ArrayRef<int64_t> extents);

} // namespace faltung::kernel
