// The 1:N conversion that decomposition and lowering share. Both replace chosen values, not whole
// types, by several parts. A type converter cannot say that, so the choice is a table over the
// original values, which the conversion driver keeps alive until it is done.
#pragma once

#include "mlir/Transforms/DialectConversion.h"

namespace faltung::tile {

/// Which values are replaced by parts, and how. `current` is what stands for `original` now: its
/// parts if it is split, else one value.
class Partition {
public:
  virtual ~Partition() = default;

  /// Values that meet at a join must agree.
  virtual bool isSplit(mlir::Value original) const = 0;

  virtual llvm::SmallVector<mlir::Type> getPartTypes(mlir::Value original) const = 0;

  /// The parts of `original`, cut like those of the split value `like`.
  virtual llvm::SmallVector<mlir::Value> getParts(mlir::OpBuilder &builder, mlir::Location loc,
                                                  mlir::Value original, mlir::ValueRange current,
                                                  mlir::Value like) const = 0;

  /// Puts a split value together again.
  virtual mlir::Value join(mlir::OpBuilder &builder, mlir::Location loc, mlir::Value original,
                           mlir::ValueRange current) const = 0;

  mlir::Value getWhole(mlir::OpBuilder &builder, mlir::Location loc, mlir::Value original,
                       mlir::ValueRange current) const {
    return isSplit(original) ? join(builder, loc, original, current) : current.front();
  }
};

template <typename Op>
using Adaptor = typename mlir::OpConversionPattern<Op>::OneToNOpAdaptor;
using Rewriter = mlir::ConversionPatternRewriter;

/// A pattern that is a function, which replaces or erases its op.
template <typename Op, typename P>
class PartPattern : public mlir::OpConversionPattern<Op> {
public:
  using Function = void (*)(Op, Adaptor<Op>, Rewriter &, const P &);

  PartPattern(mlir::MLIRContext *context, const P &partition, Function function)
      : mlir::OpConversionPattern<Op>(context, /*benefit=*/2), partition(partition),
        function(function) {}

  mlir::LogicalResult matchAndRewrite(Op op, Adaptor<Op> adaptor,
                                      Rewriter &rewriter) const override {
    if (op->getNumResults() == 1 && !partition.isSplit(op->getResult(0)))
      return mlir::failure();
    function(op, adaptor, rewriter, partition);
    return mlir::success();
  }

private:
  const P &partition;
  Function function;
};

/// The value of an operand that is never split, or null if it is an absent optional one.
inline mlir::Value getUnsplit(mlir::ValueRange current) {
  return current.empty() ? mlir::Value() : current.front();
}

/// Whether each part of the result needs only the same part of the operands.
bool isElementwise(mlir::Operation *op);

/// Rewrites every op below `root` that touches a split value: by `patterns` if one matches, part by
/// part if it is elementwise or control flow, and else by joining its operands. Every block must be
/// reachable.
mlir::LogicalResult convertToParts(mlir::Operation *root, const Partition &partition,
                                   mlir::RewritePatternSet patterns);

/// The same with a pattern for each function.
template <typename P, typename... Ops>
mlir::LogicalResult convertToParts(mlir::Operation *root, const P &partition,
                                   void (*...functions)(Ops, Adaptor<Ops>, Rewriter &, const P &)) {
  mlir::RewritePatternSet patterns(root->getContext());
  (patterns.add<PartPattern<Ops, P>>(root->getContext(), partition, functions), ...);
  return convertToParts(root, partition, std::move(patterns));
}

} // namespace faltung::tile
