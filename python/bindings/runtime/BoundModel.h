#pragma once

#include "ResultPool.h"
#include "runtime/Instance.h"

namespace faltung::python {

/// Python's `Instance`.
struct BoundModel {
  runtime::Instance instance;
  ResultPool pool;
  /// The positions of the arguments that each call gives.
  std::vector<size_t> inputs;
  /// The weights among those, by their positions among the arguments of all sizes.
  std::vector<size_t> lentWeights;
};

} // namespace faltung::python
