#pragma once

#include "targets/triton/kernels/Indices.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace faltung::triton {

/// The tensors that regions read, in the order in which a kernel takes them.
llvm::SmallVector<mlir::Value> readsOf(llvm::ArrayRef<mlir::Region *> regions);

/// Writes one kernel. It evaluates scalar regions for all lanes of a tile at once: both sides of a
/// branch run, and masks keep their loads and stores to the lanes that take them.
class KernelWriter {
public:
  explicit KernelWriter(mlir::MLIRContext *context) : indices(context, text) {}

  KernelText text;
  Indices indices;
  /// The present size of the tile.
  BlockSize rows, columns;

  /// Adds a parameter for each tensor.
  void takeTensors(llvm::ArrayRef<mlir::Value> tensors, llvm::StringRef stem = "x");

  std::string shapeText(Axes axes) const;
  /// The expression with at least these axes.
  std::string expand(const Term &term, Axes axes = bothAxes) const;

  /// The other lanes are zero.
  Term load(llvm::StringRef pointer, mlir::AffineExpr address, mlir::Type type, Mask mask);
  void store(llvm::StringRef pointer, mlir::AffineExpr address, const Term &value, Mask mask);
  /// A tensor that is zero outside the mask.
  Term keepOnly(Term value, mlir::Type type, const Mask &mask);

  /// Writes the region for the lanes of `active`, and gives the operands of its terminator.
  mlir::ValueRange run(mlir::Region &region, llvm::ArrayRef<mlir::AffineExpr> point,
                       const Mask &active = {}, llvm::ArrayRef<Term> others = {});
  /// The same for a region that yields one element. That is no literal.
  Term evaluate(mlir::Region &region, llvm::ArrayRef<mlir::AffineExpr> point,
                const Mask &active = {}, llvm::ArrayRef<Term> others = {});

  Term termOf(mlir::Value value);
  /// The same as a tensor of the value's own type, even for a literal or a narrow index.
  Term tensorOf(mlir::Value value);
  mlir::AffineExpr exprOf(mlir::Value index) const { return exprs.at(index); }

private:
  void define(mlir::Value value, Term term);
  mlir::ValueRange writeBlock(mlir::Block &block, const Mask &active);
  void writeOp(mlir::Operation *op, const Mask &active);
  mlir::AffineExpr addressOf(mlir::Value tensor, mlir::ValueRange place);
  void writeRead(mlir::Operation *op, const Mask &active);
  void writeBranch(mlir::scf::IfOp op, const Mask &active);
  void writeLoop(mlir::scf::ForOp op, const Mask &active);
  void writeLoop(mlir::scf::WhileOp op, const Mask &active);

  /// The state of a loop is a whole tile, since Triton lets no variable change its shape.
  llvm::SmallVector<Term> startState(mlir::ValueRange initial);
  void advanceState(llvm::ArrayRef<Term> state, mlir::ValueRange next, const Mask &moving);

  llvm::DenseMap<mlir::Value, Term> terms;
  llvm::DenseMap<mlir::Value, mlir::AffineExpr> exprs;
  /// The lanes in which the region's own indices are valid.
  Mask regionLanes;
};

} // namespace faltung::triton
