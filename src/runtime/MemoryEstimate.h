#pragma once

#include "runtime/Error.h"
#include "runtime/Program.h"

namespace faltung::runtime {

/// The memory that preparing a model and then making one call at a time takes, in bytes. Weights
/// are taken to come from mapped files, which `prepare` reads piece by piece.
struct MemoryEstimate {
  int64_t inputs = 0;
  int64_t results = 0;
  /// The weights that every call reads as they are.
  int64_t keptWeights = 0;
  int64_t prepared = 0;
  int64_t arena = 0;
  /// Of one stream.
  int64_t state = 0;
  /// Of all threads.
  int64_t scratch = 0;
  int64_t code = 0;
  /// The pages of the temporary file that are in memory at a time.
  int64_t filePages = 0;
  /// The most that is in use at once, while weights are prepared and during either entry.
  int64_t peakOfPreparing = 0;
  int64_t peak = 0;
};

/// The code is held as the variant's bytes, and loaded.
inline constexpr int64_t copiesOfCode = 2;

/// Saturates, since a signature may describe more than any machine has.
int64_t sumOfBytes(std::initializer_list<int64_t> terms);

MemoryEstimate estimateMemory(const Signature &signature, const CodeVariant &variant, int threads);

/// Throws if `needed` is more than `limit`, where 0 stands for what the machine or cgroup has.
void checkMemoryLimit(int64_t needed, int64_t limit);
/// What that throws.
Error tooLargeForMemory(int64_t needed, int64_t limit);

} // namespace faltung::runtime
