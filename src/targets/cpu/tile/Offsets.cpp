#include "targets/cpu/tile/Offsets.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;

namespace faltung::tile {
namespace {

/// `variable + constant`, where the variable may be missing.
struct Sum {
  Value variable;
  int64_t constant = 0;
};

Sum takeApart(Value value) {
  if (std::optional<int64_t> constant = getConstantIntValue(value))
    return {{}, *constant};
  if (auto add = value.getDefiningOp<arith::AddIOp>())
    if (std::optional<int64_t> constant = getConstantIntValue(add.getRhs()))
      return {add.getLhs(), *constant};
  return {value, 0};
}

Value build(OpBuilder &builder, Location loc, Sum sum) {
  if (sum.variable && sum.constant == 0)
    return sum.variable;
  Value constant = arith::ConstantIndexOp::create(builder, loc, sum.constant);
  return sum.variable ? arith::AddIOp::create(builder, loc, sum.variable, constant) : constant;
}

} // namespace

Value addOffset(OpBuilder &builder, Location loc, Value a, int64_t b) {
  if (b == 0)
    return a;
  Sum sum = takeApart(a);
  return build(builder, loc, {sum.variable, sum.constant + b});
}

Value addOffset(OpBuilder &builder, Location loc, Value a, Value b) {
  Sum x = takeApart(a), y = takeApart(b);
  if (!y.variable)
    return addOffset(builder, loc, a, y.constant);
  if (!x.variable)
    return addOffset(builder, loc, b, x.constant);
  Value variable = arith::AddIOp::create(builder, loc, x.variable, y.variable);
  return build(builder, loc, {variable, x.constant + y.constant});
}

Value scaleOffset(OpBuilder &builder, Location loc, Value a, Value b) {
  Sum x = takeApart(a), y = takeApart(b);
  if (!x.variable && x.constant == 0)
    return a;
  if (y.variable)
    return arith::MulIOp::create(builder, loc, a, b);
  if (y.constant == 1)
    return a;
  if (x.variable)
    x.variable = y.constant == 0 ? Value() : arith::MulIOp::create(builder, loc, x.variable, b);
  return build(builder, loc, {x.variable, x.constant * y.constant});
}

} // namespace faltung::tile
