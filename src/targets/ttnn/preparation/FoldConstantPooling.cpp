#include "conv/Pooling.h"
#include "stablehlo/TensorBuilder.h"
#include "targets/ttnn/preparation/Preparation.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::ttnn {
namespace {

/// The fewest and the most elements, as opposed to padding, that a window holds along an axis.
std::pair<int64_t, int64_t> elementsPerWindow(const WindowAxis &axis, int64_t length) {
  int64_t fewest = axis.size, most = 0;
  for (int64_t output : llvm::seq(axis.outputSize(length))) {
    int64_t start = output * axis.stride - axis.padLow;
    int64_t first = std::max<int64_t>(llvm::divideCeilSigned(-start, axis.windowDilation), 0);
    int64_t end = std::min(llvm::divideCeilSigned(length - start, axis.windowDilation), axis.size);
    fewest = std::min(fewest, std::max<int64_t>(end - first, 0));
    most = std::max(most, end - first);
  }
  return {fewest, most};
}

std::optional<double> pooledValue(const conv::Pooling &pooling, double element, double start) {
  double count = 1;
  bool isUniform = true, isNeverEmpty = true;
  for (auto [axis, length] : llvm::zip_equal(pooling.window, shapeOf(pooling.input))) {
    if (axis.inputDilation != 1)
      return std::nullopt;
    auto [fewest, most] = elementsPerWindow(axis, length);
    isUniform &= fewest == most;
    isNeverEmpty &= fewest > 0;
    count *= double(most);
  }
  if (pooling.combiner == conv::Combiner::Sum)
    return element == 0 || (isUniform && isNeverEmpty) ? std::optional(element * count)
                                                       : std::nullopt;
  double value =
      pooling.combiner == conv::Combiner::Max ? std::max(element, start) : std::min(element, start);
  return isNeverEmpty || value == start ? std::optional(value) : std::nullopt;
}

std::optional<double> floatOf(Value tensor) {
  DenseElementsAttr splat = splatOf(tensor);
  if (!splat || !isa<FloatType>(splat.getElementType()) || splat.getSplatValue<APFloat>().isNaN())
    return std::nullopt;
  return splat.getSplatValue<APFloat>().convertToDouble();
}

} // namespace

LogicalResult foldConstantPooling(ModuleOp module) {
  module.walk([](ReduceWindowOp op) {
    std::optional<conv::Pooling> pooling = conv::Pooling::of(op);
    if (!pooling || !hasStaticShapes(op) || !floatOf(pooling->input) || !floatOf(pooling->init))
      return;
    std::optional<double> value =
        pooledValue(*pooling, *floatOf(pooling->input), *floatOf(pooling->init));
    if (!value)
      return;
    OpBuilder builder(op);
    TensorBuilder b(builder, op.getLoc());
    Value result = op.getResult(0);
    Value fill = b.full(*value, {}, getElementTypeOrSelf(result));
    result.replaceAllUsesWith(b.broadcast(fill, shapeOf(result), {}));
    op.erase();
  });
  return success();
}

} // namespace faltung::ttnn
