#include "graph/patterns/Patterns.h"
#include "targets/ttnn/preparation/Rules.h"

using namespace mlir;
using namespace faltung::graph::patterns;
using namespace faltung::stablehlo;

namespace faltung::ttnn {

/// A nearest upsampling by whole factors is a broadcast with a new axis behind each axis that it
/// scales, and a reshape that merges those pairs.
Results recognizeUpsampling(TensorBuilder &b, Operation *op) {
  auto repeats = isa<ReshapeOp>(op) ? op->getOperand(0).getDefiningOp<BroadcastInDimOp>() : nullptr;
  if (!repeats)
    return {};
  Tensor x(b, repeats.getOperand());
  ArrayRef<int64_t> result = shapeOf(op->getResult(0));
  if (x.rank() < 3 || x.rank() != std::ssize(result) ||
      !(x.elementType().isF32() || x.elementType().isBF16()))
    return {};
  Shape factors;
  Runs runs;
  for (auto [size, scaled] : llvm::zip_equal(x.shape(), result)) {
    if (scaled % size != 0)
      return {};
    runs.add(size, false);
    runs.add(factors.emplace_back(scaled / size), true);
  }
  int64_t last = x.rank() - 1, channels = factors.back() == 1 ? last : 1;
  if (runs != Spread::of(repeats).runs || factors[channels] != 1)
    return {};
  std::rotate(factors.begin() + channels, factors.begin() + channels + 1, factors.end());
  Tensor y = callUpsample(b.moveAxis(x, channels, last), factors);
  return only(y ? b.moveAxis(y, last, channels) : y);
}

} // namespace faltung::ttnn
