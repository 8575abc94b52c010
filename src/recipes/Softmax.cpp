#include "recipes/Softmax.h"

#include "stablehlo/building/Arrays.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::recipes {
namespace {

Tensor checkAndWiden(StringRef name, Tensor x, ArrayRef<int64_t> axes) {
  requireFloats(name, x);
  x.builder().require(
      name, [&](const Constraints &check) { return check.axes("", "axes", axes, x.rank()); });
  return widen(x);
}

} // namespace

Tensor softmax(Tensor x, ArrayRef<int64_t> axes, MaskedRows maskedRows) {
  Tensor wide = checkAndWiden("softmax", x, axes);
  Tensor largest = spreadOver(reduce(wide, "maximum", axes), x, axes);
  Tensor powers = exp(wide - largest);
  Tensor result = powers / spreadOver(sum(powers, axes), x, axes);
  if (maskedRows == MaskedRows::Zero)
    result = select(equal(largest, lowestOf(wide.elementType())), 0, result);
  return convert(result, x.elementType());
}

Tensor logSoftmax(Tensor x, ArrayRef<int64_t> axes) {
  Tensor wide = checkAndWiden("log_softmax", x, axes);
  Tensor shifted = wide - spreadOver(reduce(wide, "maximum", axes), x, axes);
  return convert(shifted - spreadOver(log(sum(exp(shifted), axes)), x, axes), x.elementType());
}

} // namespace faltung::recipes
