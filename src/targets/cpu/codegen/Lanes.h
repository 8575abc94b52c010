// Arithmetic on vectors of f32 and their bits, in infix notation.
#pragma once

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

#include <variant>

namespace faltung::cpu {

/// A vector of f32, i32 or i1, and the builder that computes with it.
class Lanes {
public:
  /// Another vector, or a number that stands for a vector of it. Constants that are floats give
  /// f32.
  using Operand = std::variant<mlir::Value, float, int32_t>;

  Lanes(mlir::ImplicitLocOpBuilder &builder, mlir::Value value) : builder(&builder), value(value) {}
  operator mlir::Value() const { return value; }

  Lanes splat(Operand number) const;

  Lanes operator+(Operand other) const;
  Lanes operator-(Operand other) const;
  Lanes operator*(Operand other) const;
  Lanes operator/(Operand other) const;
  Lanes operator-() const;
  /// `*this * factor + addend`, fused where the CPU can.
  Lanes multiplyAdd(Operand factor, Operand addend) const;
  /// The coefficients start with the constant one.
  Lanes polynomial(llvm::ArrayRef<float> coefficients) const;
  Lanes abs() const;
  Lanes withSignOf(Lanes other) const;
  /// These two keep a NaN.
  Lanes atLeast(float bound) const;
  Lanes atMost(float bound) const;

  /// All false for a NaN.
  Lanes operator<(Operand other) const;
  Lanes operator>(Operand other) const;
  Lanes equals(Operand other) const;
  Lanes select(Operand ifTrue, Operand ifFalse) const;

  Lanes operator&(Operand other) const;
  Lanes operator<<(int32_t count) const;
  /// Keeps the sign.
  Lanes operator>>(int32_t count) const;
  Lanes toBits() const;
  Lanes fromBits() const;
  Lanes convertToFloat() const;

private:
  template <typename Op, typename... Arguments>
  Lanes make(Arguments... arguments) const;
  mlir::Value get(Operand operand) const { return splat(operand); }
  mlir::VectorType getTypeOf(mlir::Type element) const;
  bool isFloat() const;

  mlir::ImplicitLocOpBuilder *builder;
  mlir::Value value;
};

} // namespace faltung::cpu
