#include "targets/cpu/codegen/Numbers.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace faltung::cpu {

template <typename Op, typename... Arguments>
Numbers Numbers::make(Arguments... arguments) const {
  return {*builder, Op::create(*builder, arguments...)};
}

VectorType Numbers::getTypeOf(Type element) const {
  return cast<VectorType>(value.getType()).clone(element);
}

bool Numbers::isFloat() const { return getElementTypeOrSelf(value).isF32(); }

Numbers Numbers::splat(Operand number) const {
  if (const float *real = std::get_if<float>(&number))
    return make<arith::ConstantOp>(DenseElementsAttr::get(getTypeOf(builder->getF32Type()), *real));
  if (const int32_t *integer = std::get_if<int32_t>(&number))
    return make<arith::ConstantOp>(
        DenseElementsAttr::get(getTypeOf(builder->getI32Type()), *integer));
  return {*builder, std::get<Value>(number)};
}

Numbers Numbers::operator+(Operand other) const {
  return isFloat() ? make<arith::AddFOp>(value, get(other))
                   : make<arith::AddIOp>(value, get(other));
}

Numbers Numbers::operator-(Operand other) const {
  return isFloat() ? make<arith::SubFOp>(value, get(other))
                   : make<arith::SubIOp>(value, get(other));
}

Numbers Numbers::operator*(Operand other) const { return make<arith::MulFOp>(value, get(other)); }
Numbers Numbers::operator/(Operand other) const { return make<arith::DivFOp>(value, get(other)); }
Numbers Numbers::operator-() const { return make<arith::NegFOp>(value); }

Numbers Numbers::multiplyAdd(Operand factor, Operand addend) const {
  Value multiplier = get(factor);
  return make<vector::FMAOp>(value, multiplier, get(addend));
}

Numbers Numbers::polynomial(ArrayRef<float> coefficients) const {
  Numbers sum = splat(coefficients.back());
  for (float coefficient : llvm::reverse(coefficients.drop_back()))
    sum = sum.multiplyAdd(value, coefficient);
  return sum;
}

Numbers Numbers::abs() const { return make<math::AbsFOp>(value); }
Numbers Numbers::withSignOf(Numbers other) const {
  return make<math::CopySignOp>(value, other.value);
}
Numbers Numbers::atLeast(float bound) const { return (*this < bound).select(bound, value); }
Numbers Numbers::atMost(float bound) const { return (*this > bound).select(bound, value); }

Numbers Numbers::operator<(Operand other) const {
  return make<arith::CmpFOp>(arith::CmpFPredicate::OLT, value, get(other));
}

Numbers Numbers::operator>(Operand other) const {
  return make<arith::CmpFOp>(arith::CmpFPredicate::OGT, value, get(other));
}

Numbers Numbers::equals(Operand other) const {
  return make<arith::CmpFOp>(arith::CmpFPredicate::OEQ, value, get(other));
}

Numbers Numbers::select(Operand ifTrue, Operand ifFalse) const {
  Value chosen = get(ifTrue);
  return make<arith::SelectOp>(value, chosen, get(ifFalse));
}

Numbers Numbers::operator&(Operand other) const { return make<arith::AndIOp>(value, get(other)); }
Numbers Numbers::operator<<(int32_t count) const { return make<arith::ShLIOp>(value, get(count)); }
Numbers Numbers::operator>>(int32_t count) const { return make<arith::ShRSIOp>(value, get(count)); }

Numbers Numbers::toBits() const {
  return make<arith::BitcastOp>(getTypeOf(builder->getI32Type()), value);
}

Numbers Numbers::fromBits() const {
  return make<arith::BitcastOp>(getTypeOf(builder->getF32Type()), value);
}

Numbers Numbers::convertToFloat() const {
  return make<arith::SIToFPOp>(getTypeOf(builder->getF32Type()), value);
}

} // namespace faltung::cpu
