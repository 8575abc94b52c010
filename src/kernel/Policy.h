#pragma once

#include "kernel/ir/KernelOps.h"

namespace faltung::kernel {

/// All that the kernel layer asks of a target. No answer changes what a model computes, beyond
/// rounding. There are no defaults, so each target has to answer a new question.
struct Policy {
  /// As messages name it: "the NAME target".
  llvm::StringRef name;

  struct Lowering {
    /// A cumulative sum, or the like, of up to this length takes a whole window for each element,
    /// which is parallel and fuses. A longer one is a serial scan.
    int64_t maxWindowedScan;
    /// An attention with at least this many queries and keys is a `kernel.attention`.
    int64_t minOnePassAttention;
  } lowering;

  struct Fusion {
    /// Scalar regions stop growing at this many ops.
    int64_t maxRegionSize;
    /// A tensor is recomputed for at most this many readers, and this many times in all.
    int64_t maxRecomputations;
    /// It may then take this many ops on elements,
    int64_t maxRecomputedArithmetic;
    /// divisions and transcendental functions among them or not,
    bool recomputesExpensiveOps;
    /// and read this many bytes for each one that storing it would take.
    double maxRecomputedTraffic;
    /// How often a convolution evaluates its input region for each element. Infinity leaves it only
    /// the views of tensors, as a library's kernel needs.
    double (*countInputPasses)(GeometryAttr);
    /// A norm over at least this many elements takes its mean and variance in one pass, in f64.
    /// It is positive.
    int64_t minOnePassMoments;
    /// A convolution gives the totals of its result where a reduction combines at least this many
    /// positions of each channel. It is above 1.
    int64_t minTotalledPositions;
  } fusion;

  struct Layout {
    /// The order in memory of a convolution's `(y..., group, output channel)`, outermost first.
    llvm::SmallVector<int64_t> (*orderResult)(GeometryAttr);
    /// Where that is channels last, a convolution writes the depth-to-space that follows it if this
    /// many channels stay side by side.
    int64_t minChannelRun;
  } layout;
};

} // namespace faltung::kernel
