#pragma once

#include "Arrays.h"
#include "runtime/Model.h"
#include "runtime/Sizes.h"

namespace faltung::python {

/// Python's `Model`. The code of a size is loaded when it is first needed, so a model for another
/// CPU can be saved, and a size that passes the memory limit does not stand in the way of others.
class LoadedModel {
public:
  LoadedModel(runtime::Sizes sizes, runtime::LoadOptions options)
      : sizes(std::move(sizes)), options(options) {}

  /// Needs the GIL.
  std::shared_ptr<const runtime::Model> load(size_t size);

  const runtime::Sizes sizes;
  const runtime::LoadOptions options;

private:
  std::map<size_t, std::shared_ptr<const runtime::Model>> loaded;
};

/// The caller's weights, in a place for each argument.
struct BorrowedWeights {
  BorrowedWeights(const runtime::Signature &signature, const nanobind::dict &weights);

  std::vector<Array> arrays;
  runtime::ArgumentValues values;
};

} // namespace faltung::python
