#include "runtime/MemoryEstimate.h"

#include "runtime/Descriptions.h"
#include "runtime/Error.h"
#include "runtime/FileBlock.h"
#include "runtime/SystemLimits.h"
#include "runtime/Team.h"

#include <algorithm>

namespace faltung::runtime {
namespace {

/// Saturates, since a signature may describe more than any machine has.
int64_t sum(std::initializer_list<int64_t> terms) {
  int64_t total = 0;
  for (int64_t term : terms)
    if (__builtin_add_overflow(total, term, &total))
      return INT64_MAX;
  return total;
}

} // namespace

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
      estimate.inputs = sum({estimate.inputs, bytes});
    else if (variant.argumentUses[i].run)
      estimate.keptWeights = sum({estimate.keptWeights, bytes});
    if (variant.argumentUses[i].prepare)
      largestPreparedWeight = std::max(largestPreparedWeight, bytes);
  }
  for (const Result &result : signature.results)
    estimate.results = sum({estimate.results, result.type.byteSize()});

  int64_t preparing = sum({variant.memory.prepareArena, largestPreparedWeight});
  int64_t running = sum({estimate.keptWeights, estimate.inputs, estimate.results, estimate.arena,
                         estimate.state, estimate.filePages});
  // The code is held twice: as the variant's bytes and loaded.
  estimate.peak = sum({estimate.prepared, estimate.scratch, estimate.code, estimate.code,
                       std::max(preparing, running)});
  return estimate;
}

void checkMemoryLimit(int64_t needed, int64_t limit) {
  int64_t bound = limit > 0 ? limit : usableMemoryBytes();
  if (needed <= bound)
    return;
  throw Error("the model needs " + describeBytes(needed) + " of memory, but " +
                  (limit > 0 ? "the memory limit is " : "this machine or its cgroup has ") +
                  describeBytes(bound) + "\nnote: use a smaller input, or raise the memory limit",
              ErrorKind::OutOfMemory);
}

} // namespace faltung::runtime
