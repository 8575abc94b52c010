#include "runtime/MemoryEstimate.h"

#include "runtime/Descriptions.h"
#include "runtime/FileBlock.h"
#include "runtime/SystemLimits.h"
#include "runtime/Team.h"

#include <algorithm>

namespace faltung::runtime {

int64_t sumOfBytes(std::initializer_list<int64_t> terms) {
  int64_t total = 0;
  for (int64_t term : terms)
    if (__builtin_add_overflow(total, term, &total))
      return INT64_MAX;
  return total;
}

MemoryEstimate estimateMemory(const Signature &signature, const CodeVariant &variant, int threads) {
  MemoryEstimate estimate{.prepared = variant.memory.prepared,
                          .arena = variant.memory.arena,
                          .state = variant.memory.state,
                          .scratch = Team::scratchBytesFor(threads, variant.memory.scratch),
                          .code = static_cast<int64_t>(variant.image.size()),
                          .filePages = FileBlock::residentBytesFor(variant.memory.file, threads)};
  int64_t largestPreparedWeight = 0;
  for (size_t i = 0; i < signature.arguments.size(); ++i) {
    const Argument &argument = signature.arguments[i];
    int64_t bytes = argument.type.byteSize();
    if (!argument.isWeight())
      estimate.inputs = sumOfBytes({estimate.inputs, bytes});
    else if (variant.argumentUses[i].run)
      estimate.keptWeights = sumOfBytes({estimate.keptWeights, bytes});
    if (variant.argumentUses[i].prepare)
      largestPreparedWeight = std::max(largestPreparedWeight, bytes);
  }
  for (const Result &result : signature.results)
    estimate.results = sumOfBytes({estimate.results, result.type.byteSize()});

  int64_t preparing = sumOfBytes({variant.memory.prepareArena, largestPreparedWeight});
  int64_t running = sumOfBytes({estimate.keptWeights, estimate.inputs, estimate.results,
                                estimate.arena, estimate.state, estimate.filePages});
  int64_t always = sumOfBytes({estimate.prepared, estimate.scratch, copiesOfCode * estimate.code});
  estimate.peakOfPreparing = sumOfBytes({always, preparing});
  estimate.peak = sumOfBytes({always, std::max(preparing, running)});
  return estimate;
}

Error tooLargeForMemory(int64_t needed, int64_t limit) {
  std::string text = "the model needs " + describeBytesRoundedUp(needed) + " of memory, but ";
  text += limit > 0 ? "the memory limit is " + describeBytes(limit)
                    : "this machine or its cgroup has " + describeBytes(usableMemoryBytes());
  return Error(text + "\nnote: a model runs in slabs if it is compiled with a memory limit, for as "
                      "many threads as will run it",
               ErrorKind::OutOfMemory);
}

void checkMemoryLimit(int64_t needed, int64_t limit) {
  if (needed > (limit > 0 ? limit : usableMemoryBytes()))
    throw tooLargeForMemory(needed, limit);
}

} // namespace faltung::runtime
