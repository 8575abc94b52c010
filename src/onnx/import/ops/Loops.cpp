#include "onnx/import/ops/Loops.h"

#include "onnx/import/ops/Axes.h"
#include "stablehlo/ops/ControlFlowOps.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::onnx::reading {
namespace {

Values startsOfRow(Tensor x, Tensor index) {
  Values starts(x.rank(), fullLike(index, 0));
  starts.front() = index;
  return starts;
}

bool isKnownTrue(Node &node, Tensor condition) {
  std::shared_ptr<const Numbers> known = condition ? node.ifKnown(condition) : nullptr;
  return !condition || (known && known->front() != 0);
}

/// The state of a loop grows while its body is built, since only that shows what it must carry.
class LoopBuilder {
public:
  explicit LoopBuilder(TensorBuilder &b) : b(b) { body.emplaceBlock(); }

  template <typename Steps>
  void inBody(Steps steps) {
    OpBuilder::InsertionGuard guard(b.builder);
    b.builder.setInsertionPointToEnd(&body.front());
    steps();
  }

  /// Gives what the body takes.
  Tensor carry(Value initial) {
    initials.push_back(initial);
    return {b, body.addArgument(initial.getType(), b.loc)};
  }

  /// `next` builds, in the body, what the next round takes.
  void carry(Value initial, function_ref<Value(Tensor)> next) {
    Tensor current = carry(initial);
    inBody([&] { nexts.push_back(next(current)); });
  }

  ValueRange finish(function_ref<Value(ValueRange)> goesOn) {
    inBody([&] { ReturnOp::create(b.builder, b.loc, nexts); });
    OperationState state(b.loc, WhileOp::getOperationName(), initials, body.getArgumentTypes());
    {
      OpBuilder::InsertionGuard guard(b.builder);
      Block *condition = b.builder.createBlock(state.addRegion(), {}, state.types,
                                               SmallVector<Location>(initials.size(), b.loc));
      ReturnOp::create(b.builder, b.loc, goesOn(condition->getArguments()));
    }
    state.addRegion()->takeBody(body);
    return b.builder.create(state)->getResults();
  }

  Values nexts;

private:
  TensorBuilder &b;
  Region body;
  Values initials;
};

} // namespace

Tensor rowOf(Tensor x, Tensor index) {
  TensorBuilder &b = x.builder();
  if (x.size(0) == 0)
    return b.zeros(x.shape().drop_front(), x.elementType());
  Shape sizes(x.shape());
  sizes.front() = 1;
  return b.reshape(b.dynamicSlice(x, startsOfRow(x, index), sizes), x.shape().drop_front());
}

Values buildLoop(Node &node, Tensor count, Tensor starts, ValueRange state, LoopBody body) {
  TensorBuilder &b = node.b;
  auto truth = [&] { return b.full(1, {}, b.builder.getI1Type()); };
  LoopBuilder loop(b);
  Tensor index = loop.carry(b.full(0, {}, b.builder.getI64Type()));
  Values current;
  for (Value initial : state)
    current.push_back(loop.carry(initial));
  Round round;
  SmallVector<Check> checks;
  loop.inBody([&] {
    checks = node.collectChecks([&] { round = body(index, current); });
    loop.nexts.push_back(index + 1);
    loop.nexts.append(round.state);
  });
  for (auto [before, after] : llvm::zip_equal(state, round.state))
    if (before.getType() != after.getType() || !isa<RankedTensorType>(before.getType()))
      node.fail("a value that it carries changes from " + describe(before.getType()) + " to " +
                describe(after.getType()) + ", but the number of its rounds is not known");

  bool mayEndEarly = !isKnownTrue(node, starts) || !isKnownTrue(node, round.goesOn);
  std::shared_ptr<const Numbers> known = count ? node.ifKnown(count) : nullptr;
  for (Value row : round.rows) {
    if (!known || mayEndEarly || !isa<RankedTensorType>(row.getType()))
      node.fail("the shape of its result depends on the number of its rounds, which is not known");
    Shape shape{static_cast<int64_t>(std::clamp<Number>(known->front(), 0, unbounded))};
    llvm::append_range(shape, shapeOf(row));
    loop.carry(b.zeros(shape, tensorTypeOf(row).getElementType()), [&](Tensor rows) {
      return shape[0] == 0
                 ? rows
                 : b.dynamicUpdateSlice(rows, unsqueeze({b, row}, 0), startsOfRow(rows, index));
    });
  }
  for (const Check &check : checks)
    loop.carry(truth(), [&](Tensor held) { return held & Tensor(b, check.holds); });
  if (mayEndEarly)
    loop.carry(starts ? starts : truth(),
               [&](Tensor) { return round.goesOn ? round.goesOn : truth(); });
  else if (!count)
    node.fail("it never ends");

  ValueRange results = loop.finish([&](ValueRange all) -> Value {
    if (!count)
      return all.back();
    Tensor isEarlier = Tensor(b, all.front()) < count;
    return mayEndEarly ? isEarlier & Tensor(b, all.back()) : isEarlier;
  });
  size_t resultCount = state.size() + round.rows.size();
  for (auto [check, held] : llvm::zip(checks, results.drop_front(1 + resultCount)))
    node.require({held, check.message, check.kind});
  return results.slice(1, resultCount);
}

} // namespace faltung::onnx::reading
