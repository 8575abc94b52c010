#include "targets/cpu/codegen/WidenHalfFloats.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;

namespace faltung::cpu {
namespace {

bool isBfloat(Type type) { return getElementTypeOrSelf(type).isBF16(); }
bool isHalf(Type type) { return isBfloat(type) || getElementTypeOrSelf(type).isF16(); }

Type withElement(Type type, Type element) {
  auto vector = dyn_cast<VectorType>(type);
  return vector ? vector.clone(element) : element;
}

/// Whether an f32 is one of some bf16 numbers that were widened, as after a clamp.
bool isExactBfloat(Value x, int64_t depth = 4) {
  Operation *op = x.getDefiningOp();
  if (APFloat number(0.0F); matchPattern(x, m_ConstantFloat(&number)))
    return number.bitcastToAPInt().countr_zero() >= 16;
  if (APInt count; isa_and_present<arith::BitcastOp>(op))
    return matchPattern(op->getOperand(0),
                        m_Op<arith::ShLIOp>(matchers::m_Any(), m_ConstantInt(&count))) &&
           count == 16;
  return depth > 0 &&
         isa_and_present<arith::MaximumFOp, arith::MinimumFOp, arith::NegFOp, math::AbsFOp,
                         arith::SelectOp, vector::BroadcastOp>(op) &&
         llvm::all_of(op->getOperands().drop_front(isa<arith::SelectOp>(op) ? 1 : 0),
                      [&](Value operand) { return isExactBfloat(operand, depth - 1); });
}

class Widener {
public:
  explicit Widener(Operation *op) : op(op), builder(op->getLoc(), op) {}

  /// Returns what replaces the op's result, or null if the op may stay.
  Value rewrite() {
    Type type = op->getResult(0).getType();
    if (auto constant = dyn_cast<arith::ConstantOp>(op))
      return isBfloat(type) ? getConstantAsBits(constant) : Value();
    if (isa<arith::BitcastOp, arith::SelectOp>(op))
      return {};
    if (isa<arith::ExtFOp, arith::TruncFOp>(op)) {
      Value source = op->getOperand(0);
      return isBfloat(source.getType()) || isBfloat(type) ? convert(widen(source), type) : Value();
    }

    // An integer is rounded once only if the type in between holds all its bits.
    bool isWideInteger = isa<arith::SIToFPOp, arith::UIToFPOp>(op) &&
                         getElementTypeOrSelf(op->getOperand(0)).getIntOrFloatBitWidth() > 24;
    Type wide = isWideInteger && isBfloat(type) ? builder.getF64Type() : builder.getF32Type();
    SmallVector<Value> operands =
        llvm::map_to_vector(op->getOperands(), [&](Value operand) { return widen(operand); });
    Operation *widened = builder.clone(*op);
    widened->setOperands(operands);
    if (!isHalf(type))
      return widened->getResult(0);
    widened->getResult(0).setType(withElement(type, wide));
    return convert(widened->getResult(0), type);
  }

private:
  Value widen(Value x) {
    if (!isHalf(x.getType()))
      return x;
    if (!isBfloat(x.getType()))
      return castTo<arith::ExtFOp>(x, builder.getF32Type());
    Value bits = castTo<arith::BitcastOp>(x, builder.getI16Type());
    bits = castTo<arith::ExtUIOp>(bits, builder.getI32Type());
    return castTo<arith::BitcastOp>(apply<arith::ShLIOp>(bits, 16), builder.getF32Type());
  }

  /// From f32 or f64 to any float.
  Value convert(Value x, Type type) {
    Type from = getElementTypeOrSelf(x), to = getElementTypeOrSelf(type);
    if (from == to)
      return x;
    if (to.isBF16())
      return roundToBfloat(from.isF64() ? roundToOddFloat(x) : x);
    return to.isF64() ? castTo<arith::ExtFOp>(x, to) : castTo<arith::TruncFOp>(x, to);
  }

