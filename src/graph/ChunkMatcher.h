// Recognises one computation in its chunks, and builds it whole. MergeChunks.h says when.
//
// Each value of a chunk lies at some offset in the merged value, and chunks may overlap. Offsets go
// from the results to the operands, until all chunks lie at 0 in the same tensor. On the way back,
// each chunk learns where it *agrees* with the merged value. Take a convolution with 3 taps and a
// frame of padding at each end, on frames 0 to 4 and 3 to 7:
//
//     merged     0  1  2  3  4  5  6  7
//     first      0  1  2  3  x               x read padding where the merged op reads a frame
//     second              x  4  5  6  7
//
// The chunks can be merged if all that is concatenated agrees, here if each x is sliced off.
#pragma once

#include "graph/axes/Passage.h"

#include "llvm/ADT/SetVector.h"

#include <deque>

namespace faltung::graph {

/// The values, one of each chunk, that are parts of one merged value.
struct ChunkGroup {
  enum class Kind : uint8_t { Unmergeable, Splat, Op };

  llvm::SmallVector<mlir::Value> parts;
  /// Where each part starts along `axis`. The first starts at 0, and none before it.
  stablehlo::Shape offsets;
  int64_t axis = 0;
  Kind kind = Kind::Unmergeable;
  /// Where each part agrees, in its own positions.
  llvm::SmallVector<Range> agreeing;
  /// For an op, how the axis passes the merged one, and the group of each operand, or null if the
  /// chunks share that operand.
  Passage passage;
  llvm::SmallVector<ChunkGroup *> operands;
  mlir::Value merged;

  stablehlo::Shape mergedShape() const;
};

class ChunkMatcher {
public:
  struct Bounds {
    /// Whether ops other than the slices that cut the chunks may reach across positions.
    bool mayReach = false;
    /// Bounds the recursion, and the time that one concatenation can take.
    size_t mostGroups = 0;
  };

  /// `chunks` are neighbouring operands of a concatenation along `axis`.
  ChunkMatcher(mlir::ValueRange chunks, int64_t axis, Bounds bounds);

  bool canMerge() const { return root != nullptr; }
  /// The groups that `build` computes, that of the chunks first.
  llvm::SetVector<ChunkGroup *> usedGroups() const;
  mlir::Value build(mlir::OpBuilder &builder);

private:
  /// Null if the parts cannot be merged.
  ChunkGroup *match(mlir::ValueRange parts, llvm::ArrayRef<int64_t> offsets, int64_t axis);
  ChunkGroup::Kind classify(ChunkGroup &group);
  /// `passages` are those of the parts' own ops.
  bool matchOperand(ChunkGroup &group, llvm::ArrayRef<Passage> passages, unsigned index);

  Bounds bounds;
  std::deque<ChunkGroup> groups;
  llvm::DenseMap<mlir::Value, llvm::SmallVector<ChunkGroup *, 1>> groupsByFirstPart;
  ChunkGroup *root = nullptr;
};

} // namespace faltung::graph
