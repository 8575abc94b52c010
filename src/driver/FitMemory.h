// Streams a model until what a back end really needs for it is within a limit.
#pragma once

#include "driver/MemoryLimit.h"

#include "mlir/IR/BuiltinOps.h"

namespace faltung {

/// The way from a simplified module to a back end's output.
struct Route {
  graph::BackEnd backEnd;
  /// Takes a copy of the module, streamed or not, as far as is needed to measure it.
  llvm::function_ref<mlir::FailureOr<Footprint>(mlir::ModuleOp)> lower;
  /// Makes the output from a module that `lower` has had, in place of any earlier output. Gives the
  /// exact peak, which differs from the footprint's at most in the overhead.
  llvm::function_ref<mlir::FailureOr<int64_t>(mlir::ModuleOp, const Footprint &)> finish;
  /// Otherwise only the weights can shrink, as in the step of a stream.
  bool mayLoop = true;
};

struct Fit {
  /// Whether the output is that of the model as it was.
  bool isWhole = true;
  std::optional<Shortfall> shortfall;
};

/// Makes the output of the whole model if that fits, and else of the roomiest plan that does. The
/// choice depends on the module, the route and the limit alone.
///
/// If nothing fits, the output is that of the smallest plan. Under a machine's limit it is that of
/// the whole model instead, which may be meant for a larger machine.
mlir::FailureOr<Fit> fitMemory(mlir::func::FuncOp entry, const Route &route,
                               const MemoryLimit &limit);

} // namespace faltung
