#include "recipes/Pad.h"

#include "recipes/Arguments.h"
#include "stablehlo/Limits.h"
#include "stablehlo/building/Arrays.h"

#include "llvm/Support/MathExtras.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::recipes {
namespace {

/// The `count` elements before `x` or after it. Reflecting or wrapping once must be enough.
Tensor margin(Tensor x, int64_t axis, int64_t count, bool isAfter, PadMode mode) {
  TensorBuilder &b = x.builder();
  int64_t length = x.size(axis);
  if (mode == PadMode::Circular)
    return b.sliceAxis(x, axis, isAfter ? 0 : length - count, count);
  if (mode == PadMode::Reflect)
    return b.reverse(b.sliceAxis(x, axis, isAfter ? length - 1 - count : 1, count), {axis});
  Shape shape(x.shape());
  shape[axis] = count;
  Tensor edge = b.sliceAxis(x, axis, isAfter ? length - 1 : 0, 1);
  return b.broadcast(edge, shape, axesBetween(0, x.rank()));
}

/// Reflects or wraps any number of times, through a table.
Tensor repeatPeriodically(const Arguments &check, Tensor x, int64_t axis, int64_t low, int64_t high,
                          PadMode mode) {
  int64_t length = x.size(axis), size = low + length + high;
  int64_t period = mode == PadMode::Circular ? length : std::max<int64_t>(2 * length - 2, 1);
  check.requireRoomFor({size});
  auto sourceOf = [&](int64_t position) {
    int64_t phase = llvm::mod(position - low, period);
    return phase < length ? phase : period - phase;
  };
  return take(x, axis, llvm::map_to_vector(llvm::seq(size), sourceOf), {size});
}

Tensor padAxis(const Arguments &check, Tensor x, int64_t axis, int64_t low, int64_t high,
               PadMode mode) {
  int64_t length = x.size(axis), size = low + length + high, longest = std::max(low, high);
  if (size < 0)
    check.fail("dimension " + Twine(axis) + " would get the size " + Twine(size));
  if (length == 0 && longest > 0)
    check.fail("dimension " + Twine(axis) + " has no elements to pad with");
  if (mode != PadMode::Edge && longest > 0 && longest > length - (mode == PadMode::Reflect))
    return repeatPeriodically(check, x, axis, low, high, mode);

  SmallVector<Value> parts;
  if (low > 0)
    parts.push_back(margin(x, axis, low, /*isAfter=*/false, mode));
  parts.push_back(x);
  if (high > 0)
    parts.push_back(margin(x, axis, high, /*isAfter=*/true, mode));
  TensorBuilder &b = x.builder();
  return b.sliceAxis(b.concatenate(parts, axis), axis, std::max<int64_t>(-low, 0), size);
}

} // namespace

Tensor padByMode(Tensor x, ArrayRef<int64_t> low, ArrayRef<int64_t> high, PadMode mode) {
  Arguments check("pad_by_mode", x);
  Shape lows = check.list("low", low, x.rank(), -maxElements);
  Shape highs = check.list("high", high, x.rank(), -maxElements);
  for (int64_t axis : llvm::seq(x.rank()))
    if (lows[axis] != 0 || highs[axis] != 0)
      x = padAxis(check, x, axis, lows[axis], highs[axis], mode);
  return x;
}

} // namespace faltung::recipes
