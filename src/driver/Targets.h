#pragma once

#include "targets/Target.h"

namespace faltung {

/// Every target. The first is the default.
llvm::ArrayRef<const Target *> targets();

} // namespace faltung
