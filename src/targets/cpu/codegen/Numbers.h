// Arithmetic on vectors of floats and their bits, in infix notation.
#pragma once

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

#include <variant>

namespace faltung::cpu {

/// A vector of f32 or f64, of their bits, or of i1, and the builder that computes with it.
class Numbers {
public:
  /// Another vector, or a number that stands for a vector of it, as wide as these elements.
  using Operand = std::variant<mlir::Value, float, double, int32_t, int64_t>;

  Numbers(mlir::ImplicitLocOpBuilder &builder, mlir::Value value)
      : builder(&builder), value(value) {}
  operator mlir::Value() const { return value; }

  Numbers splat(Operand number) const;
  bool isDouble() const;
  /// An op of these and other numbers, whose result has their type.
  template <typename Op, typename... Others>
  Numbers apply(Others... others) const {
    return {*builder, Op::create(*builder, value, get(others)...)};
  }
  mlir::ImplicitLocOpBuilder &getBuilder() const { return *builder; }

  Numbers operator+(Operand other) const;
  Numbers operator-(Operand other) const;
  Numbers operator*(Operand other) const;
  Numbers operator/(Operand other) const;
  Numbers operator-() const;
  /// `*this * factor + addend`, fused where the CPU can.
  Numbers multiplyAdd(Operand factor, Operand addend) const;
  /// The coefficients start with the constant one.
  Numbers polynomial(llvm::ArrayRef<float> coefficients) const;
  /// The same in two chains, of which a long polynomial makes better use of the processor.
  Numbers longPolynomial(llvm::ArrayRef<double> coefficients) const;
  Numbers abs() const;
  Numbers withSignOf(Numbers other) const;
  /// These two keep a NaN.
  Numbers atLeast(float bound) const;
  Numbers atMost(float bound) const;

  /// All false for a NaN.
  Numbers operator<(Operand other) const;
  Numbers operator>(Operand other) const;
  Numbers equals(Operand other) const;
  Numbers select(Operand ifTrue, Operand ifFalse) const;

  Numbers operator&(Operand other) const;
  Numbers operator<<(int32_t count) const;
  /// Keeps the sign.
  Numbers operator>>(int32_t count) const;
  Numbers toBits() const;
  Numbers fromBits() const;
  Numbers convertToFloat() const;
  Numbers convertToDouble() const;
  /// To the floats of `model`, which are no wider.
  Numbers roundLike(Numbers model) const;
  Numbers hasSignBit() const;

private:
  template <typename Op, typename... Arguments>
  Numbers make(Arguments... arguments) const;
  mlir::Value get(Operand operand) const { return splat(operand); }
  mlir::VectorType getTypeOf(mlir::Type element) const;
  bool isFloat() const;
  mlir::VectorType getFloatType() const;
  mlir::VectorType getBitsType() const;

  mlir::ImplicitLocOpBuilder *builder;
  mlir::Value value;
};

} // namespace faltung::cpu
