#pragma once

#include "targets/Target.h"

namespace faltung::triton {

/// Writes a Python program of Triton kernels, for NVIDIA's GPUs.
extern const Target target;

} // namespace faltung::triton
