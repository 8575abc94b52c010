#pragma once

#include "targets/cpu/kernels/ConvTask.h"

namespace faltung::cpu {

/// Makes each sum of a Winograd task answer only for its own window.
///
/// Winograd's error in a sum grows with the largest input of its whole tile, and a NaN spreads over
/// the tile. So the guard finds the *peak* of each window, its largest magnitude, and compares it
/// with the tile's. A window of zeros then sums to zero, and one that is far below its tile, or in
/// a tile that could overflow, is put on a list of sums to take directly.
class WinogradGuard {
public:
  WinogradGuard(const ConvTask &task, const Phase &phase, mlir::Value patch);

  /// Takes in the next positions of the patch, with the block of input channels that it holds. Its
  /// unused lanes must be zero.
  void measure(Index begin, Index end, Index channels, mlir::Value continues);
  /// Lists the sums to take directly, after all blocks, and gives their number. Unless
  /// `usesWinograd` holds, that is all of them, and nothing need have been measured.
  Index listDirectSums(mlir::Value usesWinograd);
  /// Adds the products of the patch's channels to the listed sums.
  void addDirectProducts(Index count, Index firstChannel, Index channels, mlir::Value continues);
  /// Replaces those sums of the tile at `place` that Winograd cannot answer for.
  void mendTile(llvm::ArrayRef<Index> place, const StridedView &tileSums);

private:
  void widenPeaksToWindows();
  /// The least peak that a window may have for Winograd's sum to stand.
  mlir::Value findFloor(mlir::Value tilePeak);
  mlir::Value listTile(llvm::ArrayRef<Index> place, mlir::Value floor, mlir::Value usesWinograd,
                       mlir::Value count);

  /// The position in the patch at which the window of a tile's element starts.
  Index windowAt(llvm::ArrayRef<Index> place, llvm::ArrayRef<Index> element) const;
  Index sourceAt(llvm::ArrayRef<Index> place, llvm::ArrayRef<Index> element) const;
  /// How many of a tile's elements along each axis are results.
  llvm::SmallVector<Index> countElements(llvm::ArrayRef<Index> place) const;
  mlir::Value number(int32_t value) const;

  const ConvTask &task;
  const Phase &phase;
  KernelBuilder &kernel;
  const ConvLayout &layout;
  const ConvPlan &plan;
  Lanes one;
  mlir::Value patch;
  /// For each position of the patch, its own peak, and later that of the window which starts there.
  mlir::Value peaks;
  /// For each tile, whether it needs mending. Only then does it have `sources`: for each element,
  /// its number on the list, or that it is zero, or that Winograd's sum stands.
  mlir::Value isMended;
  mlir::Value sources;
  ScatteredSums direct;
};

} // namespace faltung::cpu
