// What a stage or a loop takes, from shapes alone. Time is counted in floating-point operations.
#pragma once

#include "graph/stream/Layouts.h"
#include "graph/stream/Schedule.h"

namespace faltung::graph {

/// The bytes are those beyond the stored tensors that are whole.
struct Cost {
  int64_t bytes = 0;
  double time = 0;
};

class Costs {
public:
  Costs(const Stages &stages, const Layouts &layouts, const BackEnd &backEnd);

  Cost ofWhole(size_t stage) const { return wholes[stage]; }
  Cost ofLoop(const Schedule &schedule, const llvm::DenseSet<mlir::Value> &inFile) const;
  /// Whether computing a stage for each of its readers takes less than keeping it in a file.
  bool isCheapToRepeat(size_t stage) const;

private:
  double timeOf(const Schedule &schedule, size_t track) const;
  int64_t scratchOf(const Track &track, const Timing &timing) const;

  const Stages &stages;
  const Layouts &layouts;
  BackEnd backEnd;
  std::vector<Cost> wholes;
};

/// The bytes of so many rows of a track.
int64_t bytesOf(const Track &track, int64_t rows);

} // namespace faltung::graph
