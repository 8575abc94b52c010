#include "tensor_files/Comparison.h"

#include "tensor_files/Elements.h"

#include <algorithm>
#include <cmath>

using namespace faltung::runtime;

namespace faltung::tensor_files {

double relativeError(const Tensor &got, const Tensor &want) {
  Scalar error = 0, scale = 0;
  for (int64_t i = 0, count = scalarCountOf(want.type()); i < count; ++i) {
    Scalar actual = loadScalar(got, i), expected = loadScalarInTurn(want, i);
    if (std::isfinite(actual) && std::isfinite(expected)) {
      error = std::max(error, std::abs(actual - expected));
      scale = std::max(scale, std::abs(expected));
    } else if (actual != expected && !(std::isnan(actual) && std::isnan(expected))) {
      return HUGE_VAL;
    }
  }
  return error == 0 ? 0 : static_cast<double>(error / scale);
}

double defaultTolerance(ElementType type) {
  switch (scalarTypeOf(type)) {
  case ElementType::F64:
    return 1e-9;
  case ElementType::F32:
    return 1e-3;
  case ElementType::F16:
    return 1e-2;
  case ElementType::BF16:
    return 5e-2;
  default:
    return 0;
  }
}

} // namespace faltung::tensor_files
