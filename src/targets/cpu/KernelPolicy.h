#pragma once

#include "kernel/Policy.h"

namespace faltung::cpu {

/// What the kernel layer is told. It is the same for every CPU.
extern const kernel::Policy kernelPolicy;

} // namespace faltung::cpu
