#include "targets/ttnn/Pipeline.h"

#include "conv/Legalize.h"
#include "graph/CancelTransposes.h"
#include "graph/HoistConstants.h"
#include "graph/Simplify.h"
#include "support/TransformPass.h"
#include "targets/ttnn/FuseOps.h"
#include "targets/ttnn/PlaceTensors.h"
#include "targets/ttnn/Survey.h"
#include "targets/ttnn/conversion/ConvertStablehloToTtnn.h"
#include "targets/ttnn/ir/Indices.h"
#include "targets/ttnn/ir/TtnnOps.h"
#include "targets/ttnn/preparation/Preparation.h"

#include "mlir/Pass/PassRegistry.h"

using namespace mlir;

namespace faltung::ttnn {
namespace {

LogicalResult legalizeFor(StringRef profile, ModuleOp module) {
  return conv::legalize(module, cantFail(conv::loadProfile(profile)));
}

graph::Hoisting hoistingOf(Operation *op) {
  if (isControlFlow(op))
    return graph::Hoisting::Always;
  // An index costs nothing. A fill that starts a loop's state would be held twice.
  std::optional<Storage> storage = storageOf(op->getResult(0));
  if (!storage || (isa<FullOp>(op) && llvm::any_of(op->getUsers(), isControlFlow)))
    return graph::Hoisting::Never;
  // `forward` gets no weights, so nothing that PyTorch does to them may stay behind.
  bool isSmall = productOf(stablehlo::shapeOf(op->getResult(0))) <= 64 * tileSize * tileSize;
  bool isInPyTorch = storage == Storage::Torch && !isa<ToTorchOp>(op);
  return isSmall || isInPyTorch ? graph::Hoisting::Always : graph::Hoisting::UnlessInflating;
}

namespace step {
constexpr Step simplify = {"simplify", "", graph::simplify};
constexpr Step cancelTransposes = {"cancel-transposes", "", graph::cancelTransposes};
constexpr Step dropChecks = {"ttnn-drop-checks", "Removes the results that are checks",
                             ttnn::dropChecks};
constexpr Step noteNarrowedTypes = {"ttnn-note-narrowed-types", "Gives a note for each 64-bit type",
                                    ttnn::noteNarrowedTypes};
constexpr Step countLoops = {"ttnn-count-loops", "Makes loops of a known length count from zero",
                             ttnn::countLoops};
constexpr Step callLayers = {"ttnn-call-layers",
                             "Calls the library's own norms, attention and more", ttnn::callLayers};
constexpr Step expandOps = {"ttnn-expand-ops", "Spells out the ops that the library lacks",
                            ttnn::expandOps};
constexpr Step guardIntegers = {"ttnn-guard-integers", "Checks the integers that may need 64 bits",
                                ttnn::guardIntegers};
constexpr Step foldConstantPooling = {"ttnn-fold-constant-pooling",
                                      "Replaces the pooling of a constant by a fill",
                                      ttnn::foldConstantPooling};
constexpr Step gatherToSlice = {"ttnn-gather-to-slice", "Replaces evenly spaced lookups by slices",
                                ttnn::gatherToSlice};
constexpr Step dissolveReshapes = {"ttnn-dissolve-reshapes",
                                   "Computes between reshapes in the outer shape",
                                   ttnn::dissolveReshapes};
constexpr Step legalizeTo2d = {"ttnn-legalize", "Rewrites convolutions for the profile ttnn",
                               [](ModuleOp module) { return legalizeFor("ttnn", module); },
                               /*mayRefuse=*/true};
constexpr Step legalizeTo3d = {"ttnn-conv3d-legalize", "The same for the profile ttnn-conv3d",
                               [](ModuleOp module) { return legalizeFor("ttnn-conv3d", module); },
                               /*mayRefuse=*/true};
constexpr Step mergeTransposes = {"ttnn-merge-transposes", "Merges transposes across a reshape",
                                  ttnn::mergeTransposes};
constexpr Step reorderColumns = {
    "ttnn-reorder-columns", "Moves a transpose of columns into the weights", ttnn::reorderColumns};
constexpr Step convert = {"convert-stablehlo-to-ttnn", "Converts to the ttnn dialect",
                          convertStablehloToTtnn, /*mayRefuse=*/true};
constexpr Step fuse = {"ttnn-fuse-ops",
                       "Fuses biases, the factors of norms and the divisors of pooling", fuseOps};
constexpr Step place = {"ttnn-place-tensors", "Chooses each tensor's storage and layout",
                        placeTensors, /*mayRefuse=*/true};
constexpr Step hoist = {"ttnn-hoist-constants", "Moves the work on weights into a prepare function",
                        [](ModuleOp module) { return graph::hoistConstants(module, hoistingOf); }};
} // namespace step

} // namespace

void buildPipeline(OpPassManager &passes, Conv3dMode mode) {
  // The types of what only the checks computed do not matter.
  addSteps(passes, {step::dropChecks, step::simplify, step::noteNarrowedTypes, step::countLoops});
  // A pooling is folded before the profile splits it into steps.
  addSteps(passes, {step::foldConstantPooling, step::gatherToSlice});
  // Layers are recognised as their recipes left them.
  addSteps(passes, {step::simplify, step::callLayers, step::expandOps});
  // Each layer of a channels-first model is wrapped in transposes. They can only cancel once the
  // reshapes and transposes of the model's own norms are gone.
  addSteps(passes, {step::simplify, step::dissolveReshapes, step::cancelTransposes});
  addSteps(passes, mode == Conv3dMode::Native ? step::legalizeTo3d : step::legalizeTo2d);
  addSteps(passes, {step::cancelTransposes, step::simplify});
  // In a loop, the histories hold some islands in another order until their neighbours have moved.
  addSteps(passes, {step::cancelTransposes, step::simplify});
  // What is left around a depth-to-space.
  addSteps(passes, {step::mergeTransposes, step::simplify, step::reorderColumns, step::simplify});
  // A guard would keep transposes apart.
  addSteps(passes, {step::guardIntegers, step::simplify});
  // Hoisting comes last, so that it takes along the weights' way to the device.
  addSteps(passes, {step::convert, step::fuse, step::place, step::hoist});
}

void registerPasses() {
  registerSteps({step::dropChecks, step::noteNarrowedTypes, step::countLoops, step::callLayers,
                 step::expandOps, step::guardIntegers, step::foldConstantPooling,
                 step::gatherToSlice, step::dissolveReshapes, step::legalizeTo2d,
                 step::legalizeTo3d, step::mergeTransposes, step::reorderColumns, step::convert,
                 step::fuse, step::place, step::hoist});
  PassPipelineRegistration<>(
      "ttnn-pipeline", "Lowers to TTNN, with 3D convolutions as 2D ones",
      [](OpPassManager &passes) { buildPipeline(passes, Conv3dMode::Conv2d); });
  PassPipelineRegistration<>(
      "ttnn-conv3d-pipeline", "Lowers to TTNN, with its own 3D convolution",
      [](OpPassManager &passes) { buildPipeline(passes, Conv3dMode::Native); });
}

} // namespace faltung::ttnn
