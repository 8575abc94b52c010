#pragma once

#include "runtime/Program.h"

#include "mlir/IR/BuiltinOps.h"

namespace faltung::cpu {

/// What the runtime is told about a lowered module besides its code. It travels with the module as
/// an attribute.
struct ProgramSummary {
  runtime::MemoryNeeds memory;
  std::vector<runtime::ArgumentUse> argumentUses;
  /// Their `location`s and `reasons` are still empty. Both are in `layerLocations`.
  std::vector<runtime::Layer> layers;
  std::vector<mlir::Location> layerLocations;

  static mlir::FailureOr<ProgramSummary> readFrom(mlir::ModuleOp module);
  void attachTo(mlir::ModuleOp module) const;
};

} // namespace faltung::cpu
