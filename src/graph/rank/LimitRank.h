#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace faltung::graph {

struct RankLimit {
  /// At least 4.
  int64_t maxRank = 4;
  /// Whether whole frames move by a gather, which an NPU does itself, and not by a transpose.
  bool gathersFrames = false;
  /// The ranks of the tensors on which a matrix product may become a pointwise convolution,
  /// channels first, where that spares a transpose.
  llvm::SmallVector<int64_t, 3> pointwiseRanks;
};

/// Computes every function with tensors of at most `maxRank` axes, and keeps its signature: only a
/// reshape of an argument or to a result has more. Calls must be inlined, and convolutions must
/// fit.
///
/// Transposes, reshapes and broadcasts are put off (View.h), and the other ops work on the tensor
/// as it lies. Data moves only where an op cannot, or where a convolution further on will need
/// another order anyway (Wishes.h). So the frames of a 3D model stay in the batch:
///
///   %a = reshape %conv : [16, 64, 56, 56] -> [16, 1, 64, 56, 56]
///   %b = transpose %a : -> [1, 64, 16, 56, 56]
///   %c = slice %b [:, :, 1:16, :, :]           =>  %c = slice %conv [1:16, :, :, :]
///
/// An op without a rule, such as a custom call, gets its operands as it had them.
void limitRank(mlir::ModuleOp module, const RankLimit &limit);

/// Reports each op that `limitRank` has left with too many axes.
mlir::LogicalResult checkRank(mlir::ModuleOp module, int64_t maxRank);

} // namespace faltung::graph
