#include "graph/ForwardLoopInvariants.h"
#include "graph/InlineCalls.h"
#include "graph/patterns/Patterns.h"
#include "stablehlo/building/Arrays.h"
#include "targets/ttnn/ir/Indices.h"
#include "targets/ttnn/preparation/IndexEvaluator.h"
#include "targets/ttnn/preparation/Preparation.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::ttnn {
namespace {

using enum ComparisonDirection;

std::optional<int64_t> numberOf(Value x) {
  if (std::optional<Number> constant = graph::patterns::scalarOf(x);
      constant && getElementTypeOrSelf(x).isInteger() && std::abs(*constant) <= INT32_MAX)
    return int64_t(*constant);
  IndexEvaluator::Numbers numbers = IndexEvaluator().evaluate(x);
  return numbers.size() == 1 ? std::optional(numbers.front()) : std::nullopt;
}

/// How often a counter that moves by `step` meets the condition, if it ever stops.
std::optional<int64_t> countTrips(int64_t start, int64_t step, ComparisonDirection direction,
                                  int64_t limit) {
  if (!IndexEvaluator::holds(direction, start, limit))
    return 0;
  bool rises = direction == LT || direction == LE || (direction == NE && start < limit);
  int64_t distance = std::abs(limit - start) + int64_t(direction == LE || direction == GE);
  if (direction == EQ || step == 0 || (step > 0) != rises ||
      (direction == NE && distance % step != 0))
    return std::nullopt;
  return divideUp(distance, std::abs(step));
}

struct Counter {
  unsigned place;
  int64_t start, step, trips;
};

std::optional<Counter> findCounter(WhileOp loop) {
  Block &condition = loop.getCond().front(), &body = loop.getBody().front();
  Value goesOn = condition.getTerminator()->getOperand(0);
  // ONNX's loops have a flag beside their count.
  if (Value rest = graph::patterns::inEitherOrder<AndOp>(
          goesOn, [](Value flag, Value other) { return numberOf(flag) == 1 ? other : Value(); }))
    goesOn = rest;
  auto test = goesOn.getDefiningOp<CompareOp>();
  if (!test)
    return std::nullopt;
  bool isLeft = test.getLhs().getParentBlock() == &condition && isa<BlockArgument>(test.getLhs());
  auto tested = dyn_cast<BlockArgument>(test->getOperand(isLeft ? 0 : 1));
  if (!tested || tested.getOwner() != &condition || getElementTypeOrSelf(tested).isInteger(1))
    return std::nullopt;

  unsigned place = tested.getArgNumber();
  Operation *next = body.getTerminator()->getOperand(place).getDefiningOp();
  if (!isa_and_nonnull<AddOp, SubtractOp>(next))
    return std::nullopt;
  unsigned side = isa<AddOp>(next) && next->getOperand(1) == body.getArgument(place) ? 1 : 0;
  std::optional<int64_t> start = numberOf(loop->getOperand(place)),
                         step = numberOf(next->getOperand(1 - side)),
                         limit = numberOf(test->getOperand(isLeft ? 1 : 0));
  if (next->getOperand(side) != body.getArgument(place) || !start || !step || !limit)
    return std::nullopt;
  int64_t stride = isa<AddOp>(next) ? *step : -*step, sign = isLeft ? 1 : -1;
  // `limit > i` is `-limit < -i`, the other way round.
  std::optional<int64_t> trips =
      countTrips(sign * *start, sign * stride, test.getComparisonDirection(), sign * *limit);
  Type element = getElementTypeOrSelf(tested);
  if (Number end = *start + trips.value_or(0) * stride;
      !trips || end < lowestOf(element) || end > highestOf(element) || *trips >= 1 << 30)
    return std::nullopt;
  return Counter{place, *start, stride, *trips};
}

/// The counter's place in the state now counts the trips.
void recount(WhileOp loop, const Counter &counter) {
  Block &condition = loop.getCond().front(), &body = loop.getBody().front();
  OpBuilder builder(loop);
  TensorBuilder b(builder, loop.getLoc());
  Type element = getElementTypeOrSelf(loop->getOperand(counter.place)), i64 = builder.getI64Type();
  Value result = loop->getResult(counter.place);
  result.replaceAllUsesWith(b.full(counter.start + counter.trips * counter.step, {}, element));
  loop->setOperand(counter.place, b.full(0, {}, i64));
  Tensor tested(b, condition.getArgument(counter.place)), trip(b, body.getArgument(counter.place));
  auto oldUses = llvm::to_vector(llvm::make_pointer_range(trip.getUses()));
  for (Value x : {result, Value(tested), Value(trip)})
    x.setType(b.tensorType({}, i64));

  builder.setInsertionPointToStart(&body);
  Value old = convert(trip * counter.step + counter.start, element);
  for (OpOperand *use : oldUses)
    use->set(old);
  body.getTerminator()->setOperand(counter.place, trip + 1);
  builder.setInsertionPoint(condition.getTerminator());
  condition.getTerminator()->setOperand(0, tested < counter.trips);
}

} // namespace

LogicalResult countLoops(ModuleOp module) {
  graph::forwardLoopInvariants(module);
  module.walk([](WhileOp loop) {
    if (CountedLoop::of(loop) || !hasStaticShapes(loop))
      return;
    if (std::optional<Counter> counter = findCounter(loop);
        counter && shapeOf(loop->getOperand(counter->place)).empty())
      recount(loop, *counter);
  });
  graph::eraseDeadOps(module);
  return success();
}

} // namespace faltung::ttnn
