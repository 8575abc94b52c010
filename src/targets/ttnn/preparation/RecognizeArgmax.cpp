#include "graph/patterns/Patterns.h"
#include "targets/ttnn/StoredTypes.h"
#include "targets/ttnn/preparation/Rules.h"

using namespace mlir;
using namespace faltung::graph::patterns;
using namespace faltung::stablehlo;

namespace faltung::ttnn {
namespace {

CompareOp comparisonOf(Value x, ComparisonDirection direction) {
  auto test = producerOf<CompareOp>(x);
  return test && test.getComparisonDirection() == direction &&
                 test.getCompareType() != ComparisonType::TOTALORDER
             ? test
             : CompareOp();
}

/// The test `x == extreme` of `x == extreme || x != x`.
CompareOp testForBest(Value isBest) {
  return inEitherOrder<OrOp>(isBest, [](Value one, Value other) {
    CompareOp equal = comparisonOf(one, ComparisonDirection::EQ);
    CompareOp isNan = comparisonOf(other, ComparisonDirection::NE);
    bool matches =
        equal && isNan && isNan.getLhs() == equal.getLhs() && isNan.getRhs() == equal.getLhs();
    return matches ? equal : CompareOp();
  });
}

} // namespace

/// PyTorch's and ONNX's form: the least of the positions that hold the extreme or a NaN.
Results recognizeArgmax(TensorBuilder &b, Operation *op) {
  auto least = dyn_cast<ReduceOp>(op);
  if (!least || least.getDimensions().size() != 1 ||
      !Reduction::of(least.getResult(0), conv::Combiner::Min))
    return {};
  int64_t axis = least.getDimensions().front();
  auto choice = least.getInputs().front().getDefiningOp<SelectOp>();
  auto places = choice ? choice.getOnTrue().getDefiningOp<IotaOp>() : IotaOp();
  if (!places || int64_t(places.getIotaDimension()) != axis ||
      scalarOf(choice.getOnFalse()).value_or(-1) < shapeOf(choice)[axis] - 1)
    return {};
  CompareOp test = testForBest(choice.getPred());
  if (!test)
    return {};

  Spread best = Spread::of(test.getRhs());
  for (conv::Combiner combiner : {conv::Combiner::Max, conv::Combiner::Min}) {
    std::optional<Reduction> extreme = Reduction::of(best.source, combiner);
    if (!extreme || extreme->input != bare(test.getLhs()) || extreme->runs != best.runs ||
        best.runs != runsOf(shapeOf(choice), axis))
      continue;
    Tensor x = convert(b.reshape(extreme->input, shapeOf(choice)), storedTypeOf(extreme->input));
    if (combiner == conv::Combiner::Min)
      x = isa<FloatType>(x.elementType()) ? -x : elementwise("not", {x});
    return {convert(callArgmax(b.moveAxis(x, axis, x.rank() - 1)), getElementTypeOrSelf(places))};
  }
  return {};
}

} // namespace faltung::ttnn
