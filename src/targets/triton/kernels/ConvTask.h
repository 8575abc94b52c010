#pragma once

#include "targets/triton/kernels/KernelWriter.h"
#include "targets/triton/planning/ConvPlan.h"

namespace faltung::triton {

/// The tensors that a convolution reads after its products.
llvm::SmallVector<mlir::Value> extrasOf(kernel::ConvOp conv);

/// What all kernels that write a convolution's result have in common: a program's tile of positions
/// and channels, the loop of products, and the output region with its totals.
///
/// Such a kernel takes the result, the parts of each total, its own parameters, the extras, and
/// then `ROWS`, `COLUMNS` and `TF32`.
class ConvTask {
public:
  using Point = llvm::SmallVector<mlir::AffineExpr>;
  /// Gives the input at (x..., group, channel), for the lanes of the mask.
  using InputReader = llvm::function_ref<Term(const Point &, const Mask &)>;

  ConvTask(kernel::ConvOp conv, Tiling::Phases phases);

  KernelWriter writer;
  kernel::ConvOp conv;
  ConvPlan plan;
  Tiling tiling;
  /// For each axis. The phases of Winograd's axis are for the caller to set.
  Point places, phases;
  mlir::AffineExpr group, channel;
  Mask rowMask, columnMask;

  /// (y..., group, output channel)
  Point positions() const;

  /// Sums over the windows of `axes`, which are the convolution's own unless Winograd has replaced
  /// one. The filter is at `filterStart` of the parameter `weights`.
  Term sumProducts(llvm::ArrayRef<kernel::AxisAttr> axes, mlir::Type operandType,
                   mlir::AffineExpr filterStart, InputReader readInput);

  /// Takes the extras. Call it once all other parameters are there.
  void takeExtras();
  /// Applies the output region, and stores results and totals for the rows of `wanted`.
  void writeResults(const Term &sums, const Mask &wanted = {});
  /// The same as `writeResults` for no rows, but much sooner.
  void writeEmptyTotals();

  KernelSource finish(llvm::StringRef kind);

private:
  mlir::AffineExpr resultAddress(const Point &point);
  Mask withinOutputs(const Point &point);
  void storeTotal(size_t index, const Term &total);

  mlir::AffineExpr rowBlock;
  llvm::SmallVector<std::string> totals;
};

} // namespace faltung::triton