  Value roundToBfloat(Value x) {
    Value bits = castTo<arith::BitcastOp>(x, builder.getI32Type());
    if (isExactBfloat(x))
      return takeHighHalf(bits);
    Value isOdd = apply<arith::AndIOp>(apply<arith::ShRUIOp>(bits, 16), 1);
    Value rounded = arith::AddIOp::create(builder, apply<arith::AddIOp>(bits, 0x7fff), isOdd);
    Value isNan = arith::CmpFOp::create(builder, arith::CmpFPredicate::UNO, x, x);
    // A NaN could carry into the sign, or be cut to an infinity. All ones are a NaN too.
    Value ones = castTo<arith::ExtSIOp>(isNan, builder.getI32Type());
    return takeHighHalf(arith::OrIOp::create(builder, rounded, ones));
  }

  Value takeHighHalf(Value bits) {
    bits = castTo<arith::TruncIOp>(apply<arith::ShRUIOp>(bits, 16), builder.getI16Type());
    return castTo<arith::BitcastOp>(bits, builder.getBF16Type());
  }

  /// Truncates an f64 to f32 and sets the last bit if any were lost. A second rounding then gives
  /// what a single one would have.
  Value roundToOddFloat(Value x) {
    Value nearest = castTo<arith::TruncFOp>(x, builder.getF32Type());
    Value size = math::AbsFOp::create(builder, x);
    Value nearestSize =
        math::AbsFOp::create(builder, castTo<arith::ExtFOp>(nearest, builder.getF64Type()));
    auto countIf = [&](arith::CmpFPredicate predicate) {
      Value holds = arith::CmpFOp::create(builder, predicate, nearestSize, size);
      return castTo<arith::ExtUIOp>(holds, builder.getI32Type());
    };
    Value bits = castTo<arith::BitcastOp>(nearest, builder.getI32Type());
    bits = arith::SubIOp::create(builder, bits, countIf(arith::CmpFPredicate::OGT));
    bits = arith::OrIOp::create(builder, bits, countIf(arith::CmpFPredicate::ONE));
    return castTo<arith::BitcastOp>(bits, builder.getF32Type());
  }

  Value getConstantAsBits(arith::ConstantOp constant) {
    Type i16 = builder.getI16Type();
    TypedAttr bits;
    if (auto scalar = dyn_cast<FloatAttr>(constant.getValue()))
      bits = builder.getIntegerAttr(i16, scalar.getValue().bitcastToAPInt());
    else
      bits = cast<DenseElementsAttr>(constant.getValue()).bitcast(i16);
    return castTo<arith::BitcastOp>(arith::ConstantOp::create(builder, bits),
                                    builder.getBF16Type());
  }

  template <typename Op>
  Value castTo(Value x, Type element) {
    return Op::create(builder, withElement(x.getType(), element), x);
  }

  template <typename Op>
  Value apply(Value bits, int32_t number) {
    TypedAttr constant = builder.getI32IntegerAttr(number);
    if (auto vector = dyn_cast<VectorType>(bits.getType()))
      constant = DenseElementsAttr::get(vector, number);
    return Op::create(builder, bits, arith::ConstantOp::create(builder, constant));
  }

  Operation *op;
  ImplicitLocOpBuilder builder;
};

/// Leaves no bf16 for later steps to mishandle: some of MLIR's patterns ignore a type conversion.
void retypeBfloats(Operation *root) {
  AttrTypeReplacer replacer;
  replacer.addReplacement(
      [](BFloat16Type type) -> Type { return IntegerType::get(type.getContext(), 16); });
  replacer.recursivelyReplaceElementsIn(root, /*replaceAttrs=*/false, /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
  root->walk([&](FunctionOpInterface function) {
    function.setType(replacer.replace(function.getFunctionType()));
  });
}

} // namespace

void widenHalfFloats(Operation *root) {
  root->walk([](Operation *op) {
    bool computes = isa_and_present<arith::ArithDialect, math::MathDialect>(op->getDialect()) ||
                    isa<vector::FMAOp, vector::ReductionOp, vector::MultiDimReductionOp>(op);
    if (!computes || op->getNumResults() != 1 ||
        (llvm::none_of(op->getOperandTypes(), isHalf) && !isHalf(op->getResult(0).getType())))
      return;
    if (Value replacement = Widener(op).rewrite()) {
      op->getResult(0).replaceAllUsesWith(replacement);
      op->erase();
    }
  });
  retypeBfloats(root);
}

} // namespace faltung::cpu
