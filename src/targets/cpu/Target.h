#pragma once

#include "targets/Target.h"

namespace faltung::cpu {

/// Gives a compiled model (docs/artifacts.md), with code for each CPU that `cpuOption` lists.
extern const Target target;
extern const runtime::Option cpuOption;
extern const runtime::Option tuneOption;

} // namespace faltung::cpu
