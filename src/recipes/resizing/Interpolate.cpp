#include "recipes/resizing/Interpolate.h"

#include "stablehlo/building/Arrays.h"
#include "support/Invariant.h"

#include <cmath>

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::recipes {
namespace {

/// With more taps than this, a result is a reduction instead of one expression.
constexpr int64_t maxUnrolledTaps = 16;

/// The taps of all results along an axis, by tap and then by result.
struct TapTable {
  int64_t tapCount = 0;
  std::vector<int64_t> positions;
  std::vector<double> weights;
  double peak = 0;
};

/// A result with fewer taps than others reads its last element again. For floats the repeats share
/// that element's weight, since a weight of zero would make a NaN of an infinity.
TapTable tabulate(const Arguments &check, const Resizing &resizing, const ResizedAxis &axis,
                  bool sharesWeights) {
  check.requireRoomFor({widens(resizing) ? std::max(axis.length, axis.size) : axis.size});
  TapTable table;
  for (int64_t result : llvm::seq(axis.size)) {
    Taps taps = tapsOf(resizing, axis, result);
    invariant(!taps.weights.empty() && taps.first >= 0 &&
                  taps.first + std::ssize(taps.weights) <= axis.length,
              "a result of a resizing has taps, and all are within the axis");
    table.tapCount = std::max<int64_t>(table.tapCount, std::ssize(taps.weights));
    table.peak = std::max(table.peak, taps.peak);
    check.requireRoomFor({table.tapCount, axis.size});
  }
  table.positions.resize(table.tapCount * axis.size);
  table.weights.resize(table.tapCount * axis.size);
  for (int64_t result : llvm::seq(axis.size)) {
    Taps taps = tapsOf(resizing, axis, result);
    int64_t last = std::ssize(taps.weights) - 1;
    if (sharesWeights)
      taps.weights.back() /= double(table.tapCount - last);
    taps.weights.resize(table.tapCount, sharesWeights ? taps.weights.back() : 0);
    for (int64_t tap : llvm::seq(table.tapCount)) {
      table.positions[tap * axis.size + result] = taps.first + std::min(tap, last);
      table.weights[tap * axis.size + result] = taps.weights[tap];
    }
  }
  return table;
}

Tensor weightedSum(Tensor x, const ResizedAxis &axis, const TapTable &table, Type sumType) {
  auto products = [&](int64_t firstTap, ArrayRef<int64_t> shape) {
    size_t start = firstTap * axis.size, count = productOf(shape);
    Tensor read = take(x, axis.axis, ArrayRef(table.positions).slice(start, count), shape);
    read = convert(read, sumType);
    Tensor weights = x.builder().table(ArrayRef(table.weights).slice(start, count), shape, sumType);
    return read * spread(weights, read, axesBetween(axis.axis, axis.axis + weights.rank()));
  };
  if (table.tapCount > maxUnrolledTaps)
    return sum(products(0, {table.tapCount, axis.size}), {axis.axis});
  Tensor total = products(0, {axis.size});
  for (int64_t tap = 1; tap < table.tapCount; ++tap)
    total = total + products(tap, {axis.size});
  return total;
}

/// As in Pillow and PyTorch: the weights get as many bits of fraction as fit into an i16.
Tensor sumInFixedPoint(Tensor x, const ResizedAxis &axis, TapTable table) {
  int bits = 22;
  while (bits > 1 && std::ldexp(table.peak, bits) + 0.5 >= 1 << 15)
    --bits;
  for (double &weight : table.weights)
    weight = std::trunc(std::ldexp(weight, bits) + std::copysign(0.5, weight));
  Tensor total = weightedSum(x, axis, table, x.builder().builder.getI32Type());
  Tensor rounded = elementwise("shift_right_arithmetic", {total + (1 << (bits - 1)), bits});
  return convert(min(max(rounded, 0), 255), x.elementType());
}

} // namespace

Tensor interpolate(const Arguments &check, Tensor x, const Resizing &resizing,
                   SmallVector<ResizedAxis> axes) {
  Type element = x.elementType();
  if (isa<IntegerType>(element)) {
    // Each axis rounds, so their order is part of the result.
    for (const ResizedAxis &axis : llvm::reverse(axes))
      x = sumInFixedPoint(x, axis, tabulate(check, resizing, axis, /*sharesWeights=*/false));
    return x;
  }
  // Reading along the last axis costs most, so that is done where the tensor is smallest.
  auto turnOf = [&](const ResizedAxis &axis) {
    return axis.size < axis.length ? axis.axis - x.rank() : x.rank() - axis.axis;
  };
  llvm::sort(axes, [&](const auto &one, const auto &other) { return turnOf(one) < turnOf(other); });
  x = widen(x);
  for (const ResizedAxis &axis : axes)
    x = weightedSum(x, axis, tabulate(check, resizing, axis, /*sharesWeights=*/true),
                    x.elementType());
  return convert(x, element);
}

} // namespace faltung::recipes
