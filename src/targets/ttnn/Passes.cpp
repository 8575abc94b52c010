#include "targets/ttnn/Passes.h"

#include "support/TransformPass.h"
#include "targets/ttnn/FuseOps.h"
#include "targets/ttnn/Pipeline.h"
#include "targets/ttnn/PlaceTensors.h"
#include "targets/ttnn/conversion/ConvertStablehloToTtnn.h"
#include "targets/ttnn/ir/TtnnOps.h"
#include "targets/ttnn/preparation/Preparation.h"

using namespace mlir;

namespace faltung::ttnn {

void registerDialect(DialectRegistry &registry) { registry.insert<TtnnDialect>(); }

void registerPasses() {
  registerTransform("ttnn-fold-constant-pooling", "Replaces the pooling of a constant by a fill",
                    foldConstantPooling);
  registerTransform("ttnn-gather-to-slice", "Replaces evenly spaced lookups by slices",
                    gatherToSlice);
  registerTransform("ttnn-dissolve-reshapes", "Computes between reshapes in the outer shape",
                    dissolveReshapes);
  registerTransform("ttnn-merge-transposes", "Merges transposes across a reshape", mergeTransposes);
  registerTransform("ttnn-reorder-columns", "Moves a transpose of columns into the weights",
                    reorderColumns);
  registerTransform("convert-stablehlo-to-ttnn", "Converts to the ttnn dialect",
                    convertStablehloToTtnn);
  registerTransform("ttnn-fuse-ops", "Fuses biases and the divisors of pooling", fuseOps);
  registerTransform("ttnn-place-tensors", "Chooses each tensor's storage and layout", placeTensors);
  registerTransform("ttnn-pipeline", "Lowers to TTNN, with 3D convolutions as 2D ones",
                    [](ModuleOp module) { return lowerToTtnn(module, Conv3dMode::Conv2d); });
  registerTransform("ttnn-conv3d-pipeline", "Lowers to TTNN, with its own 3D convolution",
                    [](ModuleOp module) { return lowerToTtnn(module, Conv3dMode::Native); });
}

} // namespace faltung::ttnn
