#pragma once

#include "targets/cpu/kernels/Taps.h"

namespace faltung::cpu {

/// The products of a direct plan with one slab of its filter, without the inputs that are zero.
///
/// Rows have their zeros in different places, so they cannot share a register tile. One row goes
/// through many columns instead, and loads each weight that it needs from a *piece* of the filter
/// that stays in the first cache: `sparseDepth` channels of one tap, by `sparseColumns`. A word for
/// each row and piece has a bit for each input that is not zero.
///
/// The products are added in the same order as in register tiles, so the sums are the same, and a
/// task may take either way for each slab.
class SparseProducts {
public:
  /// Finds the zeros. `products` is that of the slab's first panel.
  SparseProducts(const ConvTask &task, const Products &products);

  /// Whether enough are zero for this to be quicker than register tiles.
  mlir::Value pays() const;
  /// Only for finite weights. `slab` is their offset in the packed filter.
  void emit(Index slab) const;

private:
  /// `piece` has a tap along each axis, and then a run of channels.
  Index wordsOf(llvm::ArrayRef<Index> piece) const;
  Index inputsOf(llvm::ArrayRef<Index> piece) const;
  Index weightsOf(llvm::ArrayRef<Index> piece) const;
  mlir::Value findWord(Index inputs) const;
  /// By panel and channel. Half floats are widened here, once for all rows.
  StridedView viewPiece(Index offset) const;
  void addPiece(llvm::ArrayRef<Index> piece, Index slab, Index strip) const;
  Values addRow(mlir::Value word, Index inputs, const StridedView &weights,
                mlir::ValueRange sums) const;

  const ConvTask &task;
  KernelBuilder &kernel;
  const ConvLayout &layout;
  const ConvPlan &plan;
  const Products &products;
  Taps taps;
  llvm::SmallVector<Index> pieces;
  mlir::Value words;
  /// The bits that are set, less those at which register tiles are as quick.
  mlir::Value excess;
};

} // namespace faltung::cpu
