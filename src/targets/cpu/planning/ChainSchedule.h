#pragma once

#include "targets/cpu/ir/ConvPlan.h"

#include "kernel/ir/KernelOps.h"

namespace faltung::cpu {

/// One convolution of a `cpu.chain`. Each of its blocks is a run of positions in row-major order.
struct ChainStage {
  kernel::GeometryAttr geometry;
  ConvPlan plan;
  /// Of one position of its result.
  int64_t positionBytes;
};

/// What the tasks of a chain do. A *step* gives one block of the last stage, after those of the
/// earlier stages that it needs and the task does not have yet. Their results lie in a buffer for
/// each stage. When that is full, what is still needed moves to its front.
struct ChainSchedule {
  ChainSchedule(llvm::ArrayRef<ChainStage> stages, int64_t wantedTasks);

  /// One stage's part in a step.
  struct Turn {
    /// The bytes that first move to the front of the buffer, and from where in it.
    int64_t keptBytes = 0, keptFrom = 0;
    /// The byte of the stage's result that is then at the front.
    int64_t origin = 0;
    /// Of the stage's own tasks.
    int64_t firstTask = 0, tasks = 0;
  };

  int64_t tasks, steps;
  /// By task, step and stage.
  std::vector<Turn> turns;
  /// For each stage. The last has no buffer.
  llvm::SmallVector<int64_t> bufferBytes;
  /// How often each stage's tasks run on average, since tasks repeat the edges of their neighbours.
  llvm::SmallVector<double> repeats;
};

} // namespace faltung::cpu
