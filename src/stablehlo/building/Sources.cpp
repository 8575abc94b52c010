// The builder's constants.
#include "stablehlo/TensorBuilder.h"
#include "stablehlo/ops/ConstantOps.h"

#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

#include <cmath>

using namespace mlir;

namespace faltung::stablehlo {
namespace {

static_assert(std::numeric_limits<Number>::digits >= 64);

APFloat floatOf(Number value, Type type) {
  APFloat result(static_cast<double>(value));
  bool isInexact = false;
  result.convert(cast<FloatType>(type).getFloatSemantics(), APFloat::rmNearestTiesToEven,
                 &isInexact);
  return result;
}

/// A function from a number to an integer of `type`. Tables call it millions of times.
auto toIntegerOf(const TensorBuilder &b, Type type) {
  unsigned bits = bitWidthOf(type);
  bool isSigned = kindOf(type) == ElementKind::Signed;
  Number end = std::ldexp(Number{1}, static_cast<int>(isSigned ? bits - 1 : bits));
  return [=, &b](Number value) {
    bool isInRange = value >= (isSigned ? -end : 0) && value < end;
    auto magnitude = isInRange ? static_cast<uint64_t>(std::abs(value)) : 0;
    if (magnitude != std::abs(value))
      b.fail(llvm::formatv("{0} is not a value of {1}",
                           llvm::format(value == std::trunc(value) ? "%.20Lg" : "%.15Lg", value),
                           describe(type)));
    return APInt(bits, value < 0 ? -magnitude : magnitude, isSigned);
  };
}

/// `values` has every element, or one for all.
template <typename T>
DenseElementsAttr elementsOf(const TensorBuilder &b, ArrayRef<T> values, RankedTensorType type) {
  auto converted = [&](auto convert) {
    return DenseElementsAttr::get(type, llvm::map_to_vector(values, convert));
  };
  Type element = type.getElementType();
  if (isa<IntegerType>(element))
    return converted(toIntegerOf(b, element));
  if (isa<FloatType>(element))
    return converted([&](Number value) { return floatOf(value, element); });
  auto complex = dyn_cast<ComplexType>(element);
  if (!complex)
    b.fail("a number cannot become a constant of " + describe(element));
  Type part = complex.getElementType();
  return converted(
      [&](Number value) { return std::complex<APFloat>(floatOf(value, part), floatOf(0, part)); });
}

template <typename T>
Tensor tableOf(TensorBuilder &b, ArrayRef<T> values, RankedTensorType type) {
  if (std::ssize(values) != type.getNumElements())
    b.fail("constant: " + describe(type) + " takes " + Twine(type.getNumElements()) +
           " values, but got " + Twine(values.size()));
  return b.constant(elementsOf(b, values, type));
}

} // namespace

Tensor TensorBuilder::constant(DenseElementsAttr value) {
  return {*this, ConstantOp::create(builder, loc, Attribute(value))};
}

Tensor TensorBuilder::table(ArrayRef<double> values, Ints shape, Type element) {
  return tableOf(*this, values, tensorType(shape, element));
}

Tensor TensorBuilder::table(Ints values, Ints shape, Type element) {
  return tableOf(*this, values, tensorType(shape, element));
}

Tensor TensorBuilder::full(Number value, Ints shape, Type element) {
  RankedTensorType type = tensorType(shape, element);
  return constant(elementsOf(*this, ArrayRef(&value, type.getNumElements() > 0 ? 1 : 0), type));
}

Tensor TensorBuilder::zeros(Ints shape, Type element) {
  return broadcast(full(0, {}, element), shape, {});
}

Tensor TensorBuilder::iota(Ints shape, Type element, int64_t axis) {
  return create({.name = "stablehlo.iota",
                 .attributes = {{"iota_dimension", builder.getI64IntegerAttr(axis)}},
                 .type = tensorType(shape, element)});
}

} // namespace faltung::stablehlo
