#pragma once

#include "driver/Compilation.h"
#include "targets/cpu/planning/ConvCost.h"

namespace faltung::fit {

/// A channels-last f32 layer, padded to keep its size, as "INPUTS OUTPUTS SIZE WINDOW [OPTION...]".
/// For example "64 128 16x56x56 3x3x3 stride=2 silu". The other options are dilation=N,
/// transposed=N, and the activations relu and leaky.
class Specimen {
public:
  /// Throws a runtime::Error if the text is not of that form.
  explicit Specimen(llvm::StringRef text);

  /// It lives as long as the specimen.
  const cpu::ConvProblem &problem() const { return described; }
  cpu::ConvPlan parsePlan(llvm::StringRef text);
  std::string printPlan(const cpu::ConvPlan &plan);

  /// The seconds that the layer takes with this plan on all cores, at best. As in a network, a
  /// small layer does not find its filter in the caches.
  double time(const cpu::ConvPlan &plan, double seconds) const;

private:
  /// Copies of the layer with one input, and a filter each.
  std::string source;
  int64_t copies;
  Compilation fused;
  cpu::ConvProblem described;
};

/// Layers of many kinds, from real networks.
llvm::ArrayRef<llvm::StringLiteral> getUsualLayers();

} // namespace faltung::fit
