#include "onnx/export/Converter.h"
#include "stablehlo/building/Arrays.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::onnx::writing {
namespace {

/// The input in the shape that it has, if the reduced runs are whole axes of that.
std::pair<Edge *, Shape> inputOf(Converter &c, ReduceOp op) {
  Value input = op.getInputs().front();
  Runs runs = runsOf(shapeOf(input), op.getDimensions());
  Edge *x = c.any(input);
  std::optional<Shape> places = graph::rank::runOfEachAxis(runs.sizes, x->shape);
  if (!places)
    return {c[input], Shape(op.getDimensions())};
  Shape axes;
  for (auto [axis, run] : llvm::enumerate(*places))
    if (run >= 0 && runs.isMarked[run])
      axes.push_back(int64_t(axis));
  return {x, axes};
}

/// Null unless a reduction of ONNX's is exact. Its sums and products of integers may saturate.
Edge *reduceAtOnce(Converter &c, ReduceOp op) {
  Operation *step = conv::soleStepOf(op.getBody());
  Type element = elementOf(op.getResult(0)), from = elementOf(op.getInputs().front());
  if (!step || from != element || element.isUnsignedInteger(64))
    return nullptr;
  auto [x, axes] = inputOf(c, op);
  if (element.isInteger(1)) {
    bool isAny = isa<OrOp, MaxOp, AddOp>(step);
    return isa<XorOp>(step) ? nullptr
                            : c.reduce(isAny ? "ReduceMax" : "ReduceMin", c.widen(x), axes);
  }
  if (isa<AddOp>(step) && element.isInteger()) {
    Edge *sums = c.widen(x);
    for (int64_t axis : axes) {
      Edge *all = c.emit("CumSum", {sums, c.full(axis, c.b.builder.getI64Type())}, sums->shape);
      sums = c.take(all, axis, x->shape[axis] - 1);
    }
    return sums;
  }
  if (isa<AddOp, MulOp>(step) && isa<FloatType>(element))
    return c.reduce(isa<AddOp>(step) ? "ReduceSum" : "ReduceProd", c.cast(x, widened(element)),
                    axes);
  if (!isa<MaxOp, MinOp>(step))
    return nullptr;
  x = c.widen(x);
  Edge *extreme = c.reduce(isa<MaxOp>(step) ? "ReduceMax" : "ReduceMin", x, axes);
  if (!isa<FloatType>(element))
    return extreme;
  // ONNX does not say that a NaN wins.
  Edge *nans = c.reduce("ReduceMax", c.cast(c.apply("IsNaN", {x}), x->element), axes);
  return c.apply("Where", {c.apply("Greater", {nans, 0}), NAN, extreme});
}

bool startsFromIdentity(ReduceOp op) {
  Operation *step = conv::soleStepOf(op.getBody());
  Value init = op.getInitValues().front();
  if (std::optional<conv::Combiner> combiner = conv::combinerOf(op.getBody()))
    return isIdentity(init, *combiner);
  return isScalar(init, isa<OrOp>(step) ? 0 : 1);
}

} // namespace

Edges writeReduction(Converter &c, Operation *op) {
  auto reduce = dyn_cast<ReduceOp>(op);
  if (!reduce)
    return {};
  Edge *result = reduceAtOnce(c, reduce);
  if (!result) {
    requireElementwise(reduce.getBody());
    return llvm::map_to_vector<4>(graph::reduceInPairs(c.b, reduce), [&](Value x) { return c[x]; });
  }
  result = c.cast(result, elementOf(op->getResult(0)));
  if (startsFromIdentity(reduce))
    return {result};
  // A copy stands for the result before the initial value, which then joins it like any operand.
  Value partial = c.b.builder.clone(*op)->getResult(0);
  c.define(partial, result);
  return {c[graph::combine(c.b, reduce.getBody(), reduce.getInitValues(), partial).front()]};
}

Edge *writeMean(Converter &c, Operation *op) {
  if (!isa<DivOp>(op))
    return nullptr;
  // A sum of windows is written as their average times their size.
  if (auto window = producerOf<ReduceWindowOp>(op->getOperand(0)))
    if (Node *sums = c.any(op->getOperand(0))->madeBy("Mul");
        sums && sums->inputs[0]->madeBy("AveragePool") &&
        isScalar(op->getOperand(1), double(productOf(window.getWindowDimensions()))))
      return sums->inputs[0];

  std::optional<Reduction> mean = Reduction::meanOf(op->getResult(0));
  if (!mean)
    return nullptr;
  auto [x, axes] = inputOf(c, mean->op);
  Type element = x->element;
  x = c.cast(x, widened(element));
  auto isGone = [&](int64_t axis) { return x->shape[axis] == 1 || llvm::is_contained(axes, axis); };
  if (x->rank() > 3 && x->element.isF32() && llvm::all_of(axesBetween(2, x->rank()), isGone) &&
      productOf(Sizes(x->shape).drop_front(2)) > 1) {
    Shape shape(x->rank(), 1);
    llvm::copy(Sizes(x->shape).take_front(2), shape.begin());
    x = c.emit("GlobalAveragePool", {x}, shape);
    llvm::erase_if(axes, [](int64_t axis) { return axis >= 2; });
  }
  return c.cast(c.reduce("ReduceMean", x, axes), element);
}

} // namespace faltung::onnx::writing
