// What a program may use of the machine.
#pragma once

#include "runtime/Options.h"
#include "runtime/Program.h"

namespace faltung::runtime {

extern const Option threadsOption, memoryLimitOption;

struct LoadOptions {
  /// 0 stands for the CPUs that the process may use.
  int threads = 0;
  /// In bytes; 0 stands for what the machine or cgroup has.
  int64_t memoryLimit = 0;
};

LoadOptions loadOptionsOf(const Options &options);

/// The number of threads that `options` asks for.
int threadCountOf(const LoadOptions &options);

} // namespace faltung::runtime
