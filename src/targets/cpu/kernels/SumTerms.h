#pragma once

#include "targets/cpu/kernels/KernelBuilder.h"
#include "targets/cpu/planning/ConvLayout.h"

namespace faltung::cpu {

/// Where one term of a sum has its factors.
struct TermPoints {
  /// In the transformed input.
  Index point;
  /// In the transformed filter, and how far on that of the same term in the next sum is.
  Index filterPoint;
  Index filterStep;
};

/// The points whose products make up one of Winograd's sums. Without a stride, or without Winograd,
/// that is only the point with the sum's own number.
class SumTerms {
public:
  SumTerms(KernelBuilder &kernel, const ConvLayout &layout, Index sum);

  TermPoints at(Index term) const;

  Index sum;
  Index count;
  /// The point of the first term, and how far on that of the next sum is.
  Index first;
  Index step;

private:
  KernelBuilder &kernel;
  const ConvLayout &layout;
  /// With a loop for each axis in its place, LLVM runs out of registers for the addresses.
  mlir::Value table;
};

} // namespace faltung::cpu
