#pragma once

#include "ResultPool.h"
#include "runtime/Instance.h"

namespace faltung::python {

/// Python's `Instance`.
struct BoundModel {
  runtime::Instance instance;
  ResultPool pool;
  /// The positions of the arguments that are not weights.
  std::vector<size_t> inputs;
};

} // namespace faltung::python
