#pragma once

#include "stablehlo/Types.h"

namespace faltung::ttnn {

/// A reshape as the factors that both shapes are made of. [6, 20] to [2, 15, 4] has the factors
/// 2, 3, 5, 4. Axes of size 1 have none.
struct Regrouping {
  struct Factor {
    int64_t size, fromAxis, toAxis;
  };
  llvm::SmallVector<Factor> factors;

  /// None if the tensor is empty, or if there are no such factors, as for [2, 3] to [3, 2].
  static std::optional<Regrouping> of(llvm::ArrayRef<int64_t> from, llvm::ArrayRef<int64_t> to);

  /// The sizes of the factors, with 1 for each one that is not kept.
  stablehlo::Shape sizes(llvm::function_ref<bool(const Factor &)> isKept) const;
};

} // namespace faltung::ttnn
