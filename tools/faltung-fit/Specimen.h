#pragma once

#include "driver/Compilation.h"
#include "targets/cpu/planning/ConvCost.h"

namespace faltung::fit {

/// A channels-last f32 layer, padded to keep its size, as "INPUTS OUTPUTS SIZE WINDOW [OPTION...]".
/// For example "64 128 16x56x56 3x3x3 stride=2 silu". The other options are dilation=N,
/// transposed=N, the activations relu and leaky, and cores=N, which is otherwise the machine's.
class Specimen {
public:
  /// Throws a runtime::Error if the text is not of that form.
  explicit Specimen(llvm::StringRef text);

  /// It lives as long as the specimen.
  const cpu::ConvProblem &problem() const { return described; }
  /// This machine, with the layer's cores.
  const cpu::CpuDescription &machine() const { return host; }
  cpu::ConvPlan parsePlan(llvm::StringRef text);
  std::string printPlan(const cpu::ConvPlan &plan);

  /// The median seconds that the layer takes with each plan. They take turns, for `seconds` each on
  /// average, so that a busy moment of the machine falls on all alike. As in a network, a small
  /// layer does not find its filter in the caches.
  std::vector<double> time(llvm::ArrayRef<cpu::ConvPlan> plans, double seconds) const;

private:
  /// Copies of the layer with one input, and a filter each.
  std::string source;
  int64_t copies;
  cpu::CpuDescription host = *cpu::findCpu("native");
  Compilation fused;
  cpu::ConvProblem described;
};

/// Layers of many kinds, from real networks.
llvm::ArrayRef<llvm::StringLiteral> getUsualLayers();

} // namespace faltung::fit
