// Cuts the stages into regions, each of which is one whole stage or one loop.
#pragma once

#include "graph/stream/Costs.h"
#include "graph/stream/Layouts.h"

namespace faltung::graph {

struct StageRegion {
  size_t first = 0, last = 0;
  std::optional<Schedule> loop;
  /// With all the tensors that are alive meanwhile.
  Cost cost;
};

struct Partition {
  std::vector<StageRegion> regions;
  int64_t bytes = 0;
  double time = 0;
};

class Partitioner {
public:
  Partitioner(Stages stages, const Layouts &layouts, const BackEnd &backEnd);
  Partitioner(const Partitioner &) = delete;
  Partitioner &operator=(const Partitioner &) = delete;

  /// The fastest within the budget, or else the fastest of the smallest. A tensor of `inFile` takes
  /// no memory between regions, and must be one that `canBeInFile`. Its loops point into this.
  Partition run(int64_t budget, const llvm::DenseSet<mlir::Value> &inFile = {});
  /// Whether it is written and read in slabs if each of those stages is a loop by itself.
  bool canBeInFile(mlir::Value stored);

  const Stages stages;
  const Costs costs;
  Cones cones;

private:
  using Flows = llvm::SmallVector<std::shared_ptr<const Flow>, 2>;
  class Search;

  const Flows &flowsOf(size_t first, size_t last);

  const Layouts &layouts;
  std::map<std::pair<size_t, size_t>, Flows> flows;
};

} // namespace faltung::graph
