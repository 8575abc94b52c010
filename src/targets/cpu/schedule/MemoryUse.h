#pragma once

#include "runtime/Program.h"

#include "mlir/IR/BuiltinOps.h"

namespace faltung::cpu {

struct MemoryUse {
  runtime::MemoryNeeds needs;
  std::vector<runtime::ArgumentUse> arguments;
};

/// Reads it off the `host` ops and attributes of a module whose kernels have been generated.
MemoryUse findMemoryUse(mlir::ModuleOp module);

} // namespace faltung::cpu
