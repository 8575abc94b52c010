// How an axis passes through an op: which range of each operand a range of the result needs, and
// how to compute that *piece* of the result from those pieces of the operands. Passes that cut a
// graph, or join its pieces, ask here and know no ops themselves.
//
// Take a convolution of 10 frames, with 3 taps, a stride of 2, and a frame of padding at each end:
//
//     input    .  0  1  2  3  4  5  6  7  8  9  .
//     result      0     1     2     3     4
//
//     Passage passage = findPassages(conv, time).front();
//     passage.operands[0]->of({0, 2})       // {0, 4}: results 0 and 1 need frames 0 to 3
//     passage.operands[0]->of({2, 5})       // {3, 10}
//     passage.operands[1]                   // nothing: each piece needs the whole filter
//
//     passage.build(b, {0, 2}, {frames0to3, filter})    // a convolution with padding [1, 0]
//     passage.build(b, {2, 5}, {frames3to9, filter})    // one without padding
//
// The input's features have no passage, since each result needs all of them. Rules.h has the rules.
#pragma once

#include "graph/axes/Axis.h"
#include "stablehlo/Window.h"

namespace faltung::graph {

/// What the positions of a result read of one operand. It is always a sliding window: that of a
/// slice has negative padding, and an operand of a concatenation is padded by the others.
struct Reach {
  Axis axis;
  int64_t length = 0;
  stablehlo::WindowAxis window;
  /// So many positions of the result share each place of the window, as a group's features do.
  int64_t sharers = 1;
  /// Whether the result runs against the operand.
  bool isMirrored = false;
  /// Whether to take both tensors as going on for ever both ways, with positions in place of
  /// padding.
  bool isEndless = false;

  /// The operand's positions from the first tap of a range of the result to its last. It is empty
  /// if only padding lies there. As the range moves on, neither end turns back.
  Range of(Range result) const;

  /// The window that gives this range of the result from `of(result)`. It has no negative padding.
  stablehlo::WindowAxis windowFor(Range result) const;
};

struct Passage {
  mlir::Operation *op = nullptr;
  /// The axis in each of the op's results.
  Axis axis;
  /// Nothing for an operand that every piece needs whole, such as a filter or what is broadcast.
  llvm::SmallVector<std::optional<Reach>, 2> operands;
  /// Whether the op treats a piece the same wherever it lies and whatever lies beside it, so that
  /// joining its operands joins its results. A reshape does, but a pad and an iota do not.
  bool isSeparable = false;

  /// Whether it is separable, and each position of the result needs just that of the operands.
  bool isOneToOne() const;

  /// Builds a range, not an empty one, of each result. `pieces` has for each operand the range that
  /// it reaches, or the whole. A separable passage may be asked for more than the op's own length.
  llvm::SmallVector<mlir::Value> build(stablehlo::TensorBuilder &b, Range range,
                                       mlir::ValueRange pieces) const;
};

using Passages = llvm::SmallVector<Passage, 1>;

/// The ways in which `axis` of the op's results comes from its operands. There is none if a piece
/// cannot be had without the rest, or if shapes are dynamic or the results empty.
///
/// Only dimensions of size 1 leave a choice, which matters if the op is itself a piece of something
/// longer. To cut the op, take the first.
Passages findPassages(mlir::Operation *op, Axis axis);

/// The passage by which `axis` of an operand goes on to the results, unless they need all of it.
std::optional<Passage> followAxis(mlir::OpOperand &operand, Axis axis);

} // namespace faltung::graph
