// The loops of a map, an update or a reduction, and their tasks.
#pragma once

#include "targets/cpu/machine/CpuDescription.h"
#include "targets/cpu/opening/OpenRegion.h"
#include "targets/cpu/opening/Spans.h"

namespace faltung::cpu {

/// The loops of a kernel: the independent ones, and after them those of a reduction.
struct Loops {
  llvm::SmallVector<int64_t> extents;
  size_t independent;
  size_t laneLoop;
  int64_t lanes;
  /// The instructions for one step of the independent loops.
  int64_t work;
  /// How many the lanes of a value fill, each of which takes those instructions.
  int64_t registers = 1;
  /// The ops of all branches. A task starts by loading the addresses and sizes that they use.
  int64_t size = 0;
  /// The least that a task should take.
  int64_t leastSteps = 1;
  /// Empty, or several parts of the last loop.
  llvm::SmallVector<Span> spans;
};

/// Whether the region can be evaluated for several lanes at once. It must not store in a branch
/// that differs between them.
bool isVectorizable(mlir::Region &region);

/// Roughly the instructions that one evaluation of a scalar region takes.
int64_t countInstructions(mlir::Region &region);

/// Writes the region for one span. Without spans, that is the whole last loop.
using Fill = llvm::function_ref<void(OpenLoopsOp, OpenRegion &, Span)>;

/// Cuts the independent loops into tasks, and returns their number.
int64_t createLoops(OpenFunction &function, const Loops &loops, Fill fill);

} // namespace faltung::cpu
