#include "conv/Flops.h"

#include "stablehlo/Convolution.h"
#include "stablehlo/Steps.h"
#include "stablehlo/TensorBuilder.h"
#include "stablehlo/ops/ReductionOps.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::conv {

static double flopsPerElement(Operation *op) {
  double flops = 1;
  if (auto pooling = dyn_cast<ReduceWindowOp>(op)) {
    for (int64_t size : pooling.getWindowDimensions())
      flops *= static_cast<double>(size);
    return flops;
  }
  Shape summed;
  if (auto dot = dyn_cast<DotGeneralOp>(op)) {
    llvm::append_range(summed, dot.getDotDimensionNumbers().getRhsContractingDimensions());
  } else {
    FilterLayout filter = Convolution::of(cast<ConvolutionOp>(op)).filter;
    llvm::append_range(summed, filter.spatial);
    summed.push_back(filter.inputFeature);
  }
  for (int64_t axis : summed)
    flops *= static_cast<double>(shapeOf(op->getOperand(1))[axis]);
  return 2 * flops;
}

double flopsOf(Operation *root) {
  double flops = 0;
  root->walk([&](Operation *op) {
    if (isa<ConvolutionOp, DotGeneralOp, ReduceWindowOp>(op) && hasStaticShapes(op))
      flops += static_cast<double>(productOf(shapeOf(op->getResult(0)))) * flopsPerElement(op) *
               static_cast<double>(countRuns(op));
  });
  return flops;
}

} // namespace faltung::conv
