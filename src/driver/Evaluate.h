#pragma once

#include "targets/Target.h"

namespace faltung {

/// Compiles a module's text for the default target, with strict math, and runs it once. Of
/// `settings`, only whether to use the cache applies.
std::vector<runtime::Tensor> evaluate(const runtime::Options &settings, const std::string &module,
                                      std::span<const runtime::Tensor> inputs);

} // namespace faltung
