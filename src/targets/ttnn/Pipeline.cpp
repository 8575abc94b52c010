#include "targets/ttnn/Pipeline.h"

#include "conv/Legalize.h"
#include "graph/CancelTransposes.h"
#include "graph/HoistConstants.h"
#include "graph/Simplify.h"
#include "targets/ttnn/FuseOps.h"
#include "targets/ttnn/PlaceTensors.h"
#include "targets/ttnn/conversion/ConvertStablehloToTtnn.h"
#include "targets/ttnn/ir/TtnnOps.h"
#include "targets/ttnn/preparation/Preparation.h"

using namespace mlir;

namespace faltung::ttnn {

static graph::Hoisting hoistingOf(Operation *op) {
  // `forward` gets no weights, so nothing that PyTorch does to them may stay behind.
  bool isSmall =
      stablehlo::productOf(stablehlo::shapeOf(op->getResult(0))) <= 64 * tileSize * tileSize;
  bool isInPyTorch = storageOf(op->getResult(0)) == Storage::Torch && !isa<ToTorchOp>(op);
  return isSmall || isInPyTorch ? graph::Hoisting::Always : graph::Hoisting::UnlessInflating;
}

LogicalResult lowerToTtnn(ModuleOp module, Conv3dMode mode) {
  conv::Profile profile =
      cantFail(conv::loadProfile(mode == Conv3dMode::Native ? "ttnn-conv3d" : "ttnn"));
  std::function<LogicalResult(ModuleOp)> steps[] = {
      graph::simplify,
      // Before the profile splits a pooling into steps.
      foldConstantPooling, gatherToSlice, graph::simplify,
      // Each layer of a channels-first model is wrapped in transposes. They can only cancel once
      // the reshapes and transposes of the model's own norms are gone.
      dissolveReshapes, graph::cancelTransposes,
      [&](ModuleOp module) -> LogicalResult { return conv::legalize(module, profile); },
      graph::cancelTransposes, graph::simplify,
      // What is left around a depth-to-space.
      mergeTransposes, graph::simplify, reorderColumns, graph::simplify, convertStablehloToTtnn,
      fuseOps,
      // Hoisting comes last, so that it takes along the weights' way to the device.
      placeTensors, [](ModuleOp module) { return graph::hoistConstants(module, hoistingOf); }};
  return success(llvm::all_of(steps, [&](const auto &step) { return succeeded(step(module)); }));
}

} // namespace faltung::ttnn
