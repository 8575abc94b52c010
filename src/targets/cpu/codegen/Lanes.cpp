#include "targets/cpu/codegen/Lanes.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

namespace faltung::cpu {

template <typename Op, typename... Arguments>
Lanes Lanes::make(Arguments... arguments) const {
  return {*builder, Op::create(*builder, arguments...)};
}

VectorType Lanes::getTypeOf(Type element) const {
  return cast<VectorType>(value.getType()).clone(element);
}

bool Lanes::isFloat() const { return getElementTypeOrSelf(value).isF32(); }

Lanes Lanes::splat(Operand number) const {
  if (const float *real = std::get_if<float>(&number))
    return make<arith::ConstantOp>(DenseElementsAttr::get(getTypeOf(builder->getF32Type()), *real));
  if (const int32_t *integer = std::get_if<int32_t>(&number))
    return make<arith::ConstantOp>(
        DenseElementsAttr::get(getTypeOf(builder->getI32Type()), *integer));
  return {*builder, std::get<Value>(number)};
}

Lanes Lanes::operator+(Operand other) const {
  return isFloat() ? make<arith::AddFOp>(value, get(other))
                   : make<arith::AddIOp>(value, get(other));
}

Lanes Lanes::operator-(Operand other) const {
  return isFloat() ? make<arith::SubFOp>(value, get(other))
                   : make<arith::SubIOp>(value, get(other));
}

Lanes Lanes::operator*(Operand other) const { return make<arith::MulFOp>(value, get(other)); }
Lanes Lanes::operator/(Operand other) const { return make<arith::DivFOp>(value, get(other)); }
Lanes Lanes::operator-() const { return make<arith::NegFOp>(value); }

Lanes Lanes::multiplyAdd(Operand factor, Operand addend) const {
  Value multiplier = get(factor);
  return make<vector::FMAOp>(value, multiplier, get(addend));
}

Lanes Lanes::polynomial(ArrayRef<float> coefficients) const {
  Lanes sum = splat(coefficients.back());
  for (float coefficient : llvm::reverse(coefficients.drop_back()))
    sum = sum.multiplyAdd(value, coefficient);
  return sum;
}

Lanes Lanes::abs() const { return make<math::AbsFOp>(value); }
Lanes Lanes::withSignOf(Lanes other) const { return make<math::CopySignOp>(value, other.value); }
Lanes Lanes::atLeast(float bound) const { return (*this < bound).select(bound, value); }
Lanes Lanes::atMost(float bound) const { return (*this > bound).select(bound, value); }

Lanes Lanes::operator<(Operand other) const {
  return make<arith::CmpFOp>(arith::CmpFPredicate::OLT, value, get(other));
}

Lanes Lanes::operator>(Operand other) const {
  return make<arith::CmpFOp>(arith::CmpFPredicate::OGT, value, get(other));
}

Lanes Lanes::equals(Operand other) const {
  return make<arith::CmpFOp>(arith::CmpFPredicate::OEQ, value, get(other));
}

Lanes Lanes::select(Operand ifTrue, Operand ifFalse) const {
  Value chosen = get(ifTrue);
  return make<arith::SelectOp>(value, chosen, get(ifFalse));
}

Lanes Lanes::operator&(Operand other) const { return make<arith::AndIOp>(value, get(other)); }
Lanes Lanes::operator<<(int32_t count) const { return make<arith::ShLIOp>(value, get(count)); }
Lanes Lanes::operator>>(int32_t count) const { return make<arith::ShRSIOp>(value, get(count)); }

Lanes Lanes::toBits() const {
  return make<arith::BitcastOp>(getTypeOf(builder->getI32Type()), value);
}

Lanes Lanes::fromBits() const {
  return make<arith::BitcastOp>(getTypeOf(builder->getF32Type()), value);
}

Lanes Lanes::convertToFloat() const {
  return make<arith::SIToFPOp>(getTypeOf(builder->getF32Type()), value);
}

} // namespace faltung::cpu
