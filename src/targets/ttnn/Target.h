#pragma once

#include "targets/Target.h"

namespace faltung::ttnn {

/// Gives a Python program for Tenstorrent's library, as docs/ttnn.md describes it.
extern const Target target;

} // namespace faltung::ttnn
