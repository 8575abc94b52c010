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

bool Numbers::isFloat() const { return isa<FloatType>(getElementTypeOrSelf(value)); }
bool Numbers::isDouble() const { return getElementTypeOrSelf(value).getIntOrFloatBitWidth() == 64; }

VectorType Numbers::getFloatType() const {
  return getTypeOf(isDouble() ? builder->getF64Type() : builder->getF32Type());
}

VectorType Numbers::getBitsType() const {
  return getTypeOf(builder->getIntegerType(isDouble() ? 64 : 32));
}

Numbers Numbers::splat(Operand number) const {
  auto convert = [&]<typename T>(T given) -> Numbers {
    if constexpr (std::is_floating_point_v<T>)
      return make<arith::ConstantOp>(DenseElementsAttr::get(
          getFloatType(), FloatAttr::get(getFloatType().getElementType(), given)));
    else if constexpr (std::is_integral_v<T>)
      return make<arith::ConstantOp>(DenseElementsAttr::get(
          getBitsType(), IntegerAttr::get(getBitsType().getElementType(), given)));
    else
      return {*builder, given};
  };
  return std::visit(convert, number);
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

Numbers Numbers::longPolynomial(ArrayRef<double> coefficients) const {
  Numbers square = *this * value;
  size_t last = coefficients.size() - 1;
  std::array sums = {splat(coefficients[last - last % 2]),
                     splat(coefficients[last - 1 + last % 2])};
  for (size_t power = last - 2; power > 0; --power)
    sums[power % 2] = sums[power % 2].multiplyAdd(square, coefficients[power]);
  // The largest term comes last, so that it is rounded once.
  return sums[0].multiplyAdd(value, sums[1]).multiplyAdd(value, coefficients.front());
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
  // A constant takes the width of the other choice.
  const Value *given =
      std::get_if<Value>(std::holds_alternative<Value>(ifTrue) ? &ifTrue : &ifFalse);
  Numbers model(*builder, given ? *given : value);
  Value chosen = model.get(ifTrue);
  return make<arith::SelectOp>(value, chosen, model.get(ifFalse));
}

Numbers Numbers::operator&(Operand other) const { return make<arith::AndIOp>(value, get(other)); }
Numbers Numbers::operator<<(int32_t count) const { return make<arith::ShLIOp>(value, get(count)); }
Numbers Numbers::operator>>(int32_t count) const { return make<arith::ShRSIOp>(value, get(count)); }

Numbers Numbers::toBits() const { return make<arith::BitcastOp>(getBitsType(), value); }

Numbers Numbers::fromBits() const { return make<arith::BitcastOp>(getFloatType(), value); }

Numbers Numbers::convertToFloat() const { return make<arith::SIToFPOp>(getFloatType(), value); }

Numbers Numbers::convertToDouble() const {
  return isDouble() ? *this : make<arith::ExtFOp>(getTypeOf(builder->getF64Type()), value);
}

Numbers Numbers::roundLike(Numbers model) const {
  return isDouble() == model.isDouble() ? *this
                                        : make<arith::TruncFOp>(model.getFloatType(), value);
}

Numbers Numbers::hasSignBit() const {
  Value bits = toBits();
  return make<arith::CmpIOp>(arith::CmpIPredicate::slt, bits, get(0));
}

} // namespace faltung::cpu
