#include "kernel/lowering/Reducer.h"

#include "stablehlo/ops/BinaryOps.h"

using namespace mlir;

namespace faltung::kernel {
namespace {

using Kind = arith::AtomicRMWKind;

std::optional<Kind> kindOf(Operation *op) {
  using namespace stablehlo;
  Type type = getElementTypeOrSelf(op->getResult(0));
  auto pick = [&](Kind floats, Kind whenSigned, Kind whenUnsigned, Kind booleans) {
    if (isa<FloatType>(type))
      return floats;
    if (type.isInteger(1))
      return booleans;
    return type.isUnsignedInteger() ? whenUnsigned : whenSigned;
  };
  if (isa<AddOp>(op))
    return pick(Kind::addf, Kind::addi, Kind::addi, Kind::ori);
  if (isa<MulOp>(op))
    return pick(Kind::mulf, Kind::muli, Kind::muli, Kind::andi);
  if (isa<MaxOp>(op))
    return pick(Kind::maximumf, Kind::maxs, Kind::maxu, Kind::ori);
  if (isa<MinOp>(op))
    return pick(Kind::minimumf, Kind::mins, Kind::minu, Kind::andi);
  if (isa<AndOp>(op))
    return Kind::andi;
  if (isa<OrOp>(op))
    return Kind::ori;
  if (isa<XorOp>(op))
    return Kind::xori;
  return std::nullopt;
}

std::optional<Kind> recognize(Block &body, size_t position) {
  Operation *combiner = body.back().getOperand(position).getDefiningOp();
  if (!combiner || combiner->getNumOperands() != 2 ||
      !llvm::is_contained(combiner->getOperands(), body.getArgument(position)) ||
      !llvm::is_contained(combiner->getOperands(),
                          body.getArgument(body.getNumArguments() / 2 + position)))
    return std::nullopt;
  return kindOf(combiner);
}

} // namespace

Reducer::Reducer(Lowering &lowering, OpResult result)
    : lowering(lowering), op(result.getOwner()), position(result.getResultNumber()),
      inputs(op->getOperands().take_front(op->getNumResults())),
      inits(op->getOperands().drop_front(op->getNumResults())),
      kind(recognize(op->getRegion(0).front(), position)) {}

Type Reducer::stateType(size_t input) const {
  Type type = getElementTypeOrSelf(op->getResult(input));
  return kind ? computedType(type) : type;
}

bool Reducer::startsAtIdentity() const {
  TypedAttr init = getSplatValue(inits[position]);
  // An integer that the body widens is another number than its own type's identity.
  return init &&
         getElementTypeOrSelf(inits[position]) == getElementTypeOrSelf(op->getResult(position)) &&
         init == arith::getIdentityValueAttr(*kind, init.getType(), lowering.builder, op->getLoc());
}

Values Reducer::readState(ValueRange tensors, ValueRange indices) {
  Values values;
  for (auto [input, tensor] : llvm::enumerate(tensors))
    if (!kind || input == position)
      values.push_back(lowering.readAs(stateType(input), tensor, indices));
  return values;
}

Values Reducer::start() { return readState(inits, {}); }

Values Reducer::read(ValueRange indices) { return readState(inputs, indices); }

Values Reducer::combine(ValueRange state, ValueRange elements) {
  if (kind)
    return {arith::getReductionOp(*kind, lowering.builder, op->getLoc(), state[0], elements[0])};
  Values arguments(state);
  llvm::append_range(arguments, elements);
  return lowering.evaluate(op->getRegion(0), arguments);
}

Value Reducer::finish(ValueRange state) {
  if (!kind)
    return state[position];
  return convertScalar(lowering.builder, state.front(), getAccumulatorType(),
                       getElementTypeOrSelf(op->getResult(position)));
}

} // namespace faltung::kernel
