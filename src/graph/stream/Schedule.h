// Which rows of each track a step computes, and how many earlier ones it must still have.
#pragma once

#include "graph/stream/Flow.h"

namespace faltung::graph {

struct Timing {
  int64_t slab = 0;
  /// Step `t` has the rows up to `end + t * slab`.
  int64_t end = 0;
  /// How many rows before its slab a step reads.
  int64_t history = 0;

  Range rows() const { return {end - slab, end}; }
  /// A history that is longer than a slab would be costly to shift, so it goes round a ring, which
  /// holds the slab too.
  bool hasRing() const { return history > slab; }
  int64_t carried() const { return hasRing() ? roundUp(history + slab, slab) : history; }
  /// The steps whose slabs have any of `length` rows.
  Range activeSteps(int64_t length) const {
    return {llvm::divideCeilSigned(1 - end, slab), llvm::divideCeilSigned(length - end, slab) + 1};
  }
};

struct Schedule {
  std::shared_ptr<const Flow> flow;
  /// One for each track.
  llvm::SmallVector<Timing> timings;
  /// Unless the flow is open.
  int64_t steps = 0;

  /// Whether the track's slabs tile it, so that each can be written as it is. Those before its
  /// start all land on the first, which comes later.
  bool isAligned(size_t track) const;
  /// Whether a convolution has nothing to do in so many steps that it is worth skipping them.
  bool skipsIdleSteps(size_t track) const;
};

/// Every track is computed as late as its readers allow, in slabs of `periods` times the flow's
/// period. The results of an open flow are computed as early as its input allows.
Schedule makeSchedule(std::shared_ptr<const Flow> flow, int64_t periods);

} // namespace faltung::graph
