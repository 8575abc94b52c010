#include "conv/LegalizePooling.h"

#include "conv/Flops.h"
#include "conv/Pooling.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::conv {
namespace {

/// Pools the axes from `begin` to `end` of the input with one op in `layout`, and adds up its
/// FLOPs. Earlier axes are its batch. Later ones fill its spare spatial axes and its features.
Value poolAxes(TensorBuilder &b, const Pooling &whole, int64_t begin, int64_t end,
               const ActivationLayout &layout, double &flops) {
  ArrayRef<int64_t> shape = shapeOf(whole.input);
  int64_t rank = std::ssize(layout.spatial);
  Shape folded{productOf(shape.take_front(begin))}, result(shape);
  Window window(1);
  for (int64_t axis : llvm::seq(begin, end)) {
    folded.push_back(shape[axis]);
    window.push_back(whole.window[axis]);
    result[axis] = whole.window[axis].outputSize(shape[axis]);
  }
  ArrayRef<int64_t> later = shape.drop_front(end);
  if (end - begin < rank && later.size() > 1)
    folded.append({productOf(later.drop_back()), later.back()});
  else
    folded.push_back(productOf(later));
  window.resize(folded.size());
  window.insert(window.begin() + 1, rank + 2 - folded.size(), WindowAxis());
  folded.insert(folded.begin() + 1, rank + 2 - folded.size(), 1);

  Shape order = permutationBetween(ActivationLayout::channelsLast(rank), layout);
  Pooling step = whole;
  step.input = b.transpose(b.reshape(whole.input, folded), order);
  step.window = Window(applyPermutation(ArrayRef(window), order));
  Value pooled = step.emit(b);
  flops += flopsOf(pooled.getDefiningOp());
  return b.reshape(b.transpose(pooled, invertPermutationVector(order)), result);
}

Value poolInSteps(TensorBuilder &b, Pooling pooling, Type resultType,
                  const ActivationLayout &layout, double &flops) {
  Shape order, pooled;
  for (int64_t axis : llvm::seq<int64_t>(std::ssize(pooling.window)))
    (pooling.skips(axis) ? order : pooled).push_back(axis);
  // The last axis that is left alone serves as the features, unless it can only be the batch.
  bool hasFeatures = !order.empty() && order.back() != 0;
  int64_t begin = std::ssize(order) - int64_t(hasFeatures), end = begin + std::ssize(pooled);
  order.insert(order.begin() + begin, pooled.begin(), pooled.end());
  pooling.input = b.transpose(pooling.input, order);
  pooling.window = Window(applyPermutation(ArrayRef(pooling.window), order));

  int64_t rank = std::ssize(layout.spatial);
  Type type = resultType;
  if (pooling.combiner == Combiner::Sum && end - begin > rank && isa<FloatType>(type) &&
      type.getIntOrFloatBitWidth() < 32)
    type = b.builder.getF32Type();
  pooling.input = b.convert(pooling.input, type);
  pooling.init =
      pooling.combiner == Combiner::Sum ? b.zeros({}, type) : b.convert(pooling.init, type);
  do {
    pooling.input = poolAxes(b, pooling, std::max(begin, end - rank), end, layout, flops);
    end -= rank;
  } while (end > begin);
  return b.transpose(b.convert(pooling.input, resultType), invertPermutationVector(order));
}

bool isIn(const Pooling &pooling, const ActivationLayout &layout) {
  return pooling.window.size() == layout.spatial.size() + 2 && pooling.skips(layout.batch) &&
         pooling.skips(layout.feature);
}

} // namespace

FailureOr<Records> legalizePooling(ModuleOp module, const ActivationLayout &layout) {
  return rewriteEach<ReduceWindowOp>(
      module, [&](ReduceWindowOp op, Records &records) -> LogicalResult {
        std::optional<Pooling> pooling = Pooling::of(op);
        if (!pooling || isIn(*pooling, layout))
          return success();
        RewriteRecord record{op.getLoc(),
                             "pooling " + stablehlo::describe(pooling->input.getType()),
                             "legalize-pooling", 1, flopsOf(op)};
        if (!hasStaticShapes(op))
          return emitError(op.getLoc())
                 << record.subject << " needs another rank or layout, but its shape is "
                 << "dynamic; give the shapes of the arguments, as with --shape";
        OpBuilder builder(op);
        TensorBuilder b(builder, op.getLoc());
        Value result = op.getResult(0);
        result.replaceAllUsesWith(
            poolInSteps(b, *pooling, getElementTypeOrSelf(result), layout, record.flopsAfter));
        op.erase();
        records.push_back(record);
        return success();
      });
}

} // namespace faltung::conv
