// The reductions and windows that the library lacks, or would round, are done with slices.
#include "graph/Bodies.h"
#include "graph/patterns/Patterns.h"
#include "targets/ttnn/StoredTypes.h"
#include "targets/ttnn/preparation/Rules.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::ttnn {
namespace {

using conv::Combiner;
using graph::patterns::isIdentity;
using graph::patterns::isScalar;

Type elementOf(Value x) { return getElementTypeOrSelf(x); }

/// A maximum or a minimum of 64-bit integers starts from a number that 32 bits cannot hold. If each
/// result sees an element and the body only picks among them, the extreme of 32 bits does as well.
void narrowStarts(TensorBuilder &b, Operation *op) {
  auto picks = [](Operation &step) {
    return isa<MaxOp, MinOp, CompareOp, SelectOp>(step) ||
           elementOf(step.getResult(0)).isInteger(1);
  };
  if (!llvm::all_of(op->getRegion(0).front().without_terminator(), picks))
    return;
  for (OpOperand &start : op->getOpOperands().drop_front(op->getNumResults()))
    for (Combiner combiner : {Combiner::Max, Combiner::Min})
      if (Value x = start.get(); elementOf(x).isInteger(64) && isIdentity(x, combiner))
        start.set(b.full(identityOf(b, nameOf(combiner), storedTypeOf(x)), {}, elementOf(x)));
}

Results expandReduce(TensorBuilder &b, ReduceOp op) {
  if (graph::findScalarOnlyOp(op.getBody()))
    return {};
  narrowStarts(b, op);
  Tensor x(b, op.getInputs().front());
  Operation *step = conv::soleStepOf(op.getBody());
  bool isInLibrary =
      x.elementType().isInteger(1)
          ? isa_and_nonnull<AndOp, OrOp, MinOp, MaxOp, AddOp, MulOp>(step)
          : conv::combinerOf(op.getBody()) && !storedTypeOf(op.getResult(0)).isUnsignedInteger();
  if (isInLibrary)
    return {};
  Type result = elementOf(op.getResult(0));
  ReduceOp exact = op;
  // Each step would round.
  if (isa_and_nonnull<MulOp>(step) && widened(result) != result)
    exact =
        b.reduce(widen(x), widen({b, op.getInitValues().front()}), "multiply", op.getDimensions())
            .getDefiningOp<ReduceOp>();
  Results results = graph::reduceInPairs(b, exact);
  for (auto [y, old] : llvm::zip_equal(results, op.getResults()))
    y = b.convert(b.reshape(y, shapeOf(old)), elementOf(old));
  return results;
}

/// The bf16 tensor whose average is rounded to bf16 again, if `op` takes that sum in f32.
Value averagedBf16(ReduceWindowOp op) {
  auto widening = op.getInputs().front().getDefiningOp<ConvertOp>();
  Value y = op.getResult(0);
  if (auto mean = dyn_cast<DivOp>(*y.user_begin());
      mean && y.hasOneUse() && isScalar(mean.getRhs(), double(productOf(op.getWindowDimensions()))))
    y = mean;
  bool isRounded = llvm::all_of(y.getUsers(), [](Operation *user) {
    return isa<ConvertOp>(user) && elementOf(user->getResult(0)).isBF16();
  });
  return widening && isRounded && elementOf(widening.getOperand()).isBF16() ? widening.getOperand()
                                                                            : Value();
}

bool suitsLibrary(const conv::Pooling &pooling) {
  int64_t pooled = 0;
  for (auto [index, axis] : llvm::enumerate(pooling.window)) {
    pooled += int64_t(!pooling.skips(int64_t(index)));
    // As windows, a cumulative sum or maximum takes quadratic time.
    bool isCumulative = axis.size > 2 && axis.size == shapeOf(pooling.input)[index] &&
                        std::max(axis.padLow, axis.padHigh) == axis.size - 1;
    if (isCumulative || (pooling.combiner == Combiner::Sum && axis.windowDilation > 1))
      return false;
  }
  // A sum over more axes takes several calls, each of which would round.
  return pooled > 0 && (pooling.combiner != Combiner::Sum || pooled <= 2);
}

Results expandWindow(TensorBuilder &b, ReduceWindowOp op) {
  if (graph::findScalarOnlyOp(op.getBody()))
    return {};
  if (llvm::all_of(op.getWindow(), [](const WindowAxis &axis) {
        return axis.inputDilation == 1 && axis.windowDilation == 1 &&
               std::max(axis.padLow, axis.padHigh) < axis.size;
      }))
    narrowStarts(b, op);
  std::optional<conv::Pooling> pooling = conv::Pooling::of(op);
  if (!pooling)
    return graph::slide(b, op);

  Type element = elementOf(op.getResult(0)), bf16 = b.builder.getBF16Type();
  bool isSum = pooling->combiner == Combiner::Sum;
  auto poolAs = [&](Value input, Type type) {
    pooling->input = b.convert(input, type);
    pooling->init = b.zeros({}, type);
    return pooling->emit(b);
  };
  if (suitsLibrary(*pooling)) {
    if (element.isBF16() && elementOf(pooling->input).isBF16())
      return {};
    if (Value source = isSum ? averagedBf16(op) : Value())
      return {b.convert(poolAs(source, bf16), element)};
  }
  if (!isSum || widened(element) == element)
    return graph::slide(b, op);
  auto exact = poolAs(pooling->input, widened(element)).getDefiningOp<ReduceWindowOp>();
  return {b.convert(graph::slide(b, exact).front(), element)};
}

} // namespace

Results expandReduction(TensorBuilder &b, Operation *op) {
  if (auto reduce = dyn_cast<ReduceOp>(op))
    return expandReduce(b, reduce);
  auto window = dyn_cast<ReduceWindowOp>(op);
  return window ? expandWindow(b, window) : Results();
}

} // namespace faltung::ttnn
