#include "kernel/lowering/ScalarBuilder.h"

#include "kernel/indexing/RegionIndices.h"
#include "support/Invariant.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace faltung::kernel {

Value ScalarBuilder::constant(TypedAttr value) { return make<arith::ConstantOp>(value); }

Value ScalarBuilder::floatLike(Value model, double value) {
  return constant(getFloatAttr(model.getType(), value));
}

Value ScalarBuilder::integerLike(Value model, int64_t value) {
  return constant(getIntegerAttr(model.getType(), value));
}

Value ScalarBuilder::integerLike(Value model, const APInt &value) {
  return constant(getIntegerAttr(model.getType(), value));
}

Value ScalarBuilder::compare(arith::CmpIPredicate predicate, Value x, Value y) {
  return make<arith::CmpIOp>(predicate, x, y);
}

Value ScalarBuilder::compare(arith::CmpFPredicate predicate, Value x, Value y) {
  return make<arith::CmpFOp>(predicate, x, y);
}

Value ScalarBuilder::select(Value condition, Value ifTrue, Value ifFalse) {
  return make<arith::SelectOp>(condition, ifTrue, ifFalse);
}

Value ScalarBuilder::both(Value x, Value y) {
  if (!x || !y)
    return x ? x : y;
  return make<arith::AndIOp>(x, y);
}

Value ScalarBuilder::toBits(Value x) {
  return make<arith::BitcastOp>(getIntegerType(x.getType().getIntOrFloatBitWidth()), x);
}

Value ScalarBuilder::apply(AffineExpr expression, ValueRange indices) {
  return applyIndex(*this, getLoc(), expression, indices);
}

Value ScalarBuilder::isBelow(Value position, int64_t limit) {
  return compare(arith::CmpIPredicate::slt, position, integerLike(position, limit));
}

Value ScalarBuilder::isAtLeast(Value position, int64_t limit) {
  return compare(arith::CmpIPredicate::sge, position, integerLike(position, limit));
}

Values ScalarBuilder::branch(Value condition, function_ref<Values()> ifTrue,
                             function_ref<Values()> ifFalse) {
  if (!condition)
    return ifTrue();
  auto fill = [&](function_ref<Values()> body) {
    return [this, body](OpBuilder &inside, Location loc) {
      InsertionGuard guard(*this);
      setInsertionPointToEnd(inside.getInsertionBlock());
      scf::YieldOp::create(*this, loc, body());
    };
  };
  return scf::IfOp::create(*this, condition, fill(ifTrue), fill(ifFalse)).getResults();
}

void ScalarBuilder::runIf(Value condition, function_ref<void()> body) {
  InsertionGuard guard(*this);
  if (condition)
    setInsertionPointToStart(scf::IfOp::create(*this, condition, false).thenBlock());
  body();
}

Values ScalarBuilder::loops(ArrayRef<int64_t> extents, ValueRange initial, LoopBody body) {
  if (extents.empty())
    return body({}, initial);
  auto inner = [&](Value outer, ValueRange outerCarried) {
    return loops(extents.drop_front(), outerCarried, [&](ValueRange rest, ValueRange carried) {
      Values indices = {outer};
      llvm::append_range(indices, rest);
      return body(indices, carried);
    });
  };
  Value start = index(0);
  if (extents.front() == 1)
    return inner(start, initial);
  Value end = index(extents.front());
  auto fill = [&](OpBuilder &inside, Location loc, Value position, ValueRange carried) {
    InsertionGuard guard(*this);
    setInsertionPointToEnd(inside.getInsertionBlock());
    scf::YieldOp::create(*this, loc, inner(position, carried));
  };
  return scf::ForOp::create(*this, start, end, index(1), initial, fill).getResults();
}

Values ScalarBuilder::repeatWhile(ValueRange initial, function_ref<Value(ValueRange)> holds,
                                  function_ref<Values(ValueRange)> step) {
  auto loop = scf::WhileOp::create(*this, initial.getTypes(), initial, nullptr, nullptr);
  InsertionGuard guard(*this);
  setInsertionPointToEnd(loop.getBeforeBody());
  scf::ConditionOp::create(*this, holds(loop.getBeforeArguments()), loop.getBeforeArguments());
  setInsertionPointToEnd(loop.getAfterBody());
  scf::YieldOp::create(*this, step(loop.getAfterArguments()));
  return loop.getResults();
}

AffineExpr linearize(MLIRContext *context, ArrayRef<AffineExpr> indices, ArrayRef<int64_t> shape) {
  AffineExpr position = getAffineConstantExpr(0, context);
  int64_t stride = ShapedType::getNumElements(shape);
  for (auto [index, size] : llvm::zip_equal(indices, shape)) {
    stride /= size;
    if (size != 1)
      position = position + index * stride;
  }
  return position;
}

SmallVector<AffineExpr> delinearize(AffineExpr position, ArrayRef<int64_t> shape) {
  SmallVector<AffineExpr> indices;
  const int64_t count = ShapedType::getNumElements(shape);
  invariant(count > 0, "a shape in which there is a position has elements");
  int64_t stride = count;
  for (int64_t size : shape) {
    bool isOutermost = stride == count;
    stride /= size;
    AffineExpr index = position.floorDiv(stride);
    indices.push_back(isOutermost && size != 1 ? index : index % size);
  }
  return indices;
}

} // namespace faltung::kernel
