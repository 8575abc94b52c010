#pragma once

#include "targets/Target.h"
#include "targets/triton/planning/Memory.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace faltung::triton {

/// The Python file for an entry that has been through the pipeline. docs/triton.md describes it.
mlir::FailureOr<std::string> writeProgram(mlir::func::FuncOp entry, const Memory &memory,
                                          const Job &job);

} // namespace faltung::triton
