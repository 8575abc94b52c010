#include "tensor_files/Conversion.h"

#include "runtime/Error.h"
#include "tensor_files/Elements.h"

#include <algorithm>
#include <cmath>
#include <cstdio>

using namespace faltung::runtime;

namespace faltung::tensor_files {
namespace {

std::pair<Scalar, Scalar> rangeOf(ElementType type) {
  if (type == ElementType::Bool)
    return {0, 1};
  Scalar span = std::ldexp(Scalar{1}, static_cast<int>(8 * byteSizeOf(type)));
  bool isSigned = type <= ElementType::I64;
  return {isSigned ? -span / 2 : 0, (isSigned ? span / 2 : span) - 1};
}

} // namespace

bool isConvertible(const Entry &entry, ElementType wanted) {
  ElementType given = entry.type.element;
  if (entry.isRaw)
    return wanted == ElementType::BF16;
  if (isComplex(given) || isComplex(wanted))
    return isComplex(given) && isComplex(wanted);
  return !isFloat(given) || isFloat(wanted);
}

Tensor loadAs(const Entry &entry, ElementType wanted) {
  if (!entry.obstacle.empty())
    throw Error(entry.describe() + ": " + entry.obstacle);
  Tensor given = entry.load();
  if (given.type().element == wanted)
    return given;

  Tensor result = Tensor::allocate({wanted, given.type().shape});
  const bool fromFloat = isFloat(scalarTypeOf(given.type().element)),
             toFloat = isFloat(scalarTypeOf(wanted));
  const auto [lowest, highest] = rangeOf(wanted);
  for (int64_t i = 0, count = scalarCountOf(given.type()); i < count; ++i) {
    Scalar value = loadScalarInTurn(given, i);
    bool fits = toFloat || (value >= lowest && value <= highest);
    if (fits) {
      storeScalar(result, i, value);
      Scalar stored = loadScalar(result, i);
      fits = fromFloat ? std::isfinite(stored) || !std::isfinite(value) : stored == value;
    }
    if (!fits) {
      char number[64];
      std::snprintf(number, sizeof number, fromFloat ? "%Lg" : "%.0Lf", value);
      throw Error(entry.describe() + " holds " + number + ", which does not fit " +
                  std::string(nameOf(wanted)));
    }
  }
  if (given.file())
    given.file()->releasePages();
  return result;
}

Tensor normalizeBooleans(Tensor tensor) {
  if (tensor.type().element != ElementType::Bool ||
      std::ranges::all_of(tensor.bytes(), [](char byte) { return byte == 0 || byte == 1; }))
    return tensor;
  Tensor result = Tensor::allocate(tensor.type());
  std::ranges::transform(tensor.bytes(), result.mutableData(),
                         [](char byte) { return std::byte{byte != 0}; });
  return result;
}

} // namespace faltung::tensor_files
