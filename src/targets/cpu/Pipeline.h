#pragma once

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassManager.h"

namespace faltung::cpu {

struct PipelineOptions {
  /// Whether convolutions may use Winograd.
  bool fastMath = true;
};

/// Reports every op and type of simplified StableHLO that this target lacks.
mlir::LogicalResult checkSupport(mlir::ModuleOp module);

/// From simplified StableHLO that has passed the support check to planned ops of the `kernel`
/// dialect. The module names its CPU, and its entry is the only public function.
void buildPlanningPipeline(mlir::OpPassManager &passes, const PipelineOptions &options);

/// The same, and on to host functions and generated kernels. Every size in memory is then known.
void buildSchedulingPipeline(mlir::OpPassManager &passes, const PipelineOptions &options);

/// From there to the LLVM dialect, ready for `emitImage`.
void buildLlvmPipeline(mlir::OpPassManager &passes);

/// The last two together.
void buildCpuPipeline(mlir::OpPassManager &passes, const PipelineOptions &options);

/// Makes the passes of those pipelines available by name.
void registerPasses();

} // namespace faltung::cpu
