// Elementwise formulas in NumPy's notation. Tensors broadcast against each other from their last
// axes, and a number becomes a constant of the last tensor's element type. No type is promoted.
//
//   Tensor leaky = select(x < 0, x * slope, x);
#pragma once

#include "stablehlo/TensorBuilder.h"

namespace faltung::stablehlo {

/// A tensor or a number. At least one operand of a formula is a tensor.
struct Operand {
  Operand(Tensor tensor) : tensor(tensor) {}
  Operand(Number number) : number(number) {}

  Tensor tensor;
  Number number = 0;
};

/// The shape to which two shapes broadcast. If there is none, that is a mistake of `subject`.
Shape broadcastShapes(const TensorBuilder &b, llvm::StringRef subject, llvm::ArrayRef<int64_t> left,
                      llvm::ArrayRef<int64_t> right);

/// Broadcasts `x`, whose axes become the last ones of `shape`.
Tensor expand(Tensor x, llvm::ArrayRef<int64_t> shape);

/// These report a mistake of `subject`, which is clearer than that of an op further on.
void requireFloats(llvm::StringRef subject, Tensor x);
void requireExpandable(llvm::StringRef subject, Tensor x, llvm::ArrayRef<int64_t> shape);

/// A constant with the shape and type of `x`.
inline Tensor fullLike(Tensor x, Number value) {
  return x.builder().full(value, x.shape(), x.elementType());
}

/// The type that sums of `element` are taken in: f32 for narrower floats.
mlir::Type widened(mlir::Type element);
inline Tensor convert(Tensor x, mlir::Type element) { return x.builder().convert(x, element); }
inline Tensor widen(Tensor x) { return convert(x, widened(x.elementType())); }

/// Any op that `TensorBuilder::elementwise` has.
Tensor elementwise(llvm::StringRef name, llvm::ArrayRef<Operand> operands);
Tensor compare(Operand x, ComparisonDirection direction, Operand y,
               ComparisonType type = ComparisonType::NOTYPE);

inline Tensor operator-(Tensor x) { return elementwise("negate", {x}); }
inline Tensor operator+(Operand x, Operand y) { return elementwise("add", {x, y}); }
inline Tensor operator-(Operand x, Operand y) { return elementwise("subtract", {x, y}); }
inline Tensor operator*(Operand x, Operand y) { return elementwise("multiply", {x, y}); }
inline Tensor operator/(Operand x, Operand y) { return elementwise("divide", {x, y}); }
inline Tensor operator&(Operand x, Operand y) { return elementwise("and", {x, y}); }
inline Tensor operator|(Operand x, Operand y) { return elementwise("or", {x, y}); }

inline Tensor operator<(Operand x, Operand y) { return compare(x, ComparisonDirection::LT, y); }
inline Tensor operator>(Operand x, Operand y) { return compare(x, ComparisonDirection::GT, y); }
inline Tensor operator<=(Operand x, Operand y) { return compare(x, ComparisonDirection::LE, y); }
inline Tensor operator>=(Operand x, Operand y) { return compare(x, ComparisonDirection::GE, y); }
// `==` and `!=` are those of mlir::Value, and tell whether two tensors are the same one.
inline Tensor equal(Operand x, Operand y) { return compare(x, ComparisonDirection::EQ, y); }
inline Tensor notEqual(Operand x, Operand y) { return compare(x, ComparisonDirection::NE, y); }

inline Tensor select(Tensor condition, Operand ifTrue, Operand ifFalse) {
  return elementwise("select", {condition, ifTrue, ifFalse});
}

inline Tensor abs(Tensor x) { return elementwise("abs", {x}); }
inline Tensor asinh(Tensor x) { return elementwise("asinh", {x}); }
inline Tensor atan2(Tensor y, Tensor x) { return elementwise("atan2", {y, x}); }
inline Tensor cbrt(Tensor x) { return elementwise("cbrt", {x}); }
inline Tensor cos(Tensor x) { return elementwise("cosine", {x}); }
inline Tensor cosh(Tensor x) { return elementwise("cosh", {x}); }
inline Tensor exp(Tensor x) { return elementwise("exponential", {x}); }
inline Tensor expm1(Tensor x) { return elementwise("exponential_minus_one", {x}); }
inline Tensor log(Tensor x) { return elementwise("log", {x}); }
inline Tensor log1p(Tensor x) { return elementwise("log_plus_one", {x}); }
inline Tensor max(Tensor x, Operand y) { return elementwise("maximum", {x, y}); }
inline Tensor min(Tensor x, Operand y) { return elementwise("minimum", {x, y}); }
inline Tensor rsqrt(Tensor x) { return elementwise("rsqrt", {x}); }
inline Tensor sign(Tensor x) { return elementwise("sign", {x}); }
inline Tensor sin(Tensor x) { return elementwise("sine", {x}); }
inline Tensor sinh(Tensor x) { return elementwise("sinh", {x}); }
inline Tensor sqrt(Tensor x) { return elementwise("sqrt", {x}); }

} // namespace faltung::stablehlo
