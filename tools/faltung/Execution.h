#pragma once

#include "runtime/Instance.h"

namespace faltung::tool {

/// The buffers for calling a model, which can be used for any number of calls.
class Execution {
public:
  /// `values` has a tensor in the place of each input. That of a stream may have any length, so
  /// it and the results are held to `memoryLimit` only once their sizes are known.
  Execution(const runtime::Instance &instance, runtime::ArgumentValues values,
            int64_t memoryLimit = 0);

  void run(const runtime::CallOptions &options = {}) const;
  const std::vector<runtime::Tensor> &results() const { return outputs; }

private:
  void pushWholeInput(const runtime::CallOptions &options) const;

  const runtime::Instance &instance;
  runtime::ArgumentValues inputs;
  int64_t memoryLimit;
  mutable std::vector<runtime::Tensor> outputs;
  std::vector<const void *> inputPointers;
  std::vector<void *> resultPointers;
};

/// Shows `activity` as the status, with the share that is done and the time left.
runtime::CallOptions showingProgress(const std::string &activity);

} // namespace faltung::tool
