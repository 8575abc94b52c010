#include "targets/cpu/codegen/Passes.h"

#include "graph/HoistConstants.h"
#include "kernel/ir/KernelOps.h"
#include "support/TransformPass.h"
#include "targets/cpu/codegen/ApproximateMath.h"
#include "targets/cpu/codegen/CallLibm.h"
#include "targets/cpu/codegen/ConvertToLlvm.h"
#include "targets/cpu/codegen/EmitImage.h"
#include "targets/cpu/codegen/LowerHost.h"
#include "targets/cpu/codegen/LowerVectors.h"
#include "targets/cpu/codegen/SinkLoads.h"
#include "targets/cpu/codegen/WidenHalfFloats.h"
#include "targets/cpu/machine/CpuDescription.h"
#include "targets/cpu/schedule/GenerateKernels.h"
#include "targets/cpu/schedule/OutlineKernels.h"
#include "targets/cpu/schedule/PlanMemory.h"
#include "targets/cpu/tile/ConvertTileToVector.h"
#include "targets/cpu/tile/Passes.h"
#include "targets/cpu/tile/TileDecompose.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Threading.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

namespace faltung::cpu {
namespace {

LogicalResult forEachFunction(ModuleOp module, function_ref<LogicalResult(Operation *)> transform) {
  return failableParallelForEach(module.getContext(),
                                 llvm::to_vector(module.getOps<func::FuncOp>()), transform);
}

template <void (*transform)(Operation *)>
LogicalResult onEachFunction(ModuleOp module) {
  return forEachFunction(module, [](Operation *function) {
    transform(function);
    return success();
  });
}

LogicalResult hoistWeights(ModuleOp module) {
  return graph::hoistConstants(module, [](Operation *op) {
    if (isa<kernel::PackFilterOp>(op))
      return graph::Hoisting::Always;
    return isa<kernel::ViewOp>(op) ? graph::Hoisting::Never : graph::Hoisting::UnlessInflating;
  });
}

FailureOr<tile::VectorUnit> getVectorUnit(ModuleOp module) {
  FailureOr<CpuDescription> cpu = getTargetCpu(module);
  if (failed(cpu))
    return failure();
  return tile::VectorUnit{cpu->vectorBytes, cpu->hasMaskedMemoryOps};
}

LogicalResult lowerTiles(ModuleOp module) {
  FailureOr<tile::VectorUnit> unit = getVectorUnit(module);
  if (failed(unit))
    return failure();
  return forEachFunction(module, [&](Operation *function) {
    return success(succeeded(tile::decomposeTilesToRegisters(function, unit->bytes)) &&
                   succeeded(tile::convertTileToVector(function, unit->hasMaskedMemoryOps)));
  });
}

LogicalResult printAssembly(ModuleOp module) {
  OwningOpRef<ModuleOp> copy = module.clone();
  FailureOr<std::string> text = emitAssembly(*copy);
  if (succeeded(text))
    llvm::outs() << *text;
  return text;
}

constexpr Step scheduleSteps[] = {
    {"cpu-hoist-constants", "Move work on weights alone into a prepare function", hoistWeights},
    {"cpu-outline-kernels", "Give each distinct kernel op a function", outlineKernels},
    {"cpu-plan-memory", "Place every tensor, and make the host functions", planMemory},
    {"cpu-generate-kernels", "Generate the code of each kernel", generateKernels},
};

constexpr Step hostStep = {"cpu-lower-host", "Lower host functions to the runtime's interface",
                           lowerHost};

constexpr Step tileStep = {"cpu-lower-tiles", "Run tile-decompose and convert-tile-to-vector",
                           lowerTiles};

// Loads sink while their conversions are still single ops. Half floats are widened before their
// math is expanded as f32.
constexpr Step llvmSteps[] = {
    {"cpu-sink-loads", "Move loads down to their first use", onEachFunction<sinkLoads>},
    {"cpu-lower-vectors", "Expand ops that LLVM lacks", onEachFunction<lowerVectors>},
    {"cpu-widen-half-floats", "Compute f16 and bf16 in f32", onEachFunction<widenHalfFloats>},
    {"cpu-approximate-math", "Expand f32 math into polynomials", onEachFunction<approximateMath>},
    {"cpu-call-libm", "Call the C library for the remaining math",
     [](ModuleOp module) { return callLibm(module), success(); }},
    {"cpu-convert-to-llvm", "Convert to the LLVM dialect", convertToLlvm},
};

void buildKernelPipeline(OpPassManager &passes) {
  addSteps(passes, tileStep);
  passes.addNestedPass<func::FuncOp>(createCSEPass());
  passes.addNestedPass<func::FuncOp>(createCanonicalizerPass());
  addSteps(passes, llvmSteps);
}

} // namespace

void buildCodegenPipeline(OpPassManager &passes) {
  addSteps(passes, scheduleSteps);
  buildKernelPipeline(passes);
  addSteps(passes, hostStep);
}

void registerCodegenPasses() {
  tile::registerPasses(getVectorUnit);
  for (ArrayRef<Step> steps :
       {ArrayRef(scheduleSteps), ArrayRef(tileStep), ArrayRef(llvmSteps), ArrayRef(hostStep)})
    registerSteps(steps);
  registerTransform("cpu-print-assembly", "Print the assembly of a module in the LLVM dialect",
                    printAssembly);
  PassPipelineRegistration<>("cpu-codegen", "From planned cpu ops to the LLVM dialect",
                             buildCodegenPipeline);
  PassPipelineRegistration<>("cpu-lower-kernels", "From tile and vector code to the LLVM dialect",
                             buildKernelPipeline);
}

} // namespace faltung::cpu
