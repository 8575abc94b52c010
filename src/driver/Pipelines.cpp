#include "driver/Pipelines.h"

#include "driver/Entry.h"
#include "graph/ArgumentTypes.h"
#include "graph/Expand.h"
#include "graph/FoldPadding.h"
#include "graph/InlineCalls.h"
#include "graph/MergeChunks.h"
#include "graph/Simplify.h"
#include "graph/SpecializeShapes.h"
#include "support/TransformPass.h"
#include "targets/cpu/Pipeline.h"
#include "targets/cpu/machine/CpuDescription.h"

#include "mlir/Pass/PassOptions.h"
#include "mlir/Pass/PassRegistry.h"

using namespace mlir;

namespace faltung {
namespace {

void add(OpPassManager &passes, llvm::StringLiteral flag, Transform transform) {
  passes.addPass(createTransformPass(flag, "", std::move(transform)));
}

enum class Math : uint8_t { Fast, Strict };

struct Flags : PassPipelineOptions<Flags> {
  Option<std::string> entry{*this, "entry", llvm::cl::desc("The function to compile")};
  Option<std::string> argumentTypes{*this, "argument-types",
                                    llvm::cl::desc("Such as main=input,parameter*2")};
  Option<std::string> cpu{*this, "cpu", llvm::cl::desc("The CPU to compile for")};
  Option<Math> math{
      *this, "math", llvm::cl::init(Math::Fast),
      llvm::cl::values(clEnumValN(Math::Fast, "fast", "Convolutions may use Winograd"),
                       clEnumValN(Math::Strict, "strict", "They may not"))};
};

void buildGraphPipeline(OpPassManager &passes, const Flags &flags) {
  add(passes, "populate-argument-types", [spec = flags.argumentTypes.getValue()](ModuleOp module) {
    return graph::populateArgumentTypes(module, spec);
  });
  add(passes, "select-entry",
      [entry = flags.entry.getValue()](ModuleOp module) { return selectEntry(module, entry); });
  buildSpecializationPipeline(passes);
  buildSimplificationPipeline(passes);
}

void registerCpuPipeline(StringRef flag, StringRef summary,
                         void (*build)(OpPassManager &, const cpu::PipelineOptions &)) {
  PassPipelineRegistration<Flags>(
      flag, summary, [build](OpPassManager &passes, const Flags &flags) {
        buildGraphPipeline(passes, flags);
        add(passes, "kernel-check-support", cpu::checkSupport);
        if (!flags.cpu.empty())
          add(passes, "cpu-set-target", [name = flags.cpu.getValue()](ModuleOp module) {
            return cpu::setTargetCpu(module, name);
          });
        build(passes, {.fastMath = flags.math == Math::Fast});
      });
}

} // namespace

void buildSpecializationPipeline(OpPassManager &passes) {
  add(passes, "normalize-argument-types", graph::normalizeArgumentTypes);
  // A dynamic model has its own way of inlining, so this comes first.
  add(passes, "specialize-shapes", graph::specializeShapes);
  add(passes, "inline-calls", graph::inlineCalls);
}

void buildSimplificationPipeline(OpPassManager &passes) {
  add(passes, "expand", graph::expand);
  // Expansions leave broadcasts and reshapes that cancel.
  add(passes, "simplify", graph::simplify);
  // Simplifying has turned negative padding into slices.
  add(passes, "fold-padding", graph::foldPadding);
  // Chunks are recognised by the operands that they share, which simplifying has made the same.
  add(passes, "merge-chunks", graph::mergeChunks);
  add(passes, "simplify", graph::simplify);
}

void registerPipelines() {
  PassPipelineRegistration<Flags>("graph-pipeline", "Takes a model to simplified StableHLO",
                                  buildGraphPipeline);
  registerCpuPipeline("cpu-planning-pipeline", "Takes a model to fused and planned cpu ops",
                      cpu::buildPlanningPipeline);
  registerCpuPipeline("cpu-pipeline", "Takes a model to the LLVM dialect", cpu::buildCpuPipeline);
}

} // namespace faltung
