// The parts of a convolution's kernel, which the files named *Kernel.cpp put together.
#pragma once

#include "targets/cpu/ir/OpenOps.h"
#include "targets/cpu/kernels/TransformTile.h"
#include "targets/cpu/planning/ScratchRoom.h"

namespace faltung::cpu {

class RowPlaces;

/// What `AxisLayout` has for the usual block, for the task's own.
struct TaskAxis {
  /// Of the whole convolution.
  Index input;
  Index output;
  Index blocks;
  /// Of the task.
  Index block;
  Index firstStep;
  Index steps;
  Index patch;
  Index grid;
  Index gridPerTap;
  /// No window reaches further past the input's end.
  int64_t overhang = 0;
  /// Whether the patch never holds padding.
  bool staysInside = false;
};

/// The outputs of a task that use the same taps.
struct Phase {
  /// Along each axis.
  llvm::SmallVector<Index> numbers;
  /// Which of the packed filters has its taps.
  Index filter;
};

struct RowTile {
  Index number;
  Index firstRow;
  int64_t height = 0;
};

/// What all parts know of the task.
struct ConvTask {
  /// Finds the task's place, and starts its totals.
  ConvTask(KernelBuilder &kernel, OpenConvOp conv);

  llvm::SmallVector<Index> collect(Index TaskAxis::*size) const;
  /// The size of a block of channels, the last being smaller, in a form that shows whole vectors.
  Index countInBlock(int64_t total, int64_t size, Index block) const;
  /// The lanes with which a region runs over `channels`: `least`, or more if it is a long chain.
  int64_t chooseLanes(mlir::Region &region, Index channels, int64_t least) const;
  /// The number of the step at `place` in the block.
  Index rowOf(llvm::ArrayRef<Index> place) const {
    return kernel.linearize(place, collect(&TaskAxis::steps));
  }
  /// The first steps of the next block of positions, which the thread will probably take.
  llvm::SmallVector<Index> findNextSteps() const;
  /// Where the patch of the block that begins at `step` starts in the input, in a phase.
  Index findPatchStart(const AxisLayout &along, Index step, Index phase) const;
  /// The first of the task's outputs along an axis, and how many it has.
  std::pair<Index, Index> findOutputs(size_t axis) const;
  /// The position of the first result of the Winograd tile at `place` in the block.
  llvm::SmallVector<Index> findFirstResults(const Phase &phase, llvm::ArrayRef<Index> place) const;
  /// The position of the result at `point` in a box of one phase's results that starts at `first`.
  llvm::SmallVector<Index> findResult(llvm::ArrayRef<Index> first,
                                      llvm::ArrayRef<Index> point) const;
  void forEachPhase(llvm::function_ref<void(const Phase &)> body) const;
  /// The body is emitted once for each height.
  void forEachRowTile(llvm::function_ref<void(const RowTile &)> body) const;
  /// A task with fewer register tiles than usual must still fetch all of a span.
  int64_t countFewRowTiles() const { return divideUp(2 * layout.rowTiles, 3); }

  /// That of the sums, unless channels are paired.
  mlir::Type getPatchType() const;
  /// The input region's value, in the patch's type. `positions` must be inside the input.
  mlir::Value readInput(llvm::ArrayRef<Index> positions, Index channel, const Lanes &lanes) const;
  /// Fetches what that would read, for a run of channels. The positions may be anywhere.
  void prefetchInput(llvm::ArrayRef<Index> positions, Index channel, int64_t channels) const;
  /// Applies the output region to the sum for one of the task's channels, stores the result, and
  /// gives the terms of the totals. This must happen once for each output.
  Values storeResult(llvm::ArrayRef<Index> positions, Index inBlock, mlir::Value sum,
                     const Lanes &lanes) const;
  /// The same, and adds those to the totals.
  void writeResult(llvm::ArrayRef<Index> positions, Index inBlock, mlir::Value sum,
                   const Lanes &lanes) const;
  /// Fetches what `storeResult` will read and write, for a run of channels.
  void prefetchResult(llvm::ArrayRef<Index> positions, Index inBlock, int64_t channels) const;
  /// Whether there are totals, and the task's outputs along the axis share theirs.
  bool sumsAlong(size_t axis) const { return conv.getSummed() && (*conv.getSummed())[axis]; }

