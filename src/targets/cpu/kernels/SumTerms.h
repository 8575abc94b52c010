#pragma once

#include "targets/cpu/kernels/KernelBuilder.h"
#include "targets/cpu/planning/ConvLayout.h"

namespace faltung::cpu {

/// The points whose products make up one of Winograd's sums. Without a stride, or without Winograd,
/// that is only the point with the sum's own number.
class SumTerms {
public:
  SumTerms(KernelBuilder &kernel, const ConvLayout &layout, Index sum);

  /// How many points lie between the first term and this one.
  Index distanceOf(Index term) const;

  Index count;
  /// The point of the first term, and how far on that of the next sum is.
  Index first;
  Index step;

private:
  KernelBuilder &kernel;
  const ConvLayout &layout;
  /// With a loop for each axis in its place, LLVM runs out of registers for the addresses.
  mlir::Value distances;
};

} // namespace faltung::cpu
