#pragma once

#include "runtime/Program.h"

#include <span>

namespace faltung::runtime {

/// A CPU as far as choosing code for it goes.
struct CpuCapabilities {
  std::string architecture;
  /// By LLVM's names; only those that the operating system supports too.
  std::vector<std::string> features;
};

CpuCapabilities detectCpu();

/// Whether the runtime can detect a feature. It knows those that compiled kernels can use, and none
/// that only operating systems, cryptography or tuning need.
bool isKnownFeature(std::string_view architecture, std::string_view feature);

bool canRunAny(std::span<const CodeVariant> variants, const CpuCapabilities &cpu);

/// The index of the variant with the most features among those that `cpu` can run. If there is
/// none, the error says what each one lacks.
size_t chooseVariant(std::span<const CodeVariant> variants, const CpuCapabilities &cpu);

} // namespace faltung::runtime
