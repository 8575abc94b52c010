#include "driver/Registration.h"

#include "conv/Passes.h"
#include "driver/Pipelines.h"
#include "driver/Targets.h"
#include "graph/Pipeline.h"
#include "stablehlo/Dialect.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Transforms/Passes.h"

using namespace mlir;

namespace faltung {

void registerDialects(DialectRegistry &registry) {
  registry.insert<func::FuncDialect>();
  stablehlo::registerDialects(registry);
  for (const Target *target : targets())
    target->registerDialects(registry);
}

void registerPasses() {
  registerCanonicalizerPass();
  registerCSEPass();
  conv::registerPasses();
  graph::registerPasses();
  for (const Target *target : targets())
    target->registerPasses();
  registerPipelines();
}

} // namespace faltung
