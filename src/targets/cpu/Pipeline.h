#pragma once

#include "runtime/Program.h"
#include "support/Store.h"

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/PassManager.h"

namespace faltung::cpu {

struct PipelineOptions {
  /// Whether convolutions may use Winograd and Strassen.
  bool fastMath = true;
  /// Whether their plans are chosen by timing them.
  bool tunes = false;
  /// For what passes would otherwise work out again. It must outlive them.
  Store *store = &Store::none();
};

/// Reports every op and type of simplified StableHLO that this target lacks.
mlir::LogicalResult checkSupport(mlir::ModuleOp module);

/// From simplified StableHLO that has passed the support check to fused ops of the `kernel`
/// dialect. The module's entry is its only public function.
void buildFusionPipeline(mlir::OpPassManager &passes);

/// The same, and on to plans for the CPU that the module names.
void buildPlanningPipeline(mlir::OpPassManager &passes, const PipelineOptions &options);

/// From planned ops to host functions and identified kernels. Every size in memory is then known.
void buildHostPipeline(mlir::OpPassManager &passes, Store &store);

/// The two above, one after the other.
void buildSchedulingPipeline(mlir::OpPassManager &passes, const PipelineOptions &options);

/// From there to linked code. Only what `store` lacks is compiled. The module is used up.
mlir::FailureOr<runtime::CodeVariant> emitCode(mlir::ModuleOp module, Store &store);

/// From simplified StableHLO to that code as one module of the LLVM dialect, for people to read.
void buildCpuPipeline(mlir::OpPassManager &passes, const PipelineOptions &options);

/// Makes the passes of those pipelines available by name.
void registerPasses();

} // namespace faltung::cpu