  KernelBuilder &kernel;
  /// An op's accessors are not const.
  mutable OpenConvOp conv;
  /// For the usual block, and with no extents.
  ConvLayout layout;
  ScratchRoom room;
  /// Where the slice starts in the destination.
  mlir::Value sliceOffset;
  Index group;
  /// The task's output channels: their block, the first, and how many.
  Index outputBlock;
  Index firstOutput;
  Index outputs;
  llvm::SmallVector<TaskAxis> axes;
  /// Products over all axes.
  Index rows;
  Index productRows;
  Index rowTiles;
  Index shortTiles;
  Index patchPositions;
  /// Whether the results are written past the caches. Null if they never are.
  mlir::Value isUncached;
  /// Whether the next task has other positions. Null if it always has.
  mlir::Value isLastAtItsPositions;
};

/// The whole of a task, by the sliding algorithm, or by any but that and Strassen's.
void emitSlidingConv(const ConvTask &task);
void emitConv(const ConvTask &task);

/// Each box of the totals lies within one task, which combines its values in a fixed order. So they
/// do not depend on the number of threads. This sets the task's boxes to the identity.
void clearTotals(const ConvTask &task);
/// Terms that change no total, and those that stand for two others.
Values getNeutralTerms(const ConvTask &task, const Lanes &lanes);
Values combineTerms(const ConvTask &task, mlir::ValueRange some, mlir::ValueRange others,
                    const Lanes &lanes);
/// Combines terms into the totals that hold one of the task's outputs.
void addToTotals(const ConvTask &task, llvm::ArrayRef<Index> positions, Index inBlock,
                 mlir::ValueRange terms, const Lanes &lanes);

/// Evaluates the input region into the patch, for `channels` channels from `firstChannel` on, with
/// zeros for padding. After this the kernel needs no bounds tests and knows no layouts.
/// `afterRow` is told the first position of each row and its end, while that is in the first cache.
void emitPatch(const ConvTask &task, const Phase &phase, mlir::Value patch, Index firstChannel,
               Index channels, llvm::function_ref<void(Index, Index)> afterRow = nullptr);

/// Memory of which each register tile fetches a piece of `elements`. The pieces are `stride` apart.
struct PrefetchSpan {
  mlir::Value buffer;
  Index offset;
  Index stride;
  int64_t elements;
  /// How far the fetches move with each step of the products. Null if they cover just `elements`.
  Index pace = nullptr;
};

/// One term of a matrix product: the rows of one point, and a panel of the filter.
struct Term {
  /// From the product's place in the grid.
  Index gridDistance;
  Index filterOffset;
  /// What later products will need. It is fetched bit by bit during this one.
  llvm::SmallVector<PrefetchSpan> upcoming;
};

/// One matrix product of a task: all its rows with one panel of the filter.
struct Products {
  /// The patch, the transformed input or the input itself.
  StridedView grid;
  const RowPlaces *rows;
  mlir::Value filter;
  mlir::Value sums;
  Index sumsOffset;

  Index panel;
  Index channels;
  llvm::ArrayRef<Index> phases;
  /// Whether the sums hold earlier products. Null if they never do.
  mlir::Value continues;
  /// Only Winograd with a stride has more than one term.
  Index terms;
  std::function<Term(Index)> termAt;
  /// If there is one, it comes before each register tile and gives whether that is taken.
  llvm::function_ref<mlir::Value(const RowTile &)> beginTile;
  /// Whether products of pairs may take subnormal numbers as zero.
  bool mayFlush = false;
};

void emitProducts(const ConvTask &task, const Products &products);
/// Those of one register tile.
void emitProducts(const ConvTask &task, const Products &products, const RowTile &tile);

/// Sums of windows that lie anywhere in the patch of a Winograd plan.
struct ScatteredSums {
  Index filter;
  Index count;
  /// The position in the patch at which each window starts, as i32.
  mlir::Value windows;
  /// A row of the task's output channels for each window, in whole register tiles.
  mlir::Value sums;
};

/// Adds the direct products of the patch's channels, which start at `firstChannel`, with the plain
/// filter.
void emitScatteredProducts(const ConvTask &task, const ScatteredSums &list, mlir::Value patch,
                           Index firstChannel, Index channels, mlir::Value continues);

/// `a * b + sum`, in one instruction where there is one.
mlir::Value multiplyAdd(KernelBuilder &kernel, mlir::Value a, mlir::Value b, mlir::Value sum);

/// Applies the output region to a box of sums, and writes the results. Element `e` along an axis is
/// output `first + e * phases`; those past the end are left out.
void emitResults(const ConvTask &task, const StridedView &sums, llvm::ArrayRef<Index> first,
                 llvm::ArrayRef<Index> extents);

/// The same for the finished register tile whose rows start at `firstRow`.
void emitRegisterResults(const ConvTask &task, const Products &products, Index firstRow,
                         mlir::Value sums);
/// Fetches the memory that this will need, before the tile's products.
void prefetchRegisterResults(const ConvTask &task, const Products &products, Index firstRow,
                             int64_t height);

} // namespace faltung::cpu
